"""How much candidate values tell about a goal, and successive halving over many candidates."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.stats import rankdata

MOST_OUTPUTS = 4
CURVE_DEGREE = 3
STEPS = 31
# A step's place is picked by looking at the goal, and a curve has more than one coefficient.
STEP_LUCK, CURVE_LUCK = 2.5, 1.5
# Without it, the last few errors of a nearly perfect candidate would outweigh any price.
NOISE_FLOOR = 0.02
FIRST_ROWS, GROWTH, KEPT_SHARE = 200, 3, 0.15
CELLS_AT_ONCE = 2_000_000
SAME_ORDER = 0.995


def filled(values: np.ndarray) -> np.ndarray:
    """Shape (candidates, rows), with each candidate's median for its unknowns, as a model would see it."""
    unknown = ~np.isfinite(values)
    values = values.copy()
    for place in np.flatnonzero(unknown.any(1)):
        values[place, unknown[place]] = 0 if unknown[place].all() else np.median(values[place, ~unknown[place]])
    return values


def ranks(values: np.ndarray) -> np.ndarray:
    """Along the last axis, centred and of length 1, so that a product of two is their rank correlation."""
    centred = rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-12)


def main_directions(goal: np.ndarray) -> np.ndarray:
    """Shape (rows, outputs): centred, without redundant outputs, and with a total variance of 1."""
    left, lengths, _ = np.linalg.svd(goal - goal.mean(0), full_matrices=False)
    kept = max(1, min(MOST_OUTPUTS, int((lengths > 1e-3 * lengths[0]).sum())))
    return left[:, :kept] * lengths[:kept] / max(np.linalg.norm(lengths[:kept]), 1e-12) * np.sqrt(len(goal))


def nats(count: int, before: float, after: np.ndarray | float) -> np.ndarray:
    """The gain in likelihood when the mean squared error of a goal with variance 1 falls."""
    return count / 2 * np.log((before + NOISE_FLOOR) / (np.maximum(after, 0) + NOISE_FLOOR))


def gains(values: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """In nats, for each row of `values`: what a smooth curve or one step in its ranks explains of the goal."""
    count = len(goal)
    # Ties fall in the order of the rows, which must say nothing about the goal.
    mixed = np.random.default_rng(0).permutation(count)
    outputs, shapes = main_directions(goal[mixed]).T.astype(np.float32), _shapes(count)
    found = []
    for part in np.array_split(values, 1 + values.size // CELLS_AT_ONCE):
        order = np.argsort(part.take(mixed, axis=1), axis=1)
        explained = np.sum([(output.take(order) @ shapes) ** 2 for output in outputs], axis=0) / count
        curve = nats(count, 1, 1 - explained[:, :CURVE_DEGREE].sum(1)) - CURVE_LUCK
        found.append(np.maximum(curve, nats(count, 1, 1 - explained[:, CURVE_DEGREE:].max(1)) - STEP_LUCK))
    return np.concatenate(found)


@lru_cache(maxsize=32)
def _shapes(count: int) -> np.ndarray:
    """Shape (count, shapes): polynomials of the rank, then steps, each centred and of length 1."""
    place = np.linspace(-1, 1, count)
    curves = np.polynomial.legendre.legvander(place, CURVE_DEGREE)[:, 1:]
    shapes = np.column_stack([curves, place[:, None] > np.linspace(-1, 1, STEPS + 2)[1:-1]])
    shapes -= shapes.mean(0)
    return (shapes / np.maximum(np.linalg.norm(shapes, axis=0), 1e-12)).astype(np.float32)


def halve(
    compute: Callable[[np.ndarray, int], np.ndarray],
    merit: Callable[[np.ndarray, np.ndarray], np.ndarray],
    candidates: int,
    goal: np.ndarray,
    keep: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The best candidates and their merits. All start on a few rows, and only the leaders see more.

    `compute(candidates, count)` gives their values on the first rows; `merit(candidates, gains)` charges their price.
    """
    alive, count = np.arange(candidates), FIRST_ROWS
    while True:
        count = len(goal) if 1.5 * count > len(goal) else count
        merits = merit(alive, gains(compute(alive, count), goal[:count]) * len(goal) / count)
        order = np.argsort(-merits, kind="stable")
        if count == len(goal):
            return alive[order[:keep]], merits[order[:keep]]
        alive, count = alive[order[: max(3 * keep, int(KEPT_SHARE * len(alive)))]], count * GROWTH
