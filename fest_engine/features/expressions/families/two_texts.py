"""What one text has in common with another of the same row."""

from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from fest_engine.data.sentences import words
from fest_engine.features.expressions.families.style import NUMBER, names
from fest_engine.features.expressions.function import Family, Function, Unit, Values
from fest_engine.features.expressions.rows import Cells
from fest_engine.features.expressions.tokens import Integers, tokens_of


def _runs(a: Cells, b: Cells, width: int) -> tuple[Integers, Integers, Integers]:
    """For each run of `width` words in `a`, its row; and for those in `a` and in `b`, a code of row and wording."""
    first, second = tokens_of(a), tokens_of(b)
    ids = {word: index for index, word in enumerate(first.vocabulary)}
    lacking = len(ids)
    translated = np.array([ids.get(word, lacking) for word in second.vocabulary], dtype=np.int64)
    codes = np.concatenate([first.ids, translated[second.ids]])
    rows = np.concatenate([first.rows, second.rows + len(a)]).astype(np.int64)
    if width == 2:
        in_one_text = rows[:-1] == rows[1:]
        pairs = (codes[:-1] * (lacking + 1) + codes[1:])[in_one_text]
        rows, codes = rows[1:][in_one_text], np.unique(pairs, return_inverse=True)[1]
    in_a = rows < len(a)
    codes = codes * len(a) + np.where(in_a, rows, rows - len(a))
    return rows[in_a], codes[in_a], codes[~in_a]


def _overlap(a: Cells, b: Cells, width: int = 1) -> Values:
    rows, in_a, in_b = _runs(a, b, width)
    return np.bincount(rows[np.isin(in_a, in_b)], minlength=len(a)) / np.bincount(rows, minlength=len(a))


def _same_order(a: Cells, b: Cells) -> list[float]:
    pairs = zip(map(words, a.strings), map(words, b.strings), strict=True)
    return [SequenceMatcher(None, first, second).ratio() if first or second else np.nan for first, second in pairs]


def _letter_runs(text: str) -> set[str]:
    letters = " ".join(words(text))
    return {letters[start : start + 3] for start in range(len(letters) - 2)}


def _spelling_overlap(a: Cells, b: Cells) -> list[float]:
    pairs = zip(map(_letter_runs, a.strings), map(_letter_runs, b.strings), strict=True)
    return [len(first & second) / len(first | second) if first or second else np.nan for first, second in pairs]


def _unshared_words(a: Cells, b: Cells) -> Integers:
    _, in_a, in_b = _runs(a, b, 1)
    return np.bincount(np.setdiff1d(in_a, in_b) % len(a), minlength=len(a))


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in NUMBER.findall(text)}


def _unshared_numbers(a: Cells, b: Cells) -> list[int]:
    return [len(_numbers(first) - _numbers(second)) for first, second in zip(a.strings, b.strings, strict=True)]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("'s") for word in words(text)}


def _unshared_names(a: Cells, b: Cells) -> list[int]:
    pairs = zip(a.shared(names), b.strings, strict=True)
    return [len(_stems(" ".join(found)) - _stems(text)) if found else 0 for found, text in pairs]


def _comparison(name: str, phrase: str, compute: Callable[[Cells, Cells], Any], unit: Unit = "number") -> Function:
    return Function(name, ("text", "text"), compute, phrase=phrase, unit=unit)


COMPARISONS = [
    _comparison("overlap", "share of the words in {0} that are also in {1}", _overlap, "share"),
    _comparison(
        "phrase_overlap",
        "share of the two-word phrases in {0} that are also in {1}",
        lambda a, b: _overlap(a, b, 2),
        "share",
    ),
    _comparison("same_order", "share of all the words of {0} and {1} that match up in the same order", _same_order),
    _comparison(
        "spelling_overlap",
        "share of all runs of three characters in {0} or {1} that are in both",
        _spelling_overlap,
        "share",
    ),
    _comparison("unshared_words", "count of words in {0} that are not in {1}", _unshared_words, "count"),
    _comparison(
        "unshared_numbers", "count of numbers (such as 250) in {0} that are not in {1}", _unshared_numbers, "count"
    ),
    _comparison("unshared_names", "count of names in {0} that are not in {1}", _unshared_names, "count"),
]

FAMILY = Family("text", f"two texts: {' '.join(function.name for function in COMPARISONS)} (a, b)", COMPARISONS)
