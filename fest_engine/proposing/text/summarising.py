"""Finding the statement that one side of a theme implies and no other sentence does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fest_engine.features.sameness import is_negated
from fest_engine.features.statements import either, rather_than
from fest_engine.judging.embedded import nli_model, reader_for
from fest_engine.models.problem import log_odds
from fest_engine.proposing.text.corpus import Corpus
from fest_engine.proposing.text.generalising import key_claims, shortenings
from fest_engine.proposing.text.recurring import Split

MOST_PER_SIDE = 12
CANDIDATES_PER_SIDE = 22
OTHERS_CHECKED = 24
MOST_WORDINGS = 4
# In log-odds. A sentence counts as told apart from the rest once it is about this far above them.
MARGIN = 1.0
COMPLETE = 0.97
# Two sides are set against each other only if each is summed up this well by this few wordings.
USABLE = 0.8
BRIEF_WORDINGS = 2


class Summary(NamedTuple):
    merit: float
    wordings: list[str]


def summarise(corpus: Corpus, sentences: Sequence[str], split: Split) -> list[str]:
    """The two sides set against each other, each one's best wordings, and the best single statement.

    At first only one is given, if it covers its side.
    """
    sides = [[sentences[place] for place in sorted(side)[:MOST_PER_SIDE]] for side in split.sides]
    others = [sentence for place, sentence in enumerate(sentences) if place not in split.sides[0] + split.sides[1]]
    grown = [_Cover(corpus, own, opposite, others).grow() for own, opposite in (sides, sides[::-1]) if own]
    grown = [steps for steps in grown if steps]
    best = sorted((steps[-1] for steps in grown), reverse=True) + sorted(steps[0] for steps in grown)[-1:]
    found = [either(summary.wordings) for summary in best]
    brief = sorted((steps[:BRIEF_WORDINGS][-1] for steps in grown), reverse=True)
    if len(brief) == 2 and brief[1].merit > USABLE:
        # A phrasing that was never seen is often unlike both sides, but less unlike its own.
        brief.sort(key=lambda side: is_negated(side.wordings[0]))
        found.insert(0, rather_than(*(either(side.wordings) for side in brief)))
    settled = best and best[0].merit > COMPLETE and corpus.brief.round <= 1
    return found[:1] if settled else list(dict.fromkeys(found))


class _Cover:
    """Wordings that between them follow from every one of `own`, and from none of the other sentences."""

    def __init__(self, corpus: Corpus, own: list[str], opposite: list[str], others: list[str]) -> None:
        self._corpus, self._own, self._others = corpus, own, others
        self._yes: dict[str, np.ndarray] = {}
        self._no: dict[str, float] = {}
        self._checked: set[str] = set()
        for statement in _candidates(corpus, own):
            if not corpus.brief.stop():
                implied = self._implied(own + opposite, statement)
                self._yes[statement], self._no[statement] = implied[: len(own)], implied[len(own) :].max(initial=-8)

    def grow(self) -> list[Summary]:
        """The best wording, then the best two, for as long as each covers more."""
        steps: list[Summary] = []
        while self._yes and len(steps) < MOST_WORDINGS:
            longer = self._extended(steps[-1].wordings if steps else [])
            if steps and longer.merit < steps[-1].merit + 0.3 / len(self._own):
                break
            steps.append(longer)
        return steps

    def _implied(self, premises: list[str], statement: str) -> np.ndarray:
        model = nli_model(reader_for(self._corpus.brief.schema.language, []))
        return log_odds(np.array(model.probabilities([(premise, statement) for premise in premises])))

    def _summary(self, wordings: list[str]) -> Summary:
        gaps = np.max([self._yes[one] for one in wordings], axis=0) - max(self._no[one] for one in wordings)
        length = sum(len(wording.split()) for wording in wordings)
        merit = np.clip(gaps / MARGIN, 0, 1).mean() + 0.01 * np.clip(gaps, -4, 4).mean() - 0.002 * length
        return Summary(float(merit), wordings)

    def _extended(self, wordings: list[str]) -> Summary:
        """Other themes' sentences must not imply the new wording either, which is checked only for the leaders."""
        while True:
            best = max(self._summary([*wordings, statement]) for statement in self._yes)
            if (added := best.wordings[-1]) in self._checked or not self._others or self._corpus.brief.stop():
                return best
            self._checked.add(added)
            nearness = self._corpus.embed(self._others) @ self._corpus.embed([added])[0]
            nearest = [self._others[place] for place in np.argsort(-nearness)[:OTHERS_CHECKED]]
            self._no[added] = max(self._no[added], self._implied(nearest, added).max())


def _candidates(corpus: Corpus, own: list[str]) -> list[str]:
    """The most central of the general forms, and each sentence's fullest form so that none is left uncovered."""
    forms = [shortenings(sentence) for sentence in own]
    fullest = [each[-1] for each in forms if each]
    general = [
        form for form in dict.fromkeys(key_claims(own) + [f for each in forms for f in each]) if form not in fullest
    ]
    if general:
        nearest = np.argsort(-corpus.embed(general) @ corpus.embed(own).mean(0))[:CANDIDATES_PER_SIDE]
        general = [general[place] for place in nearest]
    return list(dict.fromkeys(general + fullest))
