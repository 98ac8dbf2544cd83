"""Columns of cells as typed. They are Arrow arrays, whose string functions are fast and never backtrack."""

from __future__ import annotations

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.errors import InputError

STRING = pa.large_string()
UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
THREE_DIGITS_ON = re.compile(r"\d\.\d{3}(?![\d,.])")
RETIRED = " If a column is no longer recorded, give it with empty cells, and leave out any rows from before."

JsonFraction = bytes
"""As its file spells it, yet told from text. A subclass of `str` would double the time to read a file."""


def spell(value: object) -> str:
    """A value from a workbook, JSON or Python, as it would be typed into a CSV file."""
    if isinstance(value, str):
        # JSON can hold half of an emoji, which UTF-8 cannot.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, JsonFraction):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return spell(json.dumps(value, ensure_ascii=False, default=spell))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def has_fractions(values: Sequence[Any]) -> bool:
    """Whether some are numbers with a point, and no text among them could be taken for one of those."""
    types = set(map(type, values))
    floats = tuple(kind for kind in types if issubclass(kind, float | np.floating))
    found = not types.isdisjoint({JsonFraction, Decimal}) or (
        bool(floats) and any(isinstance(value, floats) and float(value) % 1 > 0 for value in values)
    )
    return found and not (str in types and any(type(one) is str and THREE_DIGITS_ON.search(one) for one in values))


@dataclass(frozen=True)
class Column:
    name: str
    cells: pa.Array
    rows: pd.Index
    """Each cell's place among the file's data rows, from 0."""
    typed: bool = False
    """Its 1.234 was a number and not text, and so has a decimal point."""

    def refuse(self, wrong: np.ndarray, problem: str) -> None:
        """Raises an error about the first wrong cell, if there is one."""
        if wrong.any():
            at = int(wrong.argmax())
            raise InputError(f"{self.place(at)}: {self.cells[at].as_py()[:80]!r} {problem}")

    def place(self, at: int) -> str:
        return f"Data row {self.rows[at] + 1}, column {self.name!r}"


def columns_of(raw: pd.DataFrame) -> dict[str, Column]:
    rows = raw.index if pd.api.types.is_integer_dtype(raw.index) else pd.RangeIndex(len(raw))
    typed = raw.attrs.get("typed", ())
    # pandas would deep-copy `attrs` once for every column.
    return {str(name): Column(str(name), to_cells(its), rows, name in typed) for name, its in pd.DataFrame(raw).items()}


def to_cells(values: pd.Series) -> pa.Array:
    if not isinstance(values.dtype, pd.StringDtype):
        return pa.array([spell(value) for value in values], STRING)
    cells = pa.array(values.array, STRING)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    return cells.fill_null("") if cells.null_count else cells


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def replace(cells: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(cells, pattern, replacement)


def trim(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells)


def tidy(cells: pa.Array) -> pa.Array:
    """Text with the line ends, spaces, accents and padding that exports leave made plain."""
    if matches(cells, r"[\r\x{a0}\x00]").any():
        for odd, plain in (("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\0", "")):
            cells = pc.replace_substring(cells, odd, plain)
    # macOS saves é as two characters. Arrow's own normaliser does not join them.
    if matches(cells, r"[\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]").any():
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], STRING)
    return trim(cells)


def fold(text: str) -> str:
    """The form in which two spellings of one name or label are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def find_column(wanted: str, names: Iterable[str], role: str, otherwise: str = "") -> str:
    """The column that `wanted` means, despite case, spaces or underscores."""
    if wanted in names:
        return wanted
    loose = {name: squeeze(name) for name in names}
    found = [name for name, its in loose.items() if its == squeeze(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"The {role} {wanted!r} could be any of {listed(found)}. Rename one, or spell it exactly.")
    near = difflib.get_close_matches(squeeze(wanted), list(loose.values()), n=1)
    hint = "".join(f" Did you mean {name!r}?" for name, its in loose.items() if its in near)
    raise InputError(f"The {role} {wanted!r} is not in the data.{hint} The columns are {listed(loose)}.{otherwise}")


def optional_column(name: str | None, columns: dict[str, Column]) -> Column | None:
    is_there = name and squeeze(name) in map(squeeze, columns)
    return columns[find_column(name, columns, "column")] if name and is_there else None


def find_columns(needed: Iterable[str], names: Iterable[str], remedy: str = RETIRED) -> dict[str, str]:
    """An error names all that are missing, so that one attempt is enough to learn of them."""
    inexact = [name for name in needed if name not in names]
    loose = set(map(squeeze, names)) if inexact else set()
    if len(missing := [name for name in inexact if squeeze(name) not in loose]) > 1:
        raise InputError(
            f"The needed columns {listed(missing, 30)} are not in the data. It has {listed(names)}.{remedy}"
        )
    return {name: find_column(name, names, "needed column", remedy) for name in needed}


def squeeze(name: str) -> str:
    return fold(name).replace(" ", "").replace("_", "")


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if names[most:] else shown
