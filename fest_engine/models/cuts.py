"""Where to cut a feature's values."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit

from fest_engine.models.problem import Problem, is_probability, log_odds

# A cut may move past this share of the rows to reach a rounder number.
SLACK = 0.012
FEW_EXTREMES = 3


def band_of(cuts: Sequence[float] | np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many cuts each value is over. With so few cuts, comparing with them all is faster than searching."""
    return (values > np.array(cuts)[:, None]).sum(0, np.min_scalar_type(len(cuts))).astype(int)


def band_sums(ordered: np.ndarray, cuts: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each band of these ascending values: how many it holds, and the sum of their amounts."""
    edges = [0, *ordered.searchsorted(cuts, side="right").tolist(), len(ordered)]
    return np.diff(edges), np.array([amounts[start:end].sum() for start, end in pairwise(edges)])


def plain_cut(low: float, high: float, probability: bool, *, signed: bool = False) -> float:
    """The roundest number well inside the gap between two values. A `signed` cut will be mirrored, so it is never 0."""
    if high == low + 1 and float(low).is_integer() and not probability and not signed:
        return float(low)
    if probability and np.ptp(ends := log_odds(np.array([low, high]))) > 0:
        left, middle, right = expit(ends[0] + np.ptp(ends) * np.array([0.4, 0.5, 0.6]))
    else:
        left, middle, right = (float(low + (high - low) * share) for share in (0.25, 0.5, 0.75))
    for digits in range(1, 16):
        if left <= (rounded := float(f"{middle:.{digits}g}")) <= right and rounded < high:
            return rounded
    return float(low)


def short_chance(cut: float, chances: np.ndarray) -> float:
    """0.71% for 0.70834% and 97.9% for 97.89%, unless many rows lie between, as repeated sentences can."""
    doubt = float(f"{min(cut, 1 - cut):.2g}")
    short = doubt if cut <= 0.5 else round(1 - doubt, 12)
    return short if ((chances > cut) != (chances > short)).mean() <= SLACK else cut


def cut_near(ordered: np.ndarray, above: int, probability: bool, *, signed: bool = False) -> float:
    """A plain cut at about the place where `ordered[above]` is the first value over it."""
    slack = int(SLACK * len(ordered))
    tight, loose = (
        plain_cut(ordered[max(0, above - 1 - rows)], ordered[above:][: rows + 1][-1], probability, signed=signed)
        for rows in (0, slack)
    )
    return min(tight, loose, key=lambda cut: len(repr(cut).strip("-0.")))


def cuts_after(values: np.ndarray, marks: np.ndarray, probability: bool, *, signed: bool = False) -> np.ndarray:
    """For each mark, a plain cut between the last value at or under it and the next one."""
    ordered = np.sort(values)
    above = np.unique(np.searchsorted(ordered, marks, side="right"))
    above = above[(above > 0) & (above < len(ordered))]
    return np.unique([cut_near(ordered, place, probability, signed=signed) for place in above])


def cut_grid(values: np.ndarray, count: int, probability: bool) -> np.ndarray:
    """About `count` cuts, evenly spread over the rows."""
    values = np.sort(values)
    marks = values[((len(values) - 1) * np.linspace(0, 1, count + 2)[1:-1]).astype(int)]
    # Where most rows share the top value, the only useful cut is just under it.
    marks = np.minimum(marks, np.nextafter(values[-1], -np.inf))
    return cuts_after(values, np.append(marks, 0.5) if probability else marks, probability)


def graded(values: np.ndarray, probability: bool, *, tails: bool = False) -> np.ndarray:
    """Values on a scale where straight lines make sense: log-odds, or with the far tails clipped.

    With `tails`, only the few most extreme values are.
    """
    if probability:
        return log_odds(values)
    last = len(values) - 1
    ends = [round(last * share) for share in (0.03, 0.97)]
    if tails and ends[0] > (few := max(FEW_EXTREMES, round(last * 0.002))):
        ends = [few, last - few]
    clipped = np.clip(values, *np.sort(values)[ends])
    return clipped if np.ptp(clipped) else values


def standardised(problem: Problem, place: int) -> np.ndarray:
    column = graded(problem.filled[:, place], is_probability(problem.features[place], problem.schema))
    if not np.ptp(column):
        return np.zeros(len(column))
    column = column - (0 if problem.schema.pair else np.average(column, weights=problem.weights))
    return column / np.sqrt(np.average(column**2, weights=problem.weights))


def natural_cuts(values: np.ndarray, bands: int, probability: bool, *, tails: bool = False) -> np.ndarray:
    """Cuts that lose little when each band is replaced by its mean: k-means in one dimension."""
    scaled = np.sort(graded(values, probability, tails=tails))
    centres = np.linspace(scaled.min(), scaled.max(), 2 * bands + 1)[1::2]
    for _ in range(6):
        counts, sums = band_sums(scaled, (centres[1:] + centres[:-1]) / 2, scaled)
        centres = sums[counts > 0] / counts[counts > 0]
    marks = (centres[1:] + centres[:-1]) / 2
    return cuts_after(values, expit(marks) if probability else marks, probability)
