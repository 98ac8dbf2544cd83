"""Ordering candidate features by what each would add to the model and to those ranked above it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fest_engine.models.lookahead import TwoSplits
from fest_engine.models.problem import Problem
from fest_engine.models.scorecard_fitting import pieces_of

# On few rows, what a feature adds is a noisy guess. Its own strength steadies it, as far as it is something new.
OWN_SHARE = 0.25
MOST_PAIRED = 160


class Ranked(NamedTuple):
    position: int
    gain: float
    """In nats."""
    partner: int | None = None
    """The feature that it only works together with."""


def rank(problem: Problem, contenders: int, predicted: np.ndarray, most: int) -> list[Ranked]:
    """The best of the first `contenders` features. The rest are there only as possible partners."""
    pieces = [piece for position in range(contenders) for piece in pieces_of(problem, position)]
    if not pieces:
        return []
    count, outputs = problem.truth.shape
    columns = np.column_stack([piece.at(problem.filled[:, piece.position]).astype(np.float32) for piece in pieces])
    positions = np.array([piece.position for piece in pieces])
    costs = np.array([piece.cost for piece in pieces]) + problem.costs[positions] + 0.5 * (outputs - 1)
    residual = (problem.truth - problem.mean).astype(np.float32)
    floor, unexplained = 0.1 * problem.variance, (columns**2).sum(0)
    basis = np.zeros((count, 0), np.float32)

    def gains() -> np.ndarray:
        noise = max(float((residual**2).sum(1).mean()), floor) / max(1, outputs - 1)
        return ((residual.T @ columns) ** 2).sum(0) / (np.maximum(unexplained, 0) + 0.05 * count) / (2 * noise)

    def account_for(column: np.ndarray) -> None:
        nonlocal basis, residual, unexplained
        column = (column - basis @ (basis.T @ column)).astype(np.float32)
        # With few rows, accounting for much more would only fit their noise.
        if (length := np.linalg.norm(column)) > 1e-3 and basis.shape[1] < count / 8:
            column /= length
            basis = np.column_stack([basis, column])
            residual = residual - np.outer(column, column @ residual)
            unexplained = unexplained - (column @ columns) ** 2

    own = gains()
    together, partners = _synergies(problem, contenders, positions, own)
    for column in (predicted - predicted.mean(0)).T:
        account_for(column / max(float(column.std()), 1e-6))
    # A formula that only repeats the model may still replace many of its parts.
    formulas = np.array([feature.kind == "formula" for feature in problem.features])[positions]
    ranked: list[Ranked] = []
    while len(ranked) < most and np.isfinite(costs).any():
        novelty = np.where(formulas, 1, (np.maximum(unexplained, 0) / count) ** 2)
        single = OWN_SHARE * own * novelty + (1 - OWN_SHARE) * gains()
        merit = np.maximum(single, together[positions]) - costs
        best = int(merit.argmax())
        position = int(positions[best])
        paired = together[position] > max(single[best], 0)
        ranked.append(Ranked(position, float(merit[best]), int(partners[position]) if paired else None))
        costs[positions == position] = np.inf
        account_for(columns[:, best])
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
    synergy = TwoSplits.search(some).synergy(len(chosen))
    luck = np.log(len(chosen)) + 2 + problem.truth.shape[1]
    together[chosen], partners[chosen] = synergy.max(1) - luck, chosen[synergy.argmax(1)]
    return together, partners
