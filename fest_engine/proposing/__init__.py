"""Proposers: they look at training rows and suggest features."""
