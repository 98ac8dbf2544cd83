"""What kind of task a label column sets."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa

from fest_engine.data import limits
from fest_engine.data.cells import STRING, Column, fold, listed, matches
from fest_engine.data.pairs import first_wins
from fest_engine.data.schema import Schema
from fest_engine.data.spellings import MISSING, is_number, plain_numbers
from fest_engine.data.values import BLANKS, is_against_the_rest, label_key, rest_of, tags_of
from fest_engine.errors import InputError

MOST_INTEGER_CLASSES = 10
RARE_SHARE = 0.2
YES = {"1", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "spam", "fraud"}
NO = {"0", "-1", "-", "false", "f", "no", "n", "negative", "neg", "ham", "none", "other", "normal"}
PERHAPS_BLANKS = ("n/a", "na", "unknown", "skip", "skipped", "missing", "unlabeled", "unlabelled", "-")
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


def without_blanks(counts: dict[str, int], positive: str | None) -> dict[str, int]:
    """Without what programs write for an empty cell, unless it is needed as a class."""
    real = {name: count for name, count in counts.items() if label_key(name) not in BLANKS or name == positive}
    return real if len(real) == 2 or (len(real) > 2 and positive is None) else counts


def are_lists(labels: Iterable[str]) -> bool:
    """Whether some label is made of entries that other labels have too, which "Food, Drink and Tobacco" is not."""
    lists = [*map(tags_of, labels)]
    uses = Counter(tag for tags in lists for tag in tags)
    return any(len(tags) > 1 and all(uses[tag] > 1 for tag in tags) for tags in lists)


def label_notes(counts: dict[str, int], schema: Schema) -> list[str]:
    notes, classes = [], schema.classes
    if len(counts) > 2 and (doubtful := [name for name in counts if label_key(name) in (*PERHAPS_BLANKS, *BLANKS)]):
        notes.append(f"Read {listed(doubtful)} as a label. If it means that a row has none, empty those cells.")
    if schema.labels_are_lists and len(counts) > 2:
        example = next(name for name in counts if len(tags_of(name)) > 1)
        notes.append(
            f"Labels such as {example[:60]!r} look like lists. "
            + (
                f"Each one that includes {classes[1]!r} counts as that."
                if is_against_the_rest(classes)
                else "Each is a class of its own here. To learn one of their entries, name it as the positive class."
            )
        )
    return notes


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
    chosen = None if positive is None else _class_named(positive, names)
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


def _class_named(wanted: str, names: list[str]) -> str | None:
    """Among many classes, it may be only an entry of labels that are lists."""
    is_entry = len(names) > 2 and are_lists(names) and any(label_key(wanted) in tags_of(name) for name in names)
    return next((name for name in names if label_key(name) == label_key(wanted)), wanted if is_entry else None)


def yesness(name: str) -> int:
    """1 for a class that is named like a yes, -1 like a no, and otherwise 0."""
    key = label_key(name)
    return (key in YES) - (key in NO or bool(NEGATION.match(key)))


def _positive(counts: dict[str, int]) -> str:
    return max(counts, key=lambda name: (yesness(name), -counts[name], label_key(name)))
