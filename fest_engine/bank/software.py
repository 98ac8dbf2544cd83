"""What a bank works out once and keeps is trusted only by the software that worked it out."""

from functools import cache
from importlib.metadata import version
from unicodedata import unidata_version

REVISION = 3
"""Raise it with any change, between releases, to a measure's values or to the keys that a row gets."""


@cache
def software() -> str:
    """The versions of whatever cuts texts into words and sentences, or hashes them."""
    return " ".join([*map(version, ("fest-mcp", "pandas", "pyarrow", "sentencex")), unidata_version, str(REVISION)])
