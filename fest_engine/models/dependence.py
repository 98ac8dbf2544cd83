"""How much less rows tell when several belong to one case."""

import numpy as np
from scipy import stats

from fest_engine.data.cases import usual_size


def few_cases_factor(cases: np.ndarray) -> float:
    """How much wider a 95% interval is for having its spread estimated from few cases."""
    return float(stats.t.ppf(0.975, max(1, len(np.unique(cases)) - 1)) / stats.norm.ppf(0.975))


def rows_per_observation(values: np.ndarray, cases: np.ndarray | None) -> float:
    """How many rows tell as much about the mean of these values as one independent row would: the design effect."""
    if cases is None or not len(cases):
        return 1.0
    centred, count = values - values.mean(dtype=float), len(np.unique(cases))
    # Values that never vary do not show how alike a case's rows are, so those are taken to be copies.
    if count < 2 or not np.ptp(centred):
        return usual_size(cases)
    found = (np.bincount(cases, centred) ** 2).sum() / (centred**2).sum() * count / (count - 1)
    return max(1.0, float(found)) * few_cases_factor(cases) ** 2


def among(cases: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if cases is None else cases[rows]


def share_interval(hits: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
    """Wilson's 95% interval for the share of these that are true."""
    if not len(hits):
        return np.array([0.0, 1.0])
    return wilson(float(hits.mean()), len(hits) / rows_per_observation(hits, cases))


def wilson(share: float, count: float) -> np.ndarray:
    """SciPy's takes only whole counts."""
    prior = stats.norm.ppf(0.975) ** 2 / count
    reach = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return ((share + prior / 2 + np.array([-reach, reach])) / (1 + prior)).clip(0, 1)
