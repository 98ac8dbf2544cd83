"""The tools, a module for each stage of the work."""
