"""Numbers and dates as people write them.

A value that can be read in two ways (1,234 or 01/02/2024) follows the first value in its column that can
be read in only one, or else the other columns if they agree, or else what is usual for such a file or column.
"""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.data.cells import STRING, Column, columns_of, matches, replace, trim

MISSING = (
    r"(?i)^\s*(|na|n/a|n\.a\.|nan|nat|<na>|null|\\N|none|nil|missing|unknown|[-–—?.]+"
    r"|[-+]?inf(inity)?|#[a-z/0]+[!?]|#n/a)\s*$"
)

_CURRENCY = r"(?:(?:US|[ACR])?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł)"
_GAP = r"[\s\p{Zs}]*"
_PERCENT = r"%\)?\s*$"
_EXPONENT = r"([eE][-+]?\d+)?"
_WITH_POINT = rf"^[-+]?((\d+|[1-9]\d{{0,2}}(,\d{{2,3}})*,\d{{3}})(\.\d*)?|\.\d+){_EXPONENT}$"
_WITH_COMMA = rf"^[-+]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?|,\d+){_EXPONENT}$"

_YEAR_LAST = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b"
_YEAR_FIRST = r"^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_NAMED = rf"^([a-z]{{3,9}},? )?({_DAY}[- ]{_MONTH},?[- ]|{_MONTH} {_DAY},? )(\d{{4}}|\d{{2}})"
_CLOCK = r"(,?[ T]+\d{1,2}:\d{2}[\d:.,]*\s*([ap]m)?\s*(z|utc|gmt|[-+]\d{2}:?(\d{2})?)?)?$"
# Web servers' logs, and Unix's own format, each with its usual order.
_LOGGED = {
    r"^\[?(\d\d)/([A-Za-z]{3})/(\d{4}):([\d:]{8})(?: [-+]\d{4})?\]?$": r"\1 \2 \3 \4",
    r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) ([\d:]{8})(?: [-+]\d{4}| [A-Z]{3,4})? (\d{4})$": r"\2 \1 \4 \3",
}
DATE = "|".join([rf"(?i)({_YEAR_LAST}|{_YEAR_FIRST}|{_NAMED}){_CLOCK}", *_LOGGED])
# Seconds since 1970, or thousandths of them and so on: these are 2001 to 2065.
UNIX_TIME = r"^([12]\d{9})(\d{3}){0,3}(\.\d+)?$"
# A spreadsheet saves a date that has lost its format as a count of days: these are 1954 to 2064.
DAY_COUNT = r"^[2-5]\d{4}(\.\d+)?$"
NEVER = r"^0(\.0)?$"
COUNTED_TIMES = ((DAY_COUNT, np.datetime64("1899-12-30", "s"), 86_400), (UNIX_TIME, np.datetime64(0, "s"), 1))
"""Each with when it starts, and the seconds in its unit."""
AS_A_CATEGORY = "In a new bank, you can also set the column's kind to category, or a label's target to classes."
_ABOVE_12 = r"(1[3-9]|2\d|3[01])"


def _bare(cells: pa.Array) -> pa.Array:
    """Only the sign, digits and marks of each number."""
    if not matches(cells, r"[^-+\d.,]|\d-$").any():
        return cells
    cells = replace(trim(pc.utf8_normalize(cells, "NFKC")), "[−–]", "-")
    # Spreadsheets' accounting format writes ($6) or $(6) for -6, and a dash for 0.
    cells = replace(cells, rf"^({_CURRENCY}?){_GAP}\((.+)\)$", r"-\1\2")
    cells = replace(cells, rf"^({_CURRENCY}{_GAP}-|-{_GAP}{_CURRENCY})$", "0")
    cells = replace(cells, rf"^'?([-+]?){_GAP}{_CURRENCY}?{_GAP}(.*?){_GAP}(?:{_CURRENCY}|%)?$", r"\1\2")
    cells = replace(cells, r"^([\d.,]+)-$", r"-\1")
    return replace(cells, r"[\p{Zs}'’](\d{3})", r"\1")


