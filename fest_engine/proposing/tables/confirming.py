"""Paired cross-validation: the same model on the same folds, with a formula and without it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from fest_engine.proposing.tables.screening import main_directions, nats

FOLDS = 3
# A tree's score on few rows depends much on the folds, so they are drawn again until this many rows are predicted.
PREDICTED_ROWS = 1500
MOST_REPEATS = 3
LEAVES = 14
KNOTS = np.array([0, 0.1, 0.4, 0.7, 0.92])
RIDGE = 0.02
STANDARD_ERRORS = 1.0
# With many rows everything is significant. A formula also has to remove this share of the error.
LEAST_SHARE = 0.015

Losses = Callable[[list[np.ndarray]], np.ndarray]
"""From columns to each row's squared error when it was held out."""


class Candidate(NamedTuple):
    source: str
    values: np.ndarray
    price: float


class Confirmed(NamedTuple):
    candidate: Candidate
    model: str
    share: float
    """Of the cross-validated squared error that it removed."""


def confirm(
    known: list[np.ndarray], candidates: list[Candidate], truth: np.ndarray, seed: int, stop: Callable[[], bool]
) -> list[Confirmed]:
    """The candidates that gain more than their price for a small tree or for an additive model."""
    goal = main_directions(truth)
    confirmed: dict[str, Confirmed] = {}
    for model, losses in (("tree", _tree_losses(goal, seed)), ("additive model", _additive_losses(goal))):
        columns, before = list(known), losses(known)
        trials = [(losses([*known, candidate.values]), candidate) for candidate in candidates if not stop()]
        trials.sort(key=lambda trial: -_profit(before, trial[0], trial[1].price))
        for after, candidate in [trial for trial in trials if _profit(before, trial[0], trial[1].price) > 0]:
            if len(columns) > len(known):
                after = losses([*columns, candidate.values])
            if _profit(before, after, candidate.price) > 0:
                confirmed.setdefault(candidate.source, Confirmed(candidate, model, 1 - after.mean() / before.mean()))
                columns, before = [*columns, candidate.values], after
    return list(confirmed.values())


def small_tree(columns: list[np.ndarray], goal: np.ndarray, leaves: int) -> Callable[[np.ndarray], np.ndarray]:
    """Gives a function from the rows to fit on to a prediction for every row."""
    values = np.column_stack(columns).astype(np.float32)
    tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=max(4, len(goal) // 200), random_state=0)

    def fit_and_predict(rows: np.ndarray) -> np.ndarray:
        with config_context(skip_parameter_validation=True):
            tree.fit(values[rows], goal[rows], check_input=False)
        return tree.predict(values, check_input=False).reshape(goal.shape)

    return fit_and_predict


def _profit(before: np.ndarray, after: np.ndarray, price: float) -> float:
    """The nats gained beyond the price, or nothing if the gain is slight or could be chance."""
    saved = before - after
    if saved.mean() <= max(STANDARD_ERRORS * saved.std() / np.sqrt(len(saved)), LEAST_SHARE * before.mean()):
        return 0
    return float(nats(len(saved), before.mean(), after.mean())) - price


def _tree_losses(goal: np.ndarray, seed: int) -> Losses:
    random = np.random.default_rng(seed)
    repeats = int(np.clip(round(PREDICTED_ROWS / len(goal)), 1, MOST_REPEATS))
    draws = [random.permutation(len(goal)) % FOLDS for _ in range(repeats)]

    def losses(columns: list[np.ndarray]) -> np.ndarray:
        predict, errors = small_tree(columns, goal, LEAVES), np.zeros(len(goal))
        for held_out in (draw == fold for draw in draws for fold in range(FOLDS)):
            errors[held_out] += ((goal - predict(~held_out))[held_out] ** 2).sum(1)
        return errors / repeats

    return losses


def _additive_losses(goal: np.ndarray) -> Losses:
    """A bent line for each column, like a scorecard's bands. Leaving out one row at a time has a closed form."""
    bent: dict[int, np.ndarray] = {}

    def losses(columns: list[np.ndarray]) -> np.ndarray:
        for column in columns:
            if id(column) not in bent:
                lines = np.maximum(rankdata(column)[:, None] / len(column) - KNOTS, 0)
                bent[id(column)] = (lines - lines.mean(0))[:, : len(np.unique(column)) - 1]
        design = np.column_stack([np.ones(len(goal)), *(bent[id(column)] for column in columns)])
        root = np.linalg.cholesky(design.T @ design + RIDGE * design.shape[1] ** 0.5 * np.eye(design.shape[1]))
        whitened = solve_triangular(root, design.T, lower=True, check_finite=False)
        errors = (goal - whitened.T @ (whitened @ goal)) / (1 - (whitened**2).sum(0))[:, None]
        return (errors**2).sum(1)

    return losses
