"""Scores on held-out rows, each with its interval and its baseline."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.stats import rankdata

from fest_engine.data.schema import Schema
from fest_engine.models.decision import has_rare_class
from fest_engine.models.dependence import (
    among,
    few_cases_factor,
    jackknife_reach,
    rows_per_observation,
    several,
    share_interval,
)
from fest_engine.models.problem import outcomes, row_losses
from fest_engine.models.selection import clearly_better

Metric = Literal["accuracy", "f1", "macro_f1", "r2"]
METRIC_NAMES = {"accuracy": "accuracy", "f1": "F1", "macro_f1": "macro F1", "r2": "R²"}
RESAMPLES = 400
CELLS_AT_ONCE = 2_000_000
ENOUGH_ROWS, ENOUGH_OF_A_RARE_CLASS = 60, 20


class Score(BaseModel):
    metric: Metric
    value: float
    low: float
    high: float
    """`low` and `high` bound a 95% interval."""
    baseline: float
    """Of always guessing the commonest class (for F1, the rare one) or the mean; for a pair, of tossing a coin."""
    rows: int
    cases: int | None = None
    """How many groups or different rows those are, where that is fewer."""
    verdict: Literal["signal", "no signal", "too few rows to tell"]

    def is_clearly_under(self, other: "Score") -> bool:
        return self.metric == other.metric and self.high < other.low

    @property
    def is_faint(self) -> bool:
        return self.verdict == "signal" and self.low <= self.baseline

    def __str__(self) -> str:
        verdict: str = "signal, but so faint that this score could be chance" if self.is_faint else self.verdict
        if self.is_faint and self.metric == "r2":
            verdict = "signal, but this score is too uncertain to rely on"
        if self.is_faint and self.high < self.baseline:
            verdict = "below the baseline, although its confidence shows a signal"
        cases = {None: "", 1: ", all of one group"}.get(self.cases, f" of {self.cases} independent cases")
        return (
            f"{METRIC_NAMES[self.metric]} {self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f}, "
            f"baseline {self.baseline:.3f}, {self.rows} rows{cases}): {verdict}"
        )


def metric_for(schema: Schema, shares: np.ndarray) -> Metric:
    if schema.target == "numeric":
        return "r2"
    if schema.pair or not has_rare_class(shares):
        return "accuracy"
    return "f1" if schema.target == "binary" else "macro_f1"


def measure(metric: Metric, target: np.ndarray, predicted: np.ndarray) -> float:
    return float(_measure(metric, target, predicted, np.ones((1, len(target))))[0])


def resampled(metric: Metric, target: np.ndarray, predicted: np.ndarray, cases: np.ndarray | None = None) -> np.ndarray:
    """The metric on each bootstrap resample of the cases. They are always the same, so two models can be compared."""
    cases = cases if several(cases) else None
    count = len(target) if cases is None else int(cases.max()) + 1
    each = max(1, CELLS_AT_ONCE // len(target))
    parts = (_resamples(count, first, min(each, RESAMPLES - first)) for first in range(0, RESAMPLES, each))
    parts = (times if cases is None else times[:, cases] for times in parts)
    return np.concatenate([_measure(metric, target, predicted, times) for times in parts])


def bootstrap_interval(resamples: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
    low, middle, high = np.quantile(resamples, [0.025, 0.5, 0.975])
    ends = np.array([low, high])
    return middle + few_cases_factor(cases) * (ends - middle) if several(cases) else ends


@lru_cache(maxsize=1)
def _resamples(count: int, seed: int, resamples: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).integers(count, size=(resamples, count))
    return np.array([np.bincount(rows, minlength=count) for rows in drawn], float)


def _measure(metric: Metric, target: np.ndarray, predicted: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`times` has shape (samples, rows): how often each row counts in each sample."""
    count = times.sum(1)
    if metric == "accuracy":
        return times @ (target == predicted) / count
    if metric == "r2":
        centred = target - target.mean()
        squares = times @ centred**2
        spread = squares - (times @ centred) ** 2 / count
        varies = spread > 1e-9 * squares
        return varies * (1 - times @ (target - predicted) ** 2 / np.where(varies, spread, 1))
    kinds = [1] if metric == "f1" else np.unique(target)
    truly, said = target[:, None] == kinds, predicted[:, None] == kinds
    sizes = times @ truly
    f1 = 2 * (times @ (truly & said)) / np.maximum(1, sizes + times @ said)
    return f1.sum(1) / np.maximum(1, np.count_nonzero(sizes, axis=1))


