"""The numbers that a model is fitted on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import logit, xlogy

from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.models.dependence import among
from fest_engine.models.levels import Levels

# A part picked by looking at the labels (a word of a list, an operation) gains about this much by luck alone.
NATS_PER_FITTED_CHOICE = 1.0
# With more rows than this, luck gains little beside what a real cue does.
MANY_ROWS = 8000
# A model's numbers are kept to ten decimals.
LEAST_VARIANCE = 1e-20
FAINT = 0.05
"""A judge's rating under this is a firm no."""


class Limits(BaseModel):
    """What keeps a model readable, and what its owner insists on."""

    features: int = Field(default=12, ge=1)
    leaves: int = Field(default=16, ge=2)
    first_split: str | None = None
    directions: dict[str, int] = {}
    """Feature id to +1 or -1: more of it may only raise, or only lower, the outcome."""


def outcomes(target: np.ndarray, schema: Schema) -> np.ndarray:
    """Shape (n, outputs): one-hot for many classes, otherwise the target as one column."""
    if schema.target == "multiclass":
        return np.eye(len(schema.classes))[target.astype(int)]
    return target.astype(float)[:, None]


def row_losses(truth: np.ndarray, scores: np.ndarray, numeric: bool) -> np.ndarray:
    """Log loss or squared error for each row."""
    if numeric:
        return ((truth - scores) ** 2).sum(-1)
    scores = np.clip(scores, 1e-4, 1 - 1e-4)
    loss = -(truth * np.log(scores)).sum(-1)
    return loss - ((1 - truth) * np.log1p(-scores)).sum(-1) if truth.shape[-1] == 1 else loss


def is_probability(feature: Feature, schema: Schema) -> bool:
    return feature.kind == "judged" and not schema.pair


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """A judge's answers crowd near 0 and 1; their differences only show on this scale."""
    return logit(np.clip(probabilities, 1e-4, 1 - 1e-4))


@dataclass
class Problem:
    schema: Schema
    features: list[Feature]
    values: np.ndarray
    """Shape (n, features), NaN where unknown. For a pair, the first side's lead."""
    truth: np.ndarray
    weights: np.ndarray
    """They undo any over-sampling of rare classes, and average 1."""
    limits: Limits = field(default_factory=Limits)
    cases: np.ndarray | None = None
    """Equal for rows that are not independent."""

    @property
    def numeric(self) -> bool:
        return self.schema.target == "numeric"

    @cached_property
    def position(self) -> dict[str, int]:
        return {feature.id: position for position, feature in enumerate(self.features)}

    @cached_property
    def _by_feature(self) -> np.ndarray:
        return np.ascontiguousarray(self.values.T)

    @cached_property
    def typical(self) -> np.ndarray:
        """What stands in for an unknown value: the median, or no difference between the two of a pair."""
        if self.schema.pair:
            return np.zeros(len(self.features))
        finite = (np.sort(column[np.isfinite(column)]) for column in self._by_feature)
        return np.array([one[(len(one) - 1) // 2 : len(one) // 2 + 1].mean() if len(one) else 0.0 for one in finite])

    @cached_property
    def filled(self) -> np.ndarray:
        return np.where(np.isnan(self._by_feature), self.typical[:, None], self._by_feature).T

    @cached_property
    def levels(self) -> Levels:
        return Levels(self.filled)

    @cached_property
    def costs(self) -> np.ndarray:
        """What each feature has to gain, in nats, before it counts as gaining anything."""
        return np.array([NATS_PER_FITTED_CHOICE * feature.fitted_choices for feature in self.features])

    @cached_property
    def mean(self) -> np.ndarray:
        return np.array([0.5]) if self.schema.pair else np.average(self.truth, axis=0, weights=self.weights)

    @cached_property
    def variance(self) -> float:
        return max(float(np.average(((self.truth - self.mean) ** 2).sum(1), weights=self.weights)), LEAST_VARIANCE)

    def cell_loss(self, weight: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The loss in nats, up to a constant, of predicting a cell's own mean. `sums` has outputs first."""
        if self.numeric:
            return -((sums[0] - weight * self.mean[0]) ** 2) / np.maximum(weight, 1e-6) / self.variance
        sums, weight = np.maximum(sums, 0), np.maximum(weight, 0)
        loss = xlogy(weight, weight) - xlogy(sums, sums).sum(0)
        rest = np.maximum(weight - sums[0], 0)
        return loss - xlogy(rest, rest) if len(sums) == 1 else loss

    def nats(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Each row's weighted loss, on the scale of `cell_loss`."""
        losses = row_losses(self.truth.take(rows, axis=0), scores, self.numeric) * self.weights.take(rows)
        return losses / self.variance if self.numeric else losses

    def fetch(self, feature: str, rows: np.ndarray) -> np.ndarray:
        return self._by_feature[self.position[feature]].take(rows)

    def take(self, rows: np.ndarray) -> Problem:
        cases = among(self.cases, rows)
        return replace(self, values=self.values[rows], truth=self.truth[rows], weights=self.weights[rows], cases=cases)

    def mirrored(self) -> Problem:
        """Each pair both ways round, at half weight; any other problem as it is."""
        if not self.schema.pair:
            return self
        return replace(
            self,
            values=np.vstack([self.values, -self.values]),
            truth=np.vstack([self.truth, 1 - self.truth]),
            weights=np.tile(self.weights / 2, 2),
            cases=None,
        )
