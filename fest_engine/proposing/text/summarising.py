"""Finding the statement that one side of a theme implies and no other sentence does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fest_engine.features.statements import either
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


class Summary(NamedTuple):
    merit: float
    wordings: list[str]


def summarise(corpus: Corpus, sentences: Sequence[str], split: Split) -> list[str]:
    """The best single statement, and the best set of wordings if that covers more of the theme."""
    model = nli_model(reader_for(corpus.brief.schema.language, []))

    def implied(premises: list[str], statement: str) -> np.ndarray:
        return log_odds(np.array(model.probabilities([(premise, statement) for premise in premises])))

    sides = [[sentences[place] for place in sorted(side)[:MOST_PER_SIDE]] for side in split.sides]
    others = [sentence for place, sentence in enumerate(sentences) if place not in split.sides[0] + split.sides[1]]
    singles, sets = [], []
    for own, opposite in (sides, sides[::-1]):
        if not own or corpus.brief.stop():
            continue
        candidates = _candidates(corpus, own)
        yes = {statement: implied(own, statement) for statement in candidates}
        no = {statement: implied(opposite, statement).max(initial=-8) for statement in candidates}
        checked = set()

        def merit(wordings: list[str], yes: dict[str, np.ndarray] = yes, no: dict[str, float] = no) -> float:
            gaps = np.max([yes[wording] for wording in wordings], axis=0) - max(no[wording] for wording in wordings)
            length = sum(len(wording.split()) for wording in wordings)
            return float(np.clip(gaps / MARGIN, 0, 1).mean() + 0.01 * np.clip(gaps, -4, 4).mean() - 0.002 * length)

        def best_addition(wordings: list[str], no: dict[str, float] = no, checked: set[str] = checked) -> str:
            """Other themes' sentences must not imply it either, which is only checked for the leaders."""
            while (best := max(no, key=lambda statement: merit([*wordings, statement]))) not in checked:
                checked.add(best)
                if others:
                    nearest = np.argsort(-corpus.embed(others) @ corpus.embed([best])[0])[:OTHERS_CHECKED]
                    no[best] = max(no[best], implied([others[place] for place in nearest], best).max())
            return best

        if not candidates:
            continue
        wordings = [best_addition([])]
        singles.append(Summary(merit(wordings), wordings))
        while len(wordings) < MOST_WORDINGS:
            longer = [*wordings, best_addition(wordings)]
            if merit(longer) < merit(wordings) + 0.3 / len(own):
                break
            wordings = longer
        sets.append(Summary(merit(wordings), wordings))
    return list(dict.fromkeys(either(summary.wordings) for summary in sorted(sets)[::-1] + sorted(singles)[-1:]))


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
