"""The functions of the language. Each module here defines a `FAMILY`, which the registry finds by itself."""