def baseline_of(schema: Schema, metric: Metric, target: np.ndarray) -> float:
    # A model of pairs cannot see their order, so always naming the first is no guess that it could make.
    if schema.pair:
        return 0.5
    guess = target.mean() if metric == "r2" else 1 if metric == "f1" else np.bincount(target.astype(int)).argmax()
    return measure(metric, target, np.full(len(target), guess))


def _f1_interval(truly: np.ndarray, said: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
    """F1 follows from the share of hits among positive or flagged rows. Resampling would call a few hits certain."""
    bounds = share_interval((truly & said)[truly | said], among(cases, truly | said))
    return 2 * bounds / (1 + bounds)


def _lowest_r2(target: np.ndarray, predicted: np.ndarray, cases: np.ndarray | None) -> float:
    """Resampling overlooks how little is known when a few rows hold most of the error. Leaving each out shows it."""
    cases = cases if several(cases) else np.arange(len(target))
    centred = target - target.mean()
    parts = np.array([np.bincount(cases, part) for part in (None, centred, centred**2, (target - predicted) ** 2)])
    rows, total, squares, errors = parts.sum(1, keepdims=True) - parts[:, parts[0] > 0]
    spread = squares - total**2 / np.maximum(rows, 1)
    if len(rows) < 3 or errors.min() <= 0 or spread.min() <= 1e-9 * squares.max():
        return 1.0
    # The logarithm of the unexplained share is nearer to normal than the share is.
    return 1 - float(parts[3].sum() / parts[2].sum() * np.exp(jackknife_reach(np.log(errors / spread))))


def _interval(metric: Metric, target: np.ndarray, predicted: np.ndarray, cases: np.ndarray | None) -> np.ndarray:
    if metric == "accuracy":
        return share_interval(target == predicted, cases, target)
    if metric == "f1":
        return _f1_interval(target == 1, predicted == 1, cases)
    low, high = bootstrap_interval(resampled(metric, target, predicted, cases), cases)
    if metric == "r2":
        low = min(low, _lowest_r2(target, predicted, cases))
    else:
        # A class of a few rows is less certain than resampling shows, so the classes' own intervals are combined too.
        classes = [(target == kind, predicted == kind) for kind in np.unique(target)]
        own = np.array([measure("f1", *both) for both in classes])
        shortfalls = own - [_f1_interval(*both, cases)[0] for both in classes]
        low = max(0, min(low, own.mean() - np.linalg.norm(shortfalls) / len(own)))
    return np.array([low, min(1, high)])


def _ranks_agree(target: np.ndarray, predicted: np.ndarray, cases: np.ndarray | None) -> bool:
    """Where a few large values hold most of the squared error, a test of that error sees next to nothing."""
    first, second = (rankdata(values) - (len(values) + 1) / 2 for values in (target, predicted))
    return clearly_better(np.zeros(len(target)), first * second, 3.0, cases)


def score(
    schema: Schema,
    shares: np.ndarray,
    target: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    cases: np.ndarray | None = None,
) -> Score:
    """`shares` is the mean outcome of the rows that the model was fitted on."""
    metric, count = metric_for(schema, shares), len(target)
    independent = count if cases is None else int(cases.max()) + 1
    value, (low, high) = measure(metric, target, predicted), _interval(metric, target, predicted, cases)
    baseline = baseline_of(schema, metric, target)
    truth, numeric = outcomes(target, schema), metric == "r2"
    # Good probabilities show a signal even where the commonest class stays the best guess.
    constant = np.array([baseline]) if schema.pair else truth.mean(0)
    losses, of_a_constant = row_losses(truth, scores, numeric), row_losses(truth, constant, numeric)
    signal = count / rows_per_observation(target, cases) >= 8 and (
        low > baseline + 1e-9
        or clearly_better(losses, of_a_constant, 2.0, cases)
        or (numeric and value > 0 and _ranks_agree(target, predicted, cases))
    )
    enough = independent >= ENOUGH_ROWS and (metric != "f1" or target.sum() >= ENOUGH_OF_A_RARE_CLASS)
    return Score(
        metric=metric,
        value=round(value, 4),
        low=round(low, 4),
        high=round(high, 4),
        baseline=round(baseline, 4),
        rows=count,
        cases=independent if independent < count else None,
        verdict="signal" if signal else "no signal" if enough else "too few rows to tell",
    )
