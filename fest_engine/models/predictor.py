"""A fitted model with everything it needs to label new rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from fest_engine.data.images import file_digest
from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.judging.choice import JudgeChoice
from fest_engine.models.decision import Decision
from fest_engine.models.metrics import Score, score
from fest_engine.models.selection import Model

if TYPE_CHECKING:
    from fest_engine.features.sheet import Sheet


class Predictions(NamedTuple):
    predicted: np.ndarray
    """Positions in the schema's classes, or numbers."""
    scores: np.ndarray
    fired: np.ndarray
    unknown: dict[str, np.ndarray]
    """For each feature, the rows on which it was needed but had no value."""

    @property
    def confidence(self) -> np.ndarray:
        """The probability of the predicted class."""
        if self.scores.shape[1] == 1:
            return np.where(self.predicted == 1, self.scores[:, 0], 1 - self.scores[:, 0])
        return self.scores[np.arange(len(self.scores)), self.predicted]


class Predictor(BaseModel):
    """Holds no samples."""

    data: Schema
    features: dict[str, Feature]
    model: Model = Field(discriminator="kind")
    decision: Decision = Decision()
    shares: list[float]
    """The mean outcome of the rows that it was fitted on."""
    judge: JudgeChoice | None = None
    per_side: bool = False
    """The published way with pairs: rate each side alone, and the higher rating wins."""
    ties_by_length: bool = True
    """A pair's tie goes to the longer one; failing that, to the later in the alphabet."""

    @property
    def needed(self) -> Schema:
        """The schema without the columns that no feature reads, which new data need not have."""
        read = {column for feature in self.features.values() for column in feature.columns}
        # A name that is not a real column stands for all the columns of its kind.
        kinds = {self.data.readable[name] for name in read - self.data.columns.keys()}
        columns = {name: kind for name, kind in self.data.columns.items() if name in read or kind in kinds}
        return self.data if self.data.pair or not columns else self.data.model_copy(update={"columns": columns})

    @property
    def finest_decimal(self) -> int:
        """For a number: the decimal place at which its predictions start to differ."""
        if self.model.kind == "scorecard":
            step = self.model.point
        else:
            step = np.ptp([rule.value for rule in self.model.rules()]) or abs(self.shares[0]) or 1
        return -int(np.floor(np.log10(step)))

    @property
    def decimals(self) -> int:
        """To which a predicted number is rounded."""
        return max(6, self.finest_decimal + 4)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0] if self.data.target == "numeric" else self.decision.decide(scores)

    def predict(self, sheet: Sheet) -> Predictions:
        unknown: dict[str, np.ndarray] = {}
        if self.model.kind == "scorecard":
            # All are needed, and an endpoint answers a sample's questions in one request.
            sheet.matrix(list(self.features.values()))

        def apply(side: int | None) -> tuple[np.ndarray, np.ndarray]:
            def fetch(feature: str, rows: np.ndarray) -> np.ndarray:
                values = sheet.matrix([self.features[feature]], rows, side)[:, 0]
                if (missing := np.isnan(values)).any():
                    unknown.setdefault(feature, np.zeros(len(sheet), bool))[rows[missing]] = True
                return values

            return self.model.apply(fetch, len(sheet))

        scores, fired = apply(0 if self.per_side else None)
        if self.per_side:
            scores = 0.5 + (scores - apply(1)[0]) / 2
        predicted = self.decide(scores)
        if self.data.pair:
            # A tie goes by the two samples themselves, not by their places, so that swapping them swaps it.
            for row in np.flatnonzero(scores[:, 0] == 0.5):
                first, second = (sheet.frame[side].iat[row] for side in self.data.pair)
                if self.data.named("image"):
                    # A path is no part of an image, and can give the label away.
                    first, second = file_digest(first), file_digest(second)
                longer_by = (len(str(first)) - len(str(second))) * self.ties_by_length
                predicted[row] = longer_by > 0 if longer_by else first > second
        return Predictions(predicted, scores, fired, unknown)

    def score(self, target: np.ndarray, predictions: Predictions, cases: np.ndarray | None = None) -> Score:
        return score(self.data, np.array(self.shares), target, predictions.predicted, predictions.scores, cases)
