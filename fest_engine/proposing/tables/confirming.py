"""Paired cross-validation: the same model on the same folds, with a formula and without it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import main_directions, nats

FOLDS = 3
# A tree's score on few rows depends much on the folds, so they are drawn again until this many rows are predicted.
PREDICTED_ROWS = 1500
MOST_REPEATS = 3
LEAVES, SPLIT_NATS = 14, 6
FOREST_DRAWS, FOREST_LEAVES = 6, 100
KNOTS = np.array([0, 0.1, 0.4, 0.7, 0.92])
RIDGE = 0.02
STANDARD_ERRORS = 1.0
# With many rows everything is significant. A formula also has to remove this share of the error.
LEAST_SHARE = 0.01

Losses = Callable[[list[np.ndarray]], np.ndarray]
"""From columns to each row's squared error when it was held out."""


class Confirmed(NamedTuple):
    candidate: Term
    model: str
    share: float
    """Of the cross-validated squared error that it removed."""


def confirm(
    known: list[Term], candidates: list[Term], truth: np.ndarray, seed: int, stop: Callable[[], bool]
) -> list[Confirmed]:
    """The candidates that gain more than their price for a small tree or for an additive model."""
    goal, start = main_directions(truth), [term.values for term in known]
    confirmed: dict[str, Confirmed] = {}
    for model, losses in (("tree", _tree_losses(start, goal, seed)), ("additive model", _additive_losses(start, goal))):
        columns, before = start, losses(start)
        trials = [(losses([*start, candidate.values]), candidate) for candidate in candidates if not stop()]
        trials.sort(key=lambda trial: -_profit(before, trial[0], trial[1].price))
        for after, candidate in [trial for trial in trials if _profit(before, trial[0], trial[1].price) > 0]:
            if len(columns) > len(known):
                after = losses([*columns, candidate.values])
            if _profit(before, after, candidate.price) > 0:
                confirmed.setdefault(candidate.source, Confirmed(candidate, model, 1 - after.mean() / before.mean()))
                columns, before = [*columns, candidate.values], after
    return list(confirmed.values())


def forest_share(known: list[Term], added: list[Term], truth: np.ndarray, seed: int) -> float:
    """Of a forest's cross-validated squared error, what the added terms remove; nothing if that could be chance."""
    goal, random = main_directions(truth), np.random.default_rng(seed)
    draws = [random.permutation(len(goal)) % 2 for _ in range(FOREST_DRAWS)]

    def losses(terms: list[Term]) -> np.ndarray:
        values = np.column_stack([term.values for term in terms])
        predicted = np.mean([_held_out(values, goal, draw, FOREST_LEAVES) for draw in draws], axis=0)
        return ((goal - predicted) ** 2).sum(1)

    before, after = losses(known), losses(known + added)
    return float(1 - after.mean() / before.mean()) if _profit(before, after, added[0].price) > 0 else 0


def grow_tree(values: np.ndarray, goal: np.ndarray, leaves: int, least_gain: float = 0) -> DecisionTreeRegressor:
    """`values` is float32, of shape (rows, features). A split has to remove `least_gain` of squared error."""
    tree = DecisionTreeRegressor(
        max_leaf_nodes=leaves,
        min_samples_leaf=max(4, len(goal) // 200),
        min_impurity_decrease=least_gain / goal.size,
        random_state=0,
    )
    with config_context(skip_parameter_validation=True):
        return tree.fit(values, goal, check_input=False)


def _profit(before: np.ndarray, after: np.ndarray, price: float) -> float:
    """The nats gained beyond the price, or nothing if the gain is slight or could be chance."""
    saved = before - after
    if saved.mean() <= max(STANDARD_ERRORS * saved.std() / np.sqrt(len(saved)), LEAST_SHARE * before.mean()):
        return 0
    return float(nats(len(saved), before.mean(), after.mean())) - price


def _tree_losses(start: list[np.ndarray], goal: np.ndarray, seed: int) -> Losses:
    random = np.random.default_rng(seed)
    repeats = int(np.clip(round(PREDICTED_ROWS / len(goal)), 1, MOST_REPEATS))
    draws = [random.permutation(len(goal)) % FOLDS for _ in range(repeats)]

    def losses(columns: list[np.ndarray], least_gain: float) -> np.ndarray:
        values = np.column_stack(columns)
        errors = [goal - _held_out(values, goal, draw, LEAVES, least_gain) for draw in draws]
        return np.square(errors).sum(2).mean(0)

    # A tree that also splits on noise gets better or worse by chance with every column that is added.
    return partial(losses, least_gain=2 * SPLIT_NATS * losses(start, 0).mean())


def _held_out(
    values: np.ndarray, goal: np.ndarray, folds: np.ndarray, leaves: int, least_gain: float = 0
) -> np.ndarray:
    """Each row's prediction by a tree that was grown without its fold."""
    predicted = np.empty_like(goal)
    for fold in np.unique(folds):
        tree = grow_tree(values[folds != fold], goal[folds != fold], leaves, least_gain)
        predicted[folds == fold] = tree.predict(values[folds == fold], check_input=False).reshape(-1, goal.shape[1])
    return predicted


def _additive_losses(start: list[np.ndarray], goal: np.ndarray) -> Losses:
    # Bent lines follow a sharp step badly, and any blurred copy of that column would seem to help them.
    values = np.column_stack(start)
    errors, step = additive_errors(goal), grow_tree(values, goal, 2).apply(values)
    return lambda columns: (errors([step, *columns]) ** 2).sum(1)


def additive_errors(goal: np.ndarray) -> Callable[[list[np.ndarray]], np.ndarray]:
    """A bent line for each column, like a scorecard's bands. Leaving out one row at a time has a closed form."""
    bent: dict[int, np.ndarray] = {}

    def errors(columns: list[np.ndarray]) -> np.ndarray:
        for column in columns:
            if id(column) not in bent:
                lines = np.maximum(rankdata(column)[:, None] / len(column) - KNOTS, 0)
                bent[id(column)] = (lines - lines.mean(0))[:, : len(np.unique(column)) - 1]
        design = np.column_stack([np.ones(len(goal)), *(bent[id(column)] for column in columns)])
        root = np.linalg.cholesky(design.T @ design + RIDGE * design.shape[1] ** 0.5 * np.eye(design.shape[1]))
        whitened = solve_triangular(root, design.T, lower=True, check_finite=False)
        return (goal - whitened.T @ (whitened @ goal)) / (1 - (whitened**2).sum(0))[:, None]

    return errors
