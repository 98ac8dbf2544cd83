"""Changing a bank on its owner's word: from a request to an edit, and from an edit to a new version."""
