"""Linear and logistic regression with a ridge penalty."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from fest_engine.models.problem import Problem, log_odds

RIDGE = 2.0
# In nats a row.
TOLERANCE = 1e-3
MOST_STEPS = 100
# Newton's method costs the square of the number of classes.
MANY_CLASSES = 8
# One faint, average row of every class keeps the fit defined when a fold lacks a class.
FAINT_ROW = 0.01


class Linear(NamedTuple):
    weights: np.ndarray
    """Shape (columns, outputs)."""
    intercept: np.ndarray


def fit_linear(problem: Problem, columns: np.ndarray, ridge: float = RIDGE, start: Linear | None = None) -> Linear:
    """`columns` has shape (columns, rows). A `start` that was fitted on the first few of them saves steps."""
    outputs = problem.truth.shape[1]
    if not len(columns):
        link = np.log(np.maximum(problem.mean, 1e-4)) if outputs > 1 else log_odds(problem.mean)
        return Linear(np.zeros((0, outputs)), problem.mean if problem.numeric else link)
    if problem.numeric:
        centre = columns @ problem.weights / problem.weights.sum()
        centred = columns - centre[:, None]
        weighted = centred * problem.weights
        slopes = np.linalg.solve(weighted @ centred.T + ridge * np.eye(len(columns)), weighted @ problem.truth)
        return Linear(slopes, problem.mean - centre @ slopes)
    faint = np.eye(outputs) if outputs > 1 else np.array([[0.0, 1.0]])
    truth = np.hstack([problem.truth.T, faint], dtype=columns.dtype)
    counts = np.hstack([problem.weights, np.full(faint.shape[1], FAINT_ROW)], dtype=columns.dtype)
    design = np.zeros((1 + len(columns), len(counts)), columns.dtype)
    design[0], design[1:, : len(problem.truth)] = not problem.schema.pair, columns
    if outputs >= MANY_CLASSES:
        fitted = LogisticRegression(C=1 / ridge, tol=TOLERANCE)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fitted.fit(design[1:].T.astype(float), truth.argmax(0), sample_weight=counts)
        return Linear(fitted.coef_.T, fitted.intercept_)
    weights = np.zeros((outputs, len(design)))
    if start:
        weights[:, : 1 + len(start.weights)] = np.vstack([start.intercept, start.weights]).T
    weights = _newton(design, truth, counts, ridge, weights)
    return Linear(weights.T[1:], weights[:, 0] - (weights[:, 0].mean() if outputs > 1 else 0))


def chances(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From log-odds of shape (outputs, rows): the probabilities, and the logarithm of what they were divided by."""
    top = totals.max(0) if len(totals) > 1 else np.maximum(totals[0], 0)
    odds = np.exp(totals - top)
    whole = odds.sum(0) if len(totals) > 1 else odds[0] + np.exp(-top)
    return odds / whole, top + np.log(whole)


def _newton(design: np.ndarray, truth: np.ndarray, counts: np.ndarray, ridge: float, weights: np.ndarray) -> np.ndarray:
    """`weights` has shape (outputs, columns), the intercept first.

    scikit-learn takes the same steps, but on a few columns its overhead is several times their cost.
    """
    ridges, tolerance = np.append(0, np.full(len(design) - 1, ridge)), TOLERANCE * counts.sum()

    def at(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        totals = np.dot(weights.astype(design.dtype), design)
        scores, log_whole = chances(totals)
        loss = (log_whole - (truth * totals).sum(0)) @ counts + (ridges * weights**2).sum() / 2
        return loss, ((scores - truth) * counts) @ design.T + ridges * weights, scores

    loss, slope, scores = at(weights)
    for _ in range(MOST_STEPS):
        step = np.linalg.solve(_curvature(design, counts, scores, ridges), slope.ravel()).reshape(weights.shape)
        promised = (step * slope).sum() / 2
        while (reached := at(weights - step))[0] > loss + tolerance / 100:
            step /= 2
        weights, (loss, slope, scores) = weights - step, reached
        if max(promised, np.abs(slope).max()) <= tolerance:
            break
    return weights


def _curvature(design: np.ndarray, counts: np.ndarray, scores: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    outputs, width = len(scores), len(design)
    blocks = np.zeros((outputs, width, outputs, width))
    for one, other in combinations_with_replacement(range(outputs), 2):
        bend = counts * scores[one] * ((one == other) - scores[other])
        blocks[one, :, other] = blocks[other, :, one] = (design * bend) @ design.T
    # Nothing else holds a pair's intercept at zero, or stops those of all classes from rising together.
    if outputs > 1 or not design[0, 0]:
        blocks[:, 0, :, 0] += 1
    return blocks.reshape(outputs * width, -1) + np.diag(np.tile(ridges + 1e-9, outputs))