def _number_readings(cells: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bare = _bare(cells)
    return matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA), matches(bare, "[.,]")


def _date_readings(cells: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cells = trim(cells)
    at_stake = matches(cells, _YEAR_LAST + "(?i)" + _CLOCK)
    # Nobody writes the month first with dots, unless the value shows otherwise.
    day_second = matches(cells, rf"^\d+[-/.]{_ABOVE_12}[-/.]")
    day_first = matches(cells, rf"^({_ABOVE_12}[-/]|\d+\.)") & ~day_second
    return at_stake & ~day_first, at_stake & ~day_second, at_stake


def _written(column: Column) -> pa.Array:
    """A typed number's point says little of how text was written, so it comes last, and only beside some text."""
    if not column.typed:
        return column.cells
    is_text = matches(column.cells, r"[,/]|\d[-.]\d+[-.]")
    return column.cells.take(np.argsort(~is_text, kind="stable")) if is_text.any() else column.cells[:0]


@dataclass(frozen=True)
class Question:
    name: str
    readings: Callable[[pa.Array], tuple[np.ndarray, np.ndarray, np.ndarray]]
    """For each cell: can it be read with the answer no, can it with yes, and does the answer matter?"""
    hint: str
    """A pattern that is quick to test, which every cell that depends on the answer matches."""

    def answer(self, column: Column) -> bool | None:
        cells = _written(column)
        for part in (cells[:50], cells[50:]):
            no, yes, matters = self.readings(part.filter(matches(part, self.hint)))
            if (telling := (no != yes) & matters).any():
                return bool(yes[telling.argmax()])
        return None

    def is_open(self, column: Column) -> bool:
        """Whether some cell can be read in both ways."""
        cells = _written(column)
        cells = cells.filter(matches(cells, self.hint))
        return bool(len(cells) and np.logical_and.reduce(self.readings(cells)).any())


DECIMAL_COMMA = Question("decimal comma", _number_readings, r"^\s*[A-Za-z]{0,3}[^A-Za-z]*[.,．，][\d０-９]")
DAY_FIRST = Question("day first", _date_readings, r"^\s*\d{1,2}[-/.]\d{1,2}[-/.]\d")
QUESTIONS = (DECIMAL_COMMA, DAY_FIRST)
WHOLE_NUMBERS, PERCENTAGES = "whole numbers", "percentages"
THOUSANDS = {"points in thousands": True, "commas in thousands": False}
"""Each with whether the comma is then the decimal mark."""
DATE_ORDERS = {"day first": True, "month first": False}

Answers = dict[tuple[str, str], bool]
"""By question and column."""


def answers_in(columns: Iterable[Column], questions: Iterable[Question] = QUESTIONS) -> Answers:
    found = {(ask.name, column.name): ask.answer(column) for column in columns for ask in questions}
    return {key: answer for key, answer in found.items() if answer is not None}


def needs_answers(columns: Iterable[Column], known: Answers) -> set[tuple[str, str]]:
    return {
        (ask.name, column.name)
        for column in columns
        for ask in QUESTIONS
        if (ask.name, column.name) not in known and ask.is_open(column)
    }


def decimal_mark(frame: pd.DataFrame) -> str:
    """For writing a file's rows again. Semicolons mean a comma, unless the numbers show otherwise."""
    if frame.attrs.get("delimiter") != ";":
        return "."
    shown = answers_in(columns_of(frame.select_dtypes("str")).values(), [DECIMAL_COMMA])
    return "." if {*shown.values()} == {False} else ","


def plain_numbers(cells: pa.Array) -> np.ndarray | None:
    """The quick way, for a column that a program wrote."""
    with contextlib.suppress(pa.ArrowInvalid):
        values = pc.cast(cells, pa.float64()).to_numpy()
        return np.where(np.isfinite(values), values, np.nan)
    return None


def is_number(cells: pa.Array) -> np.ndarray:
    point, comma, _ = _number_readings(cells)
    return point | comma


def _has_thousands(column: Column, habit: str) -> bool:
    return bool(matches(_written(column), rf"\d[{'.' if THOUSANDS[habit] else ','}]\d{{3}}(\D|$)").any())


class Reader:
    """Reads the numbers and dates of one table. Its `attrs` hold what the rest of its file has shown."""

    def __init__(self, columns: dict[str, Column], attrs: Mapping[Any, Any]) -> None:
        self._known = known = attrs.get("spellings")
        self.has_semicolons = attrs.get("delimiter") == ";"
        """Spreadsheets write them where the comma is the decimal mark."""
        self.guessed: list[str] = []
        """Columns where only the kind of file showed whether 1.234 has a decimal point."""
        self._everywhere = cache(lambda ask: answers_in(columns.values(), [ask]) if known is None else known)

    def _own_answer(self, ask: Question, column: Column) -> bool | None:
        return ask.answer(column) if self._known is None else self._known.get((ask.name, column.name))

    def _answer(self, ask: Question, column: Column) -> bool | None:
        if (own := self._own_answer(ask, column)) is not None:
            return own
        others = {answer for (name, _), answer in self._everywhere(ask).items() if name == ask.name}
        return others.pop() if len(others) == 1 else None

    def numbers(self, column: Column, habit: str = WHOLE_NUMBERS) -> np.ndarray:
        """`habit` is from `number_habit`. Where a column has held fractions, semicolons alone make no thousands."""
        values = self._numbers(column, habit)
        if habit == PERCENTAGES:
            column.refuse(
                (np.abs(values) >= 2) & ~matches(column.cells, _PERCENT),
                "has no % sign, and this column held percentages. Write 20 percent as 20% or as 0.2.",
            )
        return values

    def number_habit(self, column: Column, values: np.ndarray) -> str | None:
        """What a later file of these numbers may not show by itself."""
        sizes = np.abs(values[~np.isnan(values)])
        if matches(column.cells, _PERCENT).sum() > len(sizes) / 2 and (sizes <= 1).all():
            return PERCENTAGES
        if (sizes >= 1000).any():
            for habit, decimal_comma in THOUSANDS.items():
                if _has_thousands(column, habit) and self._decimal_comma(column, WHOLE_NUMBERS) is decimal_comma:
                    return habit
        return None if (sizes % 1 > 0).any() else WHOLE_NUMBERS

    def _decimal_comma(self, column: Column, habit: str) -> bool | None:
        """None where nothing says."""
        if column.typed and not matches(column.cells, ",").any():
            return False
        # Another column's 2.1 may be a version, so it does not outweigh the mark that this one always had.
        ask = self._own_answer if habit in THOUSANDS and _has_thousands(column, habit) else self._answer
        if (shown := ask(DECIMAL_COMMA, column)) is not None:
            return shown
        if habit in THOUSANDS:
            return THOUSANDS[habit]
        if self.has_semicolons and (habit == WHOLE_NUMBERS or matches(column.cells, ",").any()):
            return True
        return False if matches(column.cells, r"^\W*[$£]\(?\d+,\d").any() else None

    def _numbers(self, column: Column, habit: str) -> np.ndarray:
        plain = plain_numbers(column.cells)
        if plain is not None and (
            column.typed
            or not matches(column.cells, r"^[-+]?[1-9]\d{0,2}\.\d{3}$").any()
            or self._decimal_comma(column, habit) is False
        ):
            return plain
        bare = _bare(column.cells)
        point, comma = matches(bare, _WITH_POINT), matches(bare, _WITH_COMMA)
        if not (point | comma).all():
            column.refuse(
                ~(point | comma | matches(column.cells, MISSING)),
                f"is not a number. Correct it or leave it empty. {AS_A_CATEGORY}",
            )
        if (doubtful := point & comma & matches(bare, "," if column.typed else "[.,]")).any():
            decimal_comma, commas = self._decimal_comma(column, habit), doubtful & matches(bare, ",")
            column.refuse(
                commas & (decimal_comma is None),
                "could have a decimal comma or a thousands mark. Write such values as 1234 or as 1.234.",
            )
            if decimal_comma is not False and self._answer(DECIMAL_COMMA, column) is None:
                self.guessed.append(column.name)
            point = point & ~(doubtful & bool(decimal_comma))
        spelled = pc.replace_substring(bare, ",", "")
        if (comma & ~point).any():
            spelled = pc.if_else(point, spelled, pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."))
        values = pc.cast(pc.if_else(point | comma, spelled, pa.scalar("nan", STRING)), pa.float64()).to_numpy()
        return np.where(np.isfinite(values), values, np.nan) / np.where(matches(column.cells, _PERCENT), 100, 1)

    def date_habit(self, column: Column) -> str | None:
        answer = self._answer(DAY_FIRST, column)
        return next((habit for habit, day_first in DATE_ORDERS.items() if answer is day_first), None)

    def dates(self, column: Column, habit: str = "") -> np.ndarray:
        """Clock times stay as written: a time zone is dropped, not converted."""
        cells = trim(column.cells)
        missing = matches(cells, f"{MISSING}|{NEVER}")
        for pattern, epoch, seconds in COUNTED_TIMES:
            if (counted := matches(cells, pattern)).any():
                counts = pc.cast(replace(cells.filter(counted), UNIX_TIME, r"\1"), pa.float64()).to_numpy()
                moments = epoch + (counts * seconds).round().astype("timedelta64[s]")
                cells = pc.replace_with_mask(cells, pa.array(counted), pa.array(moments.astype(str).tolist(), STRING))
        for pattern, usual in _LOGGED.items():
            cells = replace(cells, pattern, usual)
        problem = f"is not a date. Write it as 2024-12-31 or leave it empty. {AS_A_CATEGORY}"
        column.refuse(~(missing | matches(cells, DATE + r"|^\d{4}(\d{4}|-\d{2})?$")), problem)
        month_first, day_first, year_last = _date_readings(cells)
        if year_last.any():
            answer = DATE_ORDERS.get(self.date_habit(column) or habit)
            if answer is None:
                same = pc.equal(replace(cells, r"^0?(\d+).*", r"\1"), replace(cells, r"^\d+.0?(\d+).*", r"\1"))
                column.refuse(
                    month_first & day_first & ~same.to_numpy(zero_copy_only=False),
                    "could have the day or the month first. Write dates as 2024-12-31.",
                )
            swap = day_first & (~month_first | bool(answer))
            cells = pc.if_else(swap, replace(cells, _YEAR_LAST, r"\3-\2-\1"), replace(cells, _YEAR_LAST, r"\3-\1-\2"))
            cells = pc.if_else(year_last, replace(replace(cells, r"^([0-6]\d-)", r"20\1"), r"^(\d\d-)", r"19\1"), cells)
        cells = replace(cells, r"(?i)(:\d{2}[\d.,]*(?:\s*[ap]m)?)\s*(?:z|utc|gmt|[-+]\d{2}:?(?:\d{2})?)$", r"\1")
        values = _timestamps(pd.Series(cells, dtype="str").mask(missing))
        column.refuse(np.isnat(values) & ~missing, problem)
        return values


def _timestamps(texts: pd.Series) -> np.ndarray:
    values = pd.to_datetime(texts, format="ISO8601", errors="coerce").to_numpy("datetime64[us]", copy=True)
    if (left := np.isnat(values) & texts.notna().to_numpy()).any():
        with warnings.catch_warnings(action="ignore"):
            values[left] = pd.to_datetime(texts[left], format="mixed", errors="coerce").to_numpy("datetime64[us]")
    return values
