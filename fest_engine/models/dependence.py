"""How much less rows tell when several belong to one case."""

from typing import TypeGuard

import numpy as np
from scipy import stats

from fest_engine.data.cases import usual_size


def several(cases: np.ndarray | None) -> TypeGuard[np.ndarray]:
    """One case shows nothing of others, so its rows count as independent and speak for it alone."""
    return cases is not None and bool((cases != cases[:1]).any())


def few_cases_factor(cases: np.ndarray) -> float:
    """How much wider a 95% interval is for having its spread estimated from few cases."""
    # A few large cases among many small ones count as few.
    freedom = len(cases) / usual_size(cases) - 1
    return float(stats.t.ppf(0.975, max(1, freedom)) / stats.norm.ppf(0.975))


def jackknife_reach(without_each: np.ndarray) -> float:
    """Half of an estimate's 95% interval, from its values with each case left out."""
    count, pulls = len(without_each), (without_each - without_each.mean()) ** 2
    # Satterthwaite's degrees of freedom: a spread that rests on a few cases is itself uncertain.
    freedom = min(count - 1, 2 * pulls.sum() ** 2 / (count * pulls.var())) if pulls.var() else count - 1
    return float(stats.t.ppf(0.975, freedom) * np.sqrt(pulls.sum() * (count - 1) / count))


def rows_per_observation(values: np.ndarray, cases: np.ndarray | None) -> float:
    """How many rows tell as much about the mean of these values as one independent row would: the design effect."""
    if not several(cases):
        return 1.0
    centred, count = values - values.mean(dtype=float), len(np.unique(cases))
    # Values that never vary do not show how alike a case's rows are, so those are taken to be copies.
    if not np.ptp(centred):
        return usual_size(cases)
    # Leaving each case out in turn, since a large one pulls the mean towards itself and so seems to fit it.
    pulls = np.bincount(cases, centred) / (1 - np.bincount(cases) / len(cases))
    found = (pulls**2).sum() / (centred**2).sum() * (count - 1) / count
    return max(1.0, float(found)) * few_cases_factor(cases) ** 2


def case_weights(truth: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """For each row. Where a case's rows share their label, a large case tells no more than a small one."""
    sizes = np.bincount(cases)[cases]
    means = np.column_stack([np.bincount(cases, output)[cases] for output in truth.T]) / sizes[:, None]
    within = ((truth - means) ** 2).sum() / max(1, len(cases) - len(np.unique(cases)))
    likeness = 1 - within / truth.var(0).sum() if within < truth.var(0).sum() else 0
    return 1 / (1 + (sizes - 1) * likeness)


def among(cases: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if cases is None else cases[rows]


def share_interval(hits: np.ndarray, cases: np.ndarray | None, labels: np.ndarray | None = None) -> np.ndarray:
    """For the share of these that are true. If all are, `labels` show how alike a case's rows are."""
    if not len(hits):
        return np.array([0.0, 1.0])
    telling = labels if labels is not None and hits.all() else hits
    return wilson(float(hits.mean()), len(hits) / rows_per_observation(telling, cases))


def wilson(share: float, count: float) -> np.ndarray:
    """SciPy's takes only whole counts."""
    prior = stats.norm.ppf(0.975) ** 2 / count
    reach = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return ((share + prior / 2 + np.array([-reach, reach])) / (1 + prior)).clip(0, 1)
