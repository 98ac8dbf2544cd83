"""Short formulas that make better splits than the known features, anywhere in a forest's trees.

A formula that only matters under some condition, or for one of several causes, shows there and not in a whole table.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import NOISE_FLOOR, STEP_LUCK, filled, main_directions

TREES, DEPTH, SMALLEST_LEAF = 8, 8, 8
ROW_SHARE = FEATURE_SHARE = 0.6
LENIENT_SHARE = 0.5


def better_splits(
    known: list[Term], pool: list[Term], truth: np.ndarray, seed: int, most: int, strictly: bool
) -> list[Term]:
    """One after another, the terms whose splits gain most beyond the best so far, while that pays their price.

    Strictly, a split counts only beyond what luck gives the best of the whole pool. Otherwise it need only beat one
    term's luck, at part of the price, and what is chosen needs a further check.
    """
    values = filled(np.array([term.values for term in known + pool], np.float32))
    gains = np.hstack(list(_split_gains(values, len(known), main_directions(truth), seed)))
    best = np.maximum(gains[: len(known)].max(0), STEP_LUCK + strictly * np.log(len(pool)))
    gains, prices = gains[len(known) :], np.array([term.price for term in pool]) * (1 if strictly else LENIENT_SHARE)
    chosen: list[Term] = []
    while len(chosen) < most:
        profits = np.maximum(gains - best, 0).sum(1) / (TREES * ROW_SHARE) - prices
        if profits[place := int(profits.argmax())] <= 0:
            break
        chosen.append(pool[place])
        best = np.maximum(best, gains[place])
    return chosen


def _split_gains(values: np.ndarray, known: int, goal: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """For each level of each tree on the first `known` features, every feature's nats in every node."""
    random = np.random.default_rng(seed)
    for number in range(TREES):
        rows = random.permutation(len(goal))[: int(ROW_SHARE * len(goal))]
        drawn, outputs = values[:, rows], goal[rows]
        tree = DecisionTreeRegressor(
            max_depth=DEPTH, min_samples_leaf=SMALLEST_LEAF, max_features=FEATURE_SHARE, random_state=number
        ).fit(drawn[:known].T, outputs)
        noise = max(float(tree.tree_.impurity[tree.apply(drawn[:known].T)].mean()) * goal.shape[1], NOISE_FLOOR)
        paths, order = tree.decision_path(drawn[:known].T), np.argsort(drawn, axis=1)
        last = np.diff(paths.indptr) - 1
        for depth in range(min(DEPTH, last.max() + 1)):
            nodes, node = np.unique(paths.indices[paths.indptr[:-1] + np.minimum(depth, last)], return_inverse=True)
            removed = _best_cuts(drawn, order, node.astype(np.uint8), outputs)
            nats = removed / (2 * np.maximum(tree.tree_.impurity[nodes] * goal.shape[1], noise))
            yield nats[:, tree.tree_.compute_node_depths()[nodes] > depth]


def _best_cuts(values: np.ndarray, order: np.ndarray, node: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Shape (features, nodes): the squared error that the best cut removes. `order` sorts each feature's values."""
    order = np.take_along_axis(order, np.argsort(node[order], axis=1, kind="stable"), 1)
    sizes = np.bincount(node)
    starts = sizes.cumsum() - sizes
    under = np.arange(len(node)) - np.repeat(starts, sizes) + 1
    over = np.repeat(sizes, sizes) - under
    scale = (np.minimum(under, over) >= SMALLEST_LEAF / 2) * (1 / under + 1 / np.maximum(over, 1))
    removed = np.zeros(values.shape, np.float32)
    for output in outputs.T:
        # These add up to nothing in each node, so one running total serves all the nodes.
        errors = (output - (np.bincount(node, output) / sizes)[node]).astype(np.float32)
        removed += errors[order].cumsum(1) ** 2
    ordered = np.take_along_axis(values, order, 1)
    removed[:, :-1] *= ordered[:, 1:] > ordered[:, :-1]
    return np.maximum.reduceat(removed * scale.astype(np.float32), starts, axis=1)
