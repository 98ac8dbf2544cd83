"""All the words of a text column, indexed so that a word list costs only as much as it has matches."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fest_engine.data.sentences import words
from fest_engine.features.expressions.function import Values
from fest_engine.features.expressions.rows import Cells

Integers = NDArray[np.integer]
LAST_CHARACTER = "\U0010ffff"


@dataclass
class Tokens:
    """The words of all rows, end to end. A *place* is an index into `ids`."""

    vocabulary: list[str]
    """Sorted, so the words that share a prefix have consecutive ids."""
    ids: Integers
    lengths: Integers
    """Words per row."""

    def __getitem__(self, positions: Integers) -> Tokens:
        lengths = self.lengths[positions]
        shifts = self.starts[positions] - (np.cumsum(lengths) - lengths)
        return Tokens(self.vocabulary, self.ids[np.repeat(shifts, lengths) + np.arange(lengths.sum())], lengths)

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def rows(self) -> Integers:
        """The row of each place."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def places_by_word(self) -> Integers:
        return np.argsort(self.ids, kind="stable")

    @cached_property
    def _word_starts(self) -> Integers:
        return np.cumsum(np.bincount(self.ids + 1, minlength=len(self.vocabulary) + 1))

    def find(self, phrase: str) -> Integers:
        """The places where a phrase starts. It is words with a space between them; the last may end in *."""
        first, *rest = map(self._id_range, phrase.split(" "))
        places = self.places_by_word[self._word_starts[first.start] : self._word_starts[first.stop]]
        if rest:
            rows = self.rows[places]
            places = places[places + len(rest) < self.starts[rows] + self.lengths[rows]]
        for step, wanted in enumerate(rest, 1):
            following = self.ids[places + step]
            places = places[(following >= wanted.start) & (following < wanted.stop)]
        return places

    def per_row(self, places: Integers) -> Integers:
        return np.bincount(self.rows[places], minlength=len(self.lengths))

    def total(self, weights: NDArray) -> Values:
        """Each row's sum of a weight per place."""
        return np.bincount(self.rows, weights, minlength=len(self.lengths)).astype(np.float64)

    def total_by_word(self, weigh: Callable[[str], float]) -> Values:
        return self.total(np.array([weigh(word) for word in self.vocabulary], dtype=np.float64)[self.ids])

    def _id_range(self, word: str) -> range:
        stem = word.removesuffix("*")
        beyond = stem + ("\0" if stem == word else LAST_CHARACTER)
        return range(bisect_left(self.vocabulary, stem), bisect_left(self.vocabulary, beyond))


def tokens_of(cells: Cells) -> Tokens:
    return cells.shared(_tokenise)


def _tokenise(cells: Cells) -> Tokens:
    return tokenise(cells.strings)


def tokenise(texts: Iterable[str]) -> Tokens:
    first_seen: defaultdict[str, int] = defaultdict(count().__next__)
    ids, lengths = array("i"), []
    for text in texts:
        found = words(text)
        ids.extend(map(first_seen.__getitem__, found))
        lengths.append(len(found))
    vocabulary = sorted(first_seen)
    ranks = np.argsort([first_seen[word] for word in vocabulary]).astype(np.int32)
    return Tokens(vocabulary, ranks[np.asarray(ids)], np.array(lengths, dtype=np.int64))
