"""Tests of a category, and statistics of the training rows that share one."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fest_engine.errors import InputError
from fest_engine.features.expressions.function import Family, Function, Quoted, Values
from fest_engine.features.expressions.rows import BLANKS, Cells
from fest_engine.features.expressions.sql import sql_number, sql_text

Table = Mapping[str, Any]
"""A number for each folded value under "groups", and one for any other value under "other". None is unknown."""


def _lower(character: str) -> str:
    """Only letters with exactly one other case are folded: those are the ones SQL can match."""
    return character.lower() if character.lower().upper() == character else character


def _squeezed(value: str) -> str:
    return re.sub(" +", " ", value.strip(BLANKS))


def _fold(value: str) -> str:
    value = _squeezed(value)
    return value.lower() if value.isascii() else "".join(map(_lower, value))


def _fold_quoted(value: str) -> str:
    if not (folded := _fold(value)):
        raise InputError("An empty value is a missing one. Write missing(column).")
    return folded


_VALUE = Quoted('"value"', _fold_quoted)


def _folded(cells: Cells) -> pd.Categorical:
    codes, spellings = pd.factorize(cells.values.fillna(""))
    return pd.Categorical([_fold(spelling) for spelling in spellings]).take(codes)


def _look_up(table: Table, cells: Cells) -> Values:
    folded = cells.shared(_folded)
    numbers = [table["groups"].get(value, table["other"]) for value in folded.categories.tolist()]
    return np.array(numbers, dtype=np.float64)[folded.codes]


def _squeezed_sql(column: str) -> str:
    """In lower case, with no runs of spaces. The marker is a capital, so it cannot be in the value."""
    return f"replace(replace(replace(lower({column}), ' ', ' X'), 'X ', ''), 'X', '')"


def compared_as(value: str) -> bytes:
    """With no values to name, SQL can fold only ASCII letters. A column of codes with gaps is often saved as 205.0."""
    return _squeezed(value).encode().lower().removesuffix(b".0")


def _same_sql(*columns: str) -> str:
    one, other = (
        f"substr({text}, 1, length({text}) - 2 * ({text} GLOB '*.0'))" for text in map(_squeezed_sql, columns)
    )
    return f"({one} = {other})"


def _same(one: Cells, other: Cells) -> Values:
    codes, spellings = pd.factorize(pd.concat([one.values, other.values]).fillna(""))
    folded = pd.factorize(np.array([compared_as(spelling) for spelling in spellings], object))[0]
    return np.equal(*folded[codes].reshape(2, -1)).astype(float)


def _look_up_sql(table: Table, column: str) -> str:
    groups = table["groups"]
    folded = _squeezed_sql(column) if any(" " in value for value in groups) else f"lower({column})"
    # SQLite's lower() knows only ASCII, so other letters are matched in both cases.
    patterns = "".join(
        f" WHEN {folded} GLOB {sql_text(''.join(map(_either_case, value)))} THEN {sql_number(number)}"
        for value, number in groups.items()
        if not value.isascii()
    )
    other = f"CASE{patterns} WHEN {column} IS NOT NULL THEN {sql_number(table['other'])} END"
    plain = "".join(
        f" WHEN {sql_text(value)} THEN {sql_number(number)}" for value, number in groups.items() if value.isascii()
    )
    return f"CASE {folded}{plain} ELSE {other} END" if plain else other


def _either_case(character: str) -> str:
    capital = character.upper()
    if capital != character and _fold(capital) == character:
        return f"[{character}{capital}]"
    return f"[{character}]" if character in "*?[" else character


def _test(name: str, *, among: bool, repeats: bool = False) -> Function:
    def table(values: tuple[str, ...]) -> Table:
        return {"groups": dict.fromkeys(values, among), "other": not among}

    return Function(
        name,
        ("category", _VALUE),
        lambda cells, *values: _look_up(table(values), cells),
        lambda column, *values: _look_up_sql(table(values), column),
        "{0} is one of {list}",
        repeats=repeats,
        yes_no=True,
    )


def _ranking(values: tuple[str, ...]) -> Table:
    return {"groups": {value: values.index(value) + 1 for value in values}, "other": None}


_RANK = Function(
    "rank",
    ("category", _VALUE),
    lambda cells, *values: _look_up(_ranking(values), cells),
    lambda column, *values: _look_up_sql(_ranking(values), column),
    "place of {0} in {list}",
    repeats=True,
    ordered=True,
)


def _known(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _group_statistic(statistic: str, word: str) -> Function:
    def fit(values: Values, cells: Cells, target: object) -> Table:
        numbers = pd.Series(values)
        by_group = numbers.groupby(cells.shared(_folded), observed=True).agg(statistic).dropna()
        groups = {value: _known(number) for value, number in by_group.items() if value}
        return {"groups": groups, "other": _known(numbers.agg(statistic))}

    return Function(
        f"group_{statistic}",
        ("number", "category"),
        lambda table, _, cells: _look_up(table, cells),
        lambda table, _, column: _look_up_sql(table, column),
        word + " {0} for the same {1}",
        fit=fit,
    )


def _count_groups(cells: Cells, target: object) -> Table:
    counts = cells.shared(_folded).value_counts()
    return {"groups": {value: int(count) for value, count in counts.items() if value and count}, "other": 0}


STATISTICS = {"mean": "mean", "median": "median", "min": "lowest", "max": "highest", "std": "spread of"}

FAMILY = Family(
    "category",
    'categories: c == "value"; c != "value"; one_of(c, "a", "b"); same(c, d); rank(c, "low", "mid", "high"); '
    "group_count(c); group_mean group_median group_min group_max group_std (x, c)",
    [
        _test("category ==", among=True),
        _test("category !=", among=False),
        _test("one_of", among=True, repeats=True),
        Function(
            "same",
            ("category", "category"),
            _same,
            _same_sql,
            "{0} is the same as {1}",
            yes_no=True,
        ),
        _RANK,
        Function("group_count", ("category",), _look_up, _look_up_sql, "rows with the same {0}", fit=_count_groups),
        *(_group_statistic(statistic, word) for statistic, word in STATISTICS.items()),
    ],
)
