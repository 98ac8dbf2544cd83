"""One text column of the training rows, and how strongly things in it go with what the model has yet to explain."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from fest_engine.data.sentences import is_all_letters, is_unspaced, words
from fest_engine.embeddings import embed
from fest_engine.proposing.base import Brief
from fest_engine.proposing.text.knowledge import knowledge
from fest_engine.proposing.text.stems import stems

MOST_TERMS = 12_000
LONGEST_COMPLETION, NEARLY_ALWAYS = 4, 0.97
# Full stops, commas, hyphens and apostrophes are so common that they would drown the others in a list.
MARK = re.compile(r'[!?:;(\["“’—–…*/&+#@%$£€¥=<>~^|]')
# scikit-learn's list has some ordinary nouns, verbs, adjectives and abbreviations in it.
FUNCTION_WORDS = ENGLISH_STOP_WORDS - {
    "amount", "bill", "bottom", "call", "cry", "describe", "detail", "empty", "fill", "find", "fire", "found", "front",
    "full", "give", "interest", "keep", "mill", "move", "name", "part", "serious", "show", "side", "sincere", "system",
    "thick", "thin", "top", "co", "con", "de", "eg", "ie", "inc", "ltd", "re", "un",
}  # fmt: skip
SMALL_WORDS = FUNCTION_WORDS | {word for entries in knowledge()["grammar"].values() for word in entries}


def is_content(word: str) -> bool:
    return (
        word not in FUNCTION_WORDS and is_all_letters(word.removesuffix("*")) and (len(word) > 2 or not word.isascii())
    )


class Corpus:
    def __init__(self, brief: Brief, column: str) -> None:
        self.brief, self.column = brief, column
        self.sides: list[list[str]] = [view[column].tolist() for view in brief.views]
        self.texts = [text for side in self.sides for text in side]
        self.residual = brief.residual - (0 if brief.schema.pair else brief.residual.mean(0))

    def embed(self, texts: list[str]) -> np.ndarray:
        return embed(texts, self.brief.schema.language)

    @cached_property
    def _stems(self) -> dict[str, str]:
        if self.brief.schema.language != "en":
            return {}
        return stems(Counter(word for text in self.texts for word in words(text)), SMALL_WORDS)

    def entries(self, text: str) -> list[str]:
        """Its words, each as the term that counts it."""
        return [self._stems.get(word, word) for word in words(text)]

    @cached_property
    def _commonest_forms(self) -> dict[str, str]:
        return {entry: word for word, entry in reversed(self._stems.items())}

    def plain(self, term: str) -> str:
        """A real word for a stem."""
        return self._commonest_forms.get(term, term)

    def completed(self, term: str) -> str:
        """Characters or syllables of a script without spaces, with those that nearly always stand beside them."""
        if not all(map(is_unspaced, phrase := term.split())):
            return term
        for _ in range(LONGEST_COMPLETION):
            found = re.findall(rf"(?<!\S)(?=(\S+) {' '.join(phrase)} (\S+))", self._running_words)
            (before, times_before), (after, times_after) = (
                Counter(side).most_common(1)[0] for side in zip(*found or [("", "")], strict=True)
            )
            left = [before] * (is_unspaced(before) and times_before >= NEARLY_ALWAYS * len(found))
            right = [after] * (is_unspaced(after) and times_after >= NEARLY_ALWAYS * len(found))
            if not left + right:
                break
            phrase = left + phrase + right
        return "".join(phrase)

    @cached_property
    def _running_words(self) -> str:
        return " ".join([".", *(word for text in self.texts for word in [*words(text), "."])])

    @cached_property
    def _counted(self) -> tuple[np.ndarray, sparse.csc_matrix]:
        def terms(text: str) -> list[str]:
            return [*self.entries(text), *map(" ".join, pairwise(words(text))), *MARK.findall(text)]

        counter = CountVectorizer(analyzer=terms, min_df=max(3, len(self.texts) // 600), max_features=MOST_TERMS)
        try:
            counts = counter.fit_transform(self.texts)
        except ValueError:
            return np.array([], object), sparse.csc_matrix((len(self.texts), 0))
        found = counter.get_feature_names_out()
        free = [not self.brief.spoken_for.word_in(term) for term in found]
        return found[free], counts.astype(np.float32).tocsc()[:, free]

    @property
    def terms(self) -> np.ndarray:
        """Words or their stems, pairs of words and punctuation marks that occur in several texts."""
        return self._counted[0]

    @property
    def counts(self) -> sparse.csc_matrix:
        """Shape (texts, terms)."""
        return self._counted[1]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([max(1, len(words(text))) for text in self.texts])

    @cached_property
    def evened_lengths(self) -> np.ndarray:
        """What to divide counts by, or every word would go with the longer class."""
        return (self.lengths / np.median(self.lengths)).clip(0.5, None)

    @cached_property
    def term_strengths(self) -> np.ndarray:
        """Shape (outputs, terms), as z-scores."""
        evened = sparse.diags(self.evened_lengths**-0.5) @ self.counts.sqrt()
        rows = self.by_row(evened.tocsr())
        mean = 0 if self.brief.schema.pair else np.asarray(rows.mean(0)).ravel()
        # Once a model fits well, its errors sit in a few rows, and any rare word of theirs would look telling. Weighing
        # each row's own error keeps a word's strength under the root of the number of rows that bear it out.
        errors = np.maximum(self.residual**2, self._noise.T**2)
        spread = (rows.power(2).T @ errors).T - 2 * mean * (rows.T @ errors).T + mean**2 * errors.sum(0)[:, None]
        return (rows.T @ self.residual).T / np.sqrt(np.maximum(spread, 1e-9))

    @cached_property
    def _noise(self) -> np.ndarray:
        return np.maximum(self.residual.std(0), 1e-6)[:, None]

    def by_row(self, values: Any) -> Any:
        """From an entry for each text to one for each row: for a pair, the difference."""
        half = len(self.sides[0])
        return values[:half] - values[half:] if self.brief.schema.pair else values

    def strengths(self, values: np.ndarray) -> np.ndarray:
        """`values` has a row for each text and a column for each candidate. Gives z-scores, by output."""
        rows = self.by_row(values)
        rows = rows - (0 if self.brief.schema.pair else rows.mean(0))
        return self.residual.T @ rows / np.maximum(np.linalg.norm(rows, axis=0), 1e-9) / self._noise
