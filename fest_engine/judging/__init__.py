"""Judges: they say how likely a statement is to be true of a sample."""
