"""What a column holds, and whether it can tell anything."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.data.cells import UNSPACED_SCRIPTS, Column, fold, matches, trim
from fest_engine.data.images import IMAGE_SUFFIXES
from fest_engine.data.schema import TEXT, ColumnKind
from fest_engine.data.spellings import DATE, DAY_COUNT, MISSING, NEVER, UNIX_TIME, is_number, plain_numbers

SAMPLE = 2_000
MOSTLY = 0.95
FEW_VALUES = 20
FEWEST_RECURRING = 4
KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
ID_NAME = re.compile(rf"{KEY_NAME.pattern}|(?i:^(index|idx|row|unnamed:? \d+)$)")
PERSON_NAME = re.compile(
    r"(?i)^(author|sender|user|customer|client|patient|member|employee|speaker|e-?mail|account(?=.))"
    r"[\W_]?(?P<part>name|number|no|nr|key|e-?mail|address)?$"
)
CODE_NAME = re.compile(r"(?i:(^|[\W_])(zip|zipcode|postcode|postalcode|plz|sku)$|(^|[\W_])code$)|[a-z]Code$")
# As in "income by zip" and "linesOfCode".
OF_SOMETHING = re.compile(r"(?i:(^|[\W_])(per|by|in|of|to)[\W_])|[a-z](Per|By|In|Of|To)[A-Z]")
WHOLE = r"^\d+(\.0)?$"
# An id repeats if it has fewer different values than this share of its rows.
REPEATING = 0.9
EMPTY, NEARLY_EMPTY, CONSTANT = "it is empty", "it is nearly empty", "it has one value"
IMAGE_PATH = rf"(?i)\.({'|'.join(suffix[1:] for suffix in IMAGE_SUFFIXES)})$"
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|day|datum|timestamp|created|updated)($|[\W_]))|[a-z]Date$")
TIME_NAME = re.compile(r"(?i:(^|[\W_])(time|datetime|ts|t|epoch|utc)($|[\W_])|[\W_]at$)|[a-z](Time|Timestamp|At)$")
COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$"


def infer_kind(column: Column) -> ColumnKind:
    if _holds_codes(column):
        return "category"
    if _holds_unix_times(column):
        return "date"
    if plain_numbers(column.cells) is not None:
        return _kind_of_numbers(column.name, column.cells[:200])
    cells = trim(column.cells)
    cells = cells.filter(~matches(cells, MISSING))
    if not len(cells):
        return "category"
    sample = cells.take(np.linspace(0, len(cells) - 1, min(len(cells), SAMPLE)).astype(int))
    numbers = is_number(sample)
    # Codes are often partly digits, but a column of decimals with some words in it has mistakes to report.
    has_decimals = matches(sample.filter(numbers), "[.,]").any()
    if numbers.mean() >= (0.7 if has_decimals else MOSTLY) or (len(sample) > 10 and (~numbers).sum() == 1):
        return _kind_of_numbers(column.name, sample)
    if matches(sample, DATE).mean() >= MOSTLY:
        return "date"
    if (matches(sample, IMAGE_PATH) & ~matches(sample, "://")).mean() >= MOSTLY:
        return "image"
    distinct = len(sample.unique())
    varied = distinct > len(sample) / 2 and distinct > 5
    words = pc.count_substring_regex(sample, r"\pL\S*").to_numpy().mean()
    if fold(column.name) == TEXT or words >= 6 or (words >= 3 and distinct > 50):
        return "text"
    coded = matches(sample, r"\d|@|://").mean() > 0.5
    prose = words >= 1.8 or not coded or matches(sample, UNSPACED_SCRIPTS + "{6}").mean() > 0.5
    return "text" if varied and (prose or _has_recurring_words(sample)) else "category"


def _has_recurring_words(cells: pa.Array) -> bool:
    """As "TARGET #51602" has, in a column of merchants."""
    phrases = cells.filter(matches(cells, r"\pL{3}.* \S| .*\pL{3}") & ~matches(cells, r"\d:\d\d|^[\d.,]+ \S+$"))
    firsts = pc.extract_regex(phrases, r"(?P<word>\pL{3,})").field("word")
    return len(phrases) > len(cells) / 2 and FEWEST_RECURRING <= len(firsts.unique()) < len(phrases) / 4


def _holds_codes(column: Column) -> bool:
    """Whole numbers of one length under a code's name. Where few repeat, only their size is left to learn from."""
    if not CODE_NAME.search(column.name) or OF_SOMETHING.search(column.name):
        return False
    values = trim(column.cells).unique()
    values = values.filter(~matches(values, MISSING))
    alike = matches(values, WHOLE).all() and len(pc.utf8_length(values).unique()) == 1
    return bool(alike and len(values) <= len(column.cells) / 4)


def _holds_unix_times(column: Column) -> bool:
    if not (DATE_NAME.search(column.name) or TIME_NAME.search(column.name)):
        return False
    cells = column.cells.filter(~matches(column.cells, f"{MISSING}|{NEVER}"))
    # Times reach 2,000,000,000 in 2033, so until then many such values are amounts.
    return bool(len(cells) and matches(cells, UNIX_TIME).all() and matches(cells, "^1").mean() >= MOSTLY)


def _kind_of_numbers(name: str, sample: pa.Array) -> ColumnKind:
    # "Steps per day" and "sales to date" are amounts, whatever their size.
    named_date = DATE_NAME.search(name) and not re.search(r"(?i)(^|[\W_])(per|to|since)[\W_]", name)
    if named_date and (matches(sample, DAY_COUNT).all() or matches(sample, COMPACT_DATE).all()):
        return "date"
    if KEY_NAME.search(name) and matches(sample, WHOLE).all():
        return "category"
    if ID_NAME.search(name) and len(sample.unique()) <= min(FEW_VALUES, len(sample) / 2):
        return "category"
    # Codes such as 007 or a postcode; two digits are more often an hour or a month.
    return "category" if matches(sample, r"^0\d{2,}$").any() else "number"


def why_useless(name: str, kind: ColumnKind, values: Any) -> str | None:
    """Why a column of typed values is an id or a constant, if it is."""
    known = values[~np.isnan(values) if kind in ("number", "date") else values != ""]
    distinct, present = len(pd.unique(known)), len(known)
    if not distinct:
        return EMPTY
    if present < min(3, 0.05 * len(values)):
        return NEARLY_EMPTY
    if distinct == 1 and present == len(values):
        return CONSTANT
    if kind in ("date", "image") or (kind == "number" and (known != known.round()).any()):
        return None
    # A number called `user` may as well be a share of processor time.
    is_person = (named := PERSON_NAME.search(name)) and (kind == "category" or (kind == "number" and named["part"]))
    named_as_id = ID_NAME.search(name) or (is_person and distinct > FEW_VALUES)
    if named_as_id and (distinct > FEW_VALUES or distinct == len(values)):
        remedy = "; if rows that share it are related, name it as the group, or keep it to use its values"
        return f"it is an id{remedy if distinct < REPEATING * present else ''}"
    if kind == "category" and distinct > max(len(values) / 2, FEW_VALUES):
        if pd.Series(known).str.fullmatch(r"-?[\d.,]+ ?[^\d\s]{1,8}").mean() >= MOSTLY:
            return "its numbers have units in the cells; move the unit to the header to use it"
        return "it is an id or code, different in most rows; to learn from its parts, give it the kind text"
    if kind == "number" and distinct == len(values) >= FEW_VALUES:
        if np.ptp(known) < 1.25 * distinct:
            return "it numbers the rows"
        if known.min() >= 1e12:
            return "it is an id or a timestamp"
    return None
