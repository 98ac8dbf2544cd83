"""Where to cut a feature's values."""

import numpy as np
from scipy.special import expit

from fest_engine.models.problem import Problem, is_probability, log_odds


def plain_cut(low: float, high: float, probability: bool) -> float:
    """The roundest number well inside the gap between two neighbouring values."""
    if probability and np.ptp(ends := log_odds(np.array([low, high]))) > 0:
        left, middle, right = expit(ends[0] + np.ptp(ends) * np.array([0.4, 0.5, 0.6]))
    else:
        left, middle, right = low + (high - low) * np.array([0.25, 0.5, 0.75])
    for digits in range(1, 16):
        if left <= (rounded := float(f"{middle:.{digits}g}")) <= right and rounded < high:
            return rounded
    return float(low)


def cuts_after(values: np.ndarray, marks: np.ndarray, probability: bool) -> np.ndarray:
    """For each mark, a plain cut between the last value at or under it and the next one."""
    distinct = np.unique(values)
    above = np.unique(np.searchsorted(distinct, marks, side="right"))
    above = above[(above > 0) & (above < len(distinct))]
    return np.array([plain_cut(distinct[place - 1], distinct[place], probability) for place in above])


def cut_grid(values: np.ndarray, count: int, probability: bool) -> np.ndarray:
    """About `count` cuts, evenly spread over the rows."""
    marks = np.quantile(values, np.linspace(0, 1, count + 2)[1:-1], method="lower")
    # Where most rows share the top value, the only useful cut is just under it.
    marks = np.minimum(marks, np.nextafter(values.max(), -np.inf))
    return cuts_after(values, np.append(marks, 0.5) if probability else marks, probability)


def graded(values: np.ndarray, probability: bool) -> np.ndarray:
    """Values on a scale where straight lines make sense: log-odds, or with the far tails clipped."""
    if probability:
        return log_odds(values)
    clipped = np.clip(values, *np.quantile(values, [0.03, 0.97], method="nearest"))
    return clipped if np.ptp(clipped) else values


def standardised(problem: Problem, place: int) -> np.ndarray:
    column = graded(problem.filled[:, place], is_probability(problem.features[place], problem.schema))
    if not np.ptp(column):
        return np.zeros(len(column))
    column = column - (0 if problem.schema.pair else np.average(column, weights=problem.weights))
    return column / np.sqrt(np.average(column**2, weights=problem.weights))


def natural_cuts(values: np.ndarray, bands: int, probability: bool) -> np.ndarray:
    """Cuts that lose little when each band is replaced by its mean: k-means in one dimension."""
    scaled = graded(values, probability)
    centres = np.linspace(scaled.min(), scaled.max(), 2 * bands + 1)[1::2]
    for _ in range(6):
        band = np.searchsorted((centres[1:] + centres[:-1]) / 2, scaled)
        counts = np.bincount(band)
        centres = np.bincount(band, scaled)[counts > 0] / counts[counts > 0]
    marks = (centres[1:] + centres[:-1]) / 2
    return cuts_after(values, expit(marks) if probability else marks, probability)
