"""Rows, and the values of features on them, worked out when first needed."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import expit

from fest_engine.bank.samples import sample_number
from fest_engine.data.schema import Schema
from fest_engine.features.expressions import Rows, parse
from fest_engine.features.feature import LEAD_IN_ODDS, Feature
from fest_engine.features.statements import poles, questions
from fest_engine.judging.asking import Ask, Asker
from fest_engine.judging.base import Answer
from fest_engine.models.problem import log_odds


class Sheet:
    def __init__(self, schema: Schema, frame: pd.DataFrame, asker: Asker, *, of_bank: bool, corrected: bool = False):
        """`of_bank`: the frame is indexed by sample id. `corrected`: people's corrections replace answers."""
        self.schema, self._frame, self.asker = schema, frame, asker
        self.evidence: dict[tuple[str, int, int], str] = {}
        """By feature id, side and position."""
        self._readable = schema.readable
        self._numbers = [sample_number(identifier) for identifier in frame.index] if of_bank else None
        self._corrected = corrected
        self._values: dict[str, np.ndarray] = {}
        self._known: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._frame)

    @cached_property
    def ids(self) -> pd.Index:
        return self._frame.index

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self._frame

    @cached_property
    def cases(self) -> np.ndarray | None:
        """Which rows belong together; None if they are independent."""
        return None

    @cached_property
    def views(self) -> list[pd.DataFrame]:
        return self.schema.views(self.frame)

    @cached_property
    def rows(self) -> list[Rows]:
        return [Rows(view) for view in self.views]

    def views_of(self, rows: np.ndarray) -> list[pd.DataFrame]:
        return [view.iloc[rows] for view in self.views]

    def matrix(
        self, features: Sequence[Feature], rows: np.ndarray | None = None, side: int | None = None
    ) -> np.ndarray:
        """Shape (rows, features), NaN where unknown. For a pair: one side, or the first one's lead."""
        rows = np.arange(len(self)) if rows is None else rows
        for feature in features:
            if feature.key not in self._values:
                unknown = np.full((2 if self.schema.pair else 1, len(self)), np.nan)
                self._values[feature.key] = unknown if feature.kind == "judged" else self._measure(feature)
                self._known[feature.id] = np.zeros(len(self), bool)
        self._judge([feature for feature in features if feature.kind == "judged"], rows)
        return self.known(features, side).T.take(rows, axis=1).T

    def known(self, features: Sequence[Feature], side: int | None = None) -> np.ndarray:
        """Like `matrix` on all rows, with NaN for what has not been worked out."""
        found = np.full((len(self), len(features)), np.nan, order="F")
        for place, feature in enumerate(features):
            if (values := self._values.get(feature.key)) is not None:
                found[:, place] = _lead(feature, *values) if self.schema.pair and side is None else values[side or 0]
        return found

    def _measure(self, feature: Feature) -> np.ndarray:
        expression = parse(feature.definition, self._readable)
        return np.array([expression.evaluate(rows, feature.state) for rows in self.rows], float)

    def _judge(self, features: list[Feature], rows: np.ndarray) -> None:
        asks, places = [], []
        for feature in features:
            missing = rows[~self._known[feature.id][rows]]
            counts = [len(pole) for pole in poles(feature.definition)]
            for side, view in enumerate(self.views_of(missing) if len(missing) else []):
                for row, asked in zip(missing.tolist(), questions(self.schema, view, feature), strict=True):
                    if asked[0].statement.strip() and (asked[0].item.text.strip() or asked[0].item.images):
                        asks += [Ask(one, feature.id, self._numbers[row] if self._numbers else None) for one in asked]
                        places.append((feature.id, side, row, counts))
        answers = iter(self.asker.ask(asks))
        for identifier, side, row, counts in places:
            best = _weighed(*(_likeliest(islice(answers, count)) for count in counts))
            self._values[identifier][side, row] = np.nan if best.probability is None else best.probability
            self.evidence[identifier, side, row] = best.evidence
        for feature in features:
            self._known[feature.id][rows] = True
            if self._corrected and self.asker.store and (corrections := self.asker.store.corrections(feature.id)):
                for row, number in enumerate(self._numbers or []):
                    is_corrected = number in corrections and self._known[feature.id][row]
                    # A model uses the judge's degrees of yes and no, which an answer that agrees must not flatten.
                    if is_corrected and corrections[number] != self.verdict(feature, row):
                        self.give(feature, row, corrections[number])

    def verdict(self, feature: Feature, row: int) -> float:
        """A judged value as someone would `give` it; NaN if unknown."""
        sides = self._values[feature.id][:, row]
        first, *second = np.where(np.isnan(sides), np.nan, sides > 0.5)
        return float(first - sum(second))

    def give(self, feature: Feature, row: int, value: float) -> None:
        """Put someone's own answer in place of the judge's. For a pair: 1 or -1 for a winner, or 0."""
        if feature.id not in self._values:
            self.matrix([feature], np.zeros(0, int))
        self._known[feature.id][row] = True
        self._values[feature.id][:, row] = [max(value, 0), max(-value, 0)] if self.schema.pair else value


def _likeliest(answers: Iterable[Answer]) -> Answer:
    """An unknown wording outranks a no, since it might have been the yes."""
    return max(answers, key=lambda answer: 0.5 if answer.probability is None else answer.probability)


def _weighed(answer: Answer, opposite: Answer | None = None) -> Answer:
    """A judge that is unsure of both of two opposites still tends to doubt the wrong one more."""
    if opposite is None:
        return answer
    if answer.probability is None or opposite.probability is None:
        return Answer(None)
    odds = log_odds(np.array([answer.probability, opposite.probability]))
    return Answer(float(expit((odds[0] - odds[1]) / 2)), (answer, opposite)[odds.argmax()].evidence)


def _lead(feature: Feature, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For a statement, from -1 to 1. In odds, 90% against 99% is a real lead, and so is 1% against 10%."""
    if feature.state.get(LEAD_IN_ODDS):
        return (log_odds(first) - log_odds(second)) / (2 * log_odds(np.ones(1)))
    return first - second
