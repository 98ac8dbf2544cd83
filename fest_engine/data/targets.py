"""What kind of task a label column sets."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal

import numpy as np
import pyarrow as pa

from fest_engine.data import limits
from fest_engine.data.cells import STRING, Column, fold, listed, matches
from fest_engine.data.pairs import first_wins, winner_first
from fest_engine.data.spellings import MISSING, is_number, plain_numbers
from fest_engine.data.values import label_key, rest_of
from fest_engine.errors import InputError

MOST_INTEGER_CLASSES = 10
YES = {"1", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "spam", "fraud"}
NO = {"0", "-1", "-", "false", "f", "no", "n", "negative", "neg", "ham", "none", "other", "normal"}
NEGATION = re.compile(r"(not|non|no|off)[-_ ]")
CLASS_WORDS = re.compile(r"class|categor|intent|topic|type|code")
GUIDELINES_ALONE = (
    "Without them, posts can only be checked against a style guide, which claims no accuracy: use `fest check`, or "
    "the predict tool with guidelines."
)


def count_classes(column: Column) -> dict[str, int]:
    """Rows for each class, under its commonest spelling."""
    counted = column.cells.value_counts()
    spellings: dict[str, Counter[str]] = {}
    for cell, count in zip(counted.field(0).to_pylist(), counted.field(1).to_pylist(), strict=True):
        spellings.setdefault(label_key(cell), Counter())[cell.strip()] += count
    return {counts.most_common(1)[0][0]: counts.total() for key, counts in sorted(spellings.items()) if key}


def is_numeric_target(column: Column, wanted: Literal["auto", "classes", "numeric"]) -> bool:
    """Numbers are amounts, unless they are a few whole numbers or look like codes."""
    if wanted != "auto":
        return wanted == "numeric"
    distinct = column.cells.unique()
    distinct = distinct.filter(~matches(distinct, MISSING))
    numbers = distinct.filter(is_number(distinct))
    if len(numbers) <= 2 or len(numbers) < 0.8 * len(distinct) or matches(numbers, r"^\s*0\d+\s*$").any():
        return False
    if not matches(numbers, r"^\s*[-+]?\d+(\.0)?\s*$").all():
        return True
    count = len({label_key(cell) for cell in numbers.to_pylist()})
    return count > (limits.MAX_CLASSES if CLASS_WORDS.search(fold(column.name)) else MOST_INTEGER_CLASSES)


def order_classes(counts: dict[str, int], label: str, positive: str | None, pair: tuple[str, str] | None) -> list[str]:
    """The classes as a schema lists them: of two, the positive one is last."""
    names = list(counts)
    if pair and winner_first(pair) and {*names} <= {*pair}:
        return list(pair[::-1])
    if pair and len(names) == 1:
        raise InputError(
            f"Every labelled row is {names[0]!r}. If one column always holds the winner, name the two columns chosen "
            "and rejected, and remove the label column."
        )
    if len(names) == 1:
        raise InputError(
            f"Every labelled row is {names[0]!r}. Contrast examples are needed: add rows of another class, "
            f"such as posts by rivals in the same industry. {GUIDELINES_ALONE}"
        )
    chosen = (
        None if positive is None else next((name for name in names if label_key(name) == label_key(positive)), None)
    )
    if positive is not None and chosen is None:
        raise InputError(f"The positive class {positive!r} is not in {label!r}. Choose one of {listed(names)}.")
    if pair and len(names) > 2:
        raise InputError(
            f"A pair needs two labels, one for each winner, but {label!r} has {listed(names)}. "
            "Make each label a or b, the winner's column or its exact text, or else 'tie'."
        )
    if len(names) == 2:
        chosen = chosen or (first_wins(names, pair) if pair else _positive(counts))
        return sorted(names, key=lambda name: name == chosen)
    if chosen:
        return [rest_of(chosen), chosen]
    if len(names) > min(limits.MAX_CLASSES, sum(counts.values()) / 2):
        raise InputError(
            f"{label!r} has {len(names):,} different values, too many to be classes (at most {limits.MAX_CLASSES}, "
            "with several rows each). Check that it is the label, merge rare classes, or name one as positive."
        )
    numbers = plain_numbers(pa.array(names, STRING))
    return names if numbers is None else [names[at] for at in np.argsort(numbers)]


def _positive(counts: dict[str, int]) -> str:
    def rank(name: str) -> tuple[int, int, str]:
        key = label_key(name)
        return (key in YES) - (key in NO or bool(NEGATION.match(key))), -counts[name], key

    return max(counts, key=rank)
