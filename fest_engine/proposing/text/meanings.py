"""Which words belong together by their meaning."""

import re
from collections import defaultdict
from functools import cache

import numpy as np

from fest_engine.embeddings import embed
from fest_engine.proposing.text.knowledge import themes

# A theme's first words are its most typical ones, and embedding the others would only take time.
TYPICAL_WORDS = 15
# A word is as near to a theme as it is, on average, to this many of the theme's words.
NEIGHBOURS = 3
# Further off than these, about one word in three has nothing to do with the rest.
NEAR_THEME = 0.42
NEAR_WORD = 0.5
# The small words of any other language look like these to the model.
ONLY_ENGLISH = ("slang", "filler")
# In this order, "hoped" is of "hope" and "stopped" of "stop".
INFLECTIONS = (("s$", ""), ("ie[sd]$", "y"), ("(ed|ing)$", "e"), ("(ed|ing|es)$", ""), (r"(.)\1(ed|ing)$", r"\1"))


class Meanings:
    def __init__(self, words: list[str], language: str) -> None:
        self._words, self._english = words, language == "en"
        self._typical = [listed[:TYPICAL_WORDS] for listed in themes().values()]
        seeds = embed([word for listed in self._typical for word in listed], language)
        # Single words all point much the same way. What is left once that is removed is their meaning.
        common = seeds.mean(0)
        self._seeds, self._vectors = _unit(seeds - common), _unit(embed(words, language) - common)

    def by_theme(self) -> dict[str, np.ndarray]:
        """For each packaged theme, which of the words have it."""
        parts = np.split(self._seeds @ self._vectors.T, np.cumsum([*map(len, self._typical)])[:-1])
        nearness = np.column_stack([np.sort(part, axis=0)[-NEIGHBOURS:].mean(0) for part in parts])
        belongs = (nearness >= NEAR_THEME) & (nearness >= 0.95 * nearness.max(1, keepdims=True))
        for place, word in enumerate(self._words if self._english else ()):
            if listed := _listed_themes(word):
                belongs[place] = [name in listed for name in themes()]
        found = zip(themes(), belongs.T, strict=True)
        return {name: members for name, members in found if self._english or name not in ONLY_ENGLISH}

    def like(self, place: int) -> np.ndarray:
        """Which of the words mean much the same as the one at this place."""
        return self._vectors @ self._vectors[place] >= NEAR_WORD


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


@cache
def _index() -> dict[str, set[str]]:
    index = defaultdict(set)
    for name, listed in themes().items():
        for word in listed:
            index[word].add(name)
    return dict(index)


def _listed_themes(word: str) -> set[str]:
    """Of the word itself, or else of the word that it is a plural or a tense of."""
    forms = [word, *(re.sub(ending, root, word) for ending, root in INFLECTIONS)]
    return next((_index()[form] for form in forms if form in _index()), set())
