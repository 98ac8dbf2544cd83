"""A model as a page, a picture, Markdown or SQL. Nothing here learns, judges or reads a test row."""
