"""Sentences that recur across samples, as in forms, listings and reports, gathered into themes."""

from __future__ import annotations

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fest_engine.data.sentences import STOCK_SHARE, sentences, skeleton
from fest_engine.proposing.text.corpus import Corpus
from fest_engine.proposing.text.generalising import without_named_subject

MOST_TEXTS = 3000
MOST_SENTENCES = 400
FEWEST_USES = 2
NAMES_IN_A_SLOT = 4
LEAST_STRENGTH = 3.0


class Split(NamedTuple):
    """The sentences of one theme on either side of a distinction that bears on the label."""

    strength: float
    sides: tuple[list[int], list[int]]


class Recurring:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        found = [(place, one) for place, text in enumerate(corpus.texts[:MOST_TEXTS]) for one in sentences(text)]
        openers: dict[str, set[str]] = {}
        for _, sentence in found:
            openers.setdefault(skeleton(sentence), set()).add(sentence.split()[0])
        uses: dict[str, set[int]] = {}
        wording: dict[str, str] = {}
        for place, sentence in found:
            # A first word that keeps changing is a name. One that does not may be the very point of the sentence.
            named = len(openers[skeleton(sentence)]) >= NAMES_IN_A_SLOT
            uses.setdefault(key := skeleton(sentence) + ("" if named else sentence.split()[0]), set()).add(place)
            if key not in wording:
                wording[key] = without_named_subject(sentence, first_word_is_name=named)
        common = sorted((key for key in uses if len(uses[key]) >= FEWEST_USES), key=lambda key: -len(uses[key]))
        common = common[:MOST_SENTENCES]
        self.sentences = [wording[key] for key in common]
        self.present = np.zeros((min(len(corpus.texts), MOST_TEXTS), len(common)), np.float32)
        for column, key in enumerate(common):
            self.present[list(uses[key]), column] = 1
        self.share = float(self.present.sum()) / max(1, sum(map(len, uses.values())))

    @property
    def is_most_of_the_text(self) -> bool:
        return self.share > STOCK_SHARE and not self._corpus.brief.schema.pair

    @property
    def is_put_together(self) -> bool:
        """From several stock sentences. Where a text is only one, such as a ticket's note, its words are all it has."""
        return self.is_most_of_the_text and bool(self.present.sum(1).mean() > 1)

    @cached_property
    def themes(self) -> list[np.ndarray]:
        """Sentences about one thing are near in meaning, and stand in for each other: a text has only one of them."""
        uses, vectors = self.present.sum(0), self._corpus.embed(self.sentences)
        together, expected = self.present.T @ self.present, np.outer(uses, uses) / len(self.present)
        affinity = np.where(together == 0, np.minimum(expected, 3), -3 * np.minimum(together, 3))
        affinity += 3 * (vectors @ vectors.T - 0.4)
        np.fill_diagonal(affinity, 0)
        member = np.eye(len(uses), dtype=np.float32)
        for _ in range(3):
            while len(member) > 1:
                between = member @ affinity @ member.T / np.outer(member.sum(1), member.sum(1))
                np.fill_diagonal(between, -np.inf)
                first, second = np.unravel_index(between.argmax(), between.shape)
                if between[first, second] <= 0:
                    break
                member[first] += member[second]
                member = np.delete(member, second, 0)
            # An early merge can be a fluke, so each sentence then moves to the theme that suits it best.
            for sentence in range(len(uses)):
                if (pull := member @ affinity[sentence]).max() > 0:
                    member[:, sentence] = np.arange(len(member)) == pull.argmax()
            member = member[member.any(1)]
        return [np.flatnonzero(row) for row in member]

    def splits(self, truth: np.ndarray) -> list[Split]:
        """The strongest first. `truth` has shape (texts, outputs)."""
        found = []
        for outcome in truth[: len(self.present)].T:
            outcome = (outcome - outcome.mean()) / max(outcome.std(), 1e-9)
            found += self._alone(outcome) + self._in_twos(outcome)
        return sorted((split for split in found if split.strength > LEAST_STRENGTH), key=lambda split: -split.strength)

    def _alone(self, outcome: np.ndarray) -> list[Split]:
        # Fitted together, so that one theme's effect is no noise for the others.
        centred = self.present - self.present.mean(0)
        effects = np.linalg.solve(centred.T @ centred + np.eye(centred.shape[1]), centred.T @ outcome)
        found = []
        for theme in self.themes:
            uses = self.present[:, theme].sum(0)
            noise = np.sqrt(((outcome - centred @ effects) ** 2).sum() / max(len(outcome) - len(effects), 8))
            explained = ((centred[:, theme] @ effects[theme]) ** 2).sum() / max(noise, 0.3) ** 2
            found.append(_split(theme, effects[theme], uses, (explained - len(theme)) / np.sqrt(2 * len(theme)) - 2))
        return found

    def _in_twos(self, outcome: np.ndarray) -> list[Split]:
        """Two themes can decide together while each is equally common in every class, as in XOR."""
        found, uses = [], self.present.sum(0)
        scaled = (self.present - self.present.mean(0)) / np.sqrt(uses)
        joint = (scaled * outcome[:, None]).T @ scaled * np.sqrt(len(outcome))
        for first, second in combinations([theme for theme in self.themes if len(theme) > 1], 2):
            left, values, right = np.linalg.svd(joint[np.ix_(first, second)])
            # A matrix of pure noise has a largest singular value of about this.
            strength = float(values[0] - np.sqrt(len(first)) - np.sqrt(len(second)))
            for theme, loadings in ((first, left[:, 0]), (second, right[0])):
                found.append(_split(theme, loadings / np.sqrt(uses[theme]), uses[theme], strength))
        return found


def _split(theme: np.ndarray, effects: np.ndarray, uses: np.ndarray, strength: float) -> Split:
    """Cut a theme where its sentences' effects fall most clearly into two groups."""
    order = np.argsort(effects)
    weights = np.cumsum(uses[order])
    sums = np.cumsum((uses * (effects - np.average(effects, weights=uses)))[order])
    between = sums[:-1] ** 2 / (weights[:-1] * (weights[-1] - weights[:-1]))
    cut = int(between.argmax()) + 1 if len(between) else 0
    return Split(float(strength), (theme[order[cut:]].tolist(), theme[order[:cut]].tolist()))
