"""Ordering candidate features by what each would add to the model and to those ranked above it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fest_engine.models.lookahead import TwoSplits
from fest_engine.models.problem import Problem
from fest_engine.models.scorecard_fitting import pieces_of

# A feature that only repeats the model still counts for something: the model flatters itself on its training rows,
# and this one may replace a clumsier one.
OWN_SHARE = 0.25
# In nats. A few rows cannot show which of several strong look-alikes is best, so all stay ahead of lucky noise.
MOST_DOUBT = 2.0
# A judge's answers are noisy, so look-alike statements add up: the more so, the more there is left to explain.
MOST_JUDGED_DOUBT = 8.0
# Statements are ranked on few rows, where some seem to add this much by luck.
JUDGED_LUCK = 1.0
MOST_PAIRED = 160


class Ranked(NamedTuple):
    position: int
    gain: float
    """In nats."""
    partner: int | None = None
    """The feature that it only works together with."""


class _Remainder:
    """What is left of the truth, and of each candidate column, once some columns are accounted for."""

    def __init__(self, problem: Problem, columns: np.ndarray) -> None:
        self._columns, self._unexplained = columns, (columns**2).sum(0)
        self._residual = (problem.truth - problem.mean).astype(np.float32)
        self._variance = problem.variance
        self._basis = np.zeros((len(columns), 0), np.float32)

    @property
    def share_left(self) -> float:
        return float((self._residual**2).sum(1).mean()) / self._variance

    def gains(self) -> np.ndarray:
        count, outputs = self._residual.shape
        noise = max(self.share_left, 0.1) * self._variance / max(1, outputs - 1)
        explained = ((self._residual.T @ self._columns) ** 2).sum(0)
        return explained / (np.maximum(self._unexplained, 0) + 0.05 * count) / (2 * noise)

    def account_for(self, column: np.ndarray) -> None:
        column = (column - self._basis @ (self._basis.T @ column)).astype(np.float32)
        # With few rows, accounting for much more would only fit their noise.
        if (length := np.linalg.norm(column)) > 1e-3 and self._basis.shape[1] < len(column) / 8:
            column /= length
            self._basis = np.column_stack([self._basis, column])
            self._residual -= np.outer(column, column @ self._residual)
            self._unexplained -= (column @ self._columns) ** 2


def rank(problem: Problem, contenders: int, predicted: np.ndarray, most: int) -> list[Ranked]:
    """The best of the first `contenders` features. The rest are there only as possible partners."""
    pieces = [piece for position in range(contenders) for piece in pieces_of(problem, position)]
    if not pieces:
        return []
    columns = np.column_stack([piece.at(problem.filled[:, piece.position]).astype(np.float32) for piece in pieces])
    positions = np.array([piece.position for piece in pieces])
    costs = np.array([piece.cost for piece in pieces]) + problem.costs[positions] + 0.75 * (problem.truth.shape[1] - 1)
    alone, with_model = _Remainder(problem, columns), _Remainder(problem, columns)
    own = alone.gains()
    together, partners = _synergies(problem, contenders, positions, own)
    judged = problem.features[0].kind == "judged"
    for column in (predicted - predicted.mean(0)).T:
        with_model.account_for(column / max(float(column.std()), 1e-6))
    ranked: list[Ranked] = []
    while len(ranked) < most and np.isfinite(costs).any():
        doubt, added = np.minimum(OWN_SHARE * own, MOST_DOUBT), with_model.gains()
        if judged:
            ceiling = max(MOST_DOUBT, MOST_JUDGED_DOUBT * with_model.share_left)
            doubt, added = own * ceiling / (own + ceiling), np.maximum(added - JUDGED_LUCK, 0)
        single = np.maximum(OWN_SHARE * alone.gains(), doubt) + (1 - OWN_SHARE) * added
        merit = np.maximum(single, together[positions]) - costs
        best = int(merit.argmax())
        position = int(positions[best])
        paired = together[position] > max(single[best], 0)
        ranked.append(Ranked(position, float(merit[best]), int(partners[position]) if paired else None))
        costs[positions == position] = np.inf
        for remainder in (alone, with_model):
            remainder.account_for(columns[:, best])
    return ranked


def _synergies(problem: Problem, contenders: int, positions: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each feature, what it gains with its best partner beyond what luck gives the best of so many pairs."""
    count = len(problem.features)
    together, partners = np.full(count, -np.inf), np.zeros(count, int)
    if problem.schema.pair or count < 2:
        return together, partners
    strength = np.full(count, 0.0)
    strength[contenders:] = np.inf
    np.maximum.at(strength, positions, own)
    # What was not picked for matching the labels is where a pair of features that are useless alone would hide.
    chosen = np.lexsort((-strength, problem.costs > 0))[:MOST_PAIRED]
    some = replace(problem, features=[problem.features[place] for place in chosen], values=problem.values[:, chosen])
    # A number's loss is its squared error over its variance, of which luck removes twice as much as it does nats.
    synergy = TwoSplits.search(some).synergy(len(chosen)) / (2 if problem.numeric else 1)
    luck = np.log(len(chosen)) + 2 + problem.truth.shape[1]
    together[chosen], partners[chosen] = synergy.max(1) - luck, chosen[synergy.argmax(1)]
    return together, partners
