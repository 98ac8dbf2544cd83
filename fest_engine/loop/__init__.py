"""The loop and its steps: propose, deduplicate, score, fit, prune."""
