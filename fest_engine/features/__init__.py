"""Features: readable definitions that give a number per sample."""
