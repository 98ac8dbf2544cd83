"""Readable models: fitting them, applying them and scoring them."""
