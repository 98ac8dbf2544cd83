"""Scores on held-out rows, each with its interval and its baseline."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.stats import binomtest

from fest_engine.data.schema import Schema
from fest_engine.models.decision import has_rare_class
from fest_engine.models.problem import outcomes, row_losses
from fest_engine.models.selection import clearly_better

Metric = Literal["accuracy", "f1", "macro_f1", "r2"]
METRIC_NAMES = {"accuracy": "accuracy", "f1": "F1", "macro_f1": "macro F1", "r2": "R²"}
RESAMPLES = 400
CELLS_AT_ONCE = 2_000_000
ENOUGH_ROWS = 60


class Score(BaseModel):
    metric: Metric
    value: float
    low: float
    high: float
    """`low` and `high` bound a 95% interval."""
    baseline: float
    """Of always guessing the commonest class (for F1, the rare one), or the mean."""
    rows: int
    verdict: Literal["signal", "no signal", "too few rows to tell"]

    def __str__(self) -> str:
        faint = self.verdict == "signal" and self.low <= self.baseline
        verdict: str = "signal, but so faint that this score could be chance" if faint else self.verdict
        if faint and self.high < self.baseline:
            verdict = "below the baseline, although its confidence shows a signal"
        return (
            f"{METRIC_NAMES[self.metric]} {self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f}, "
            f"baseline {self.baseline:.3f}, {self.rows} rows): {verdict}"
        )


def metric_for(schema: Schema, shares: np.ndarray) -> Metric:
    if schema.target == "numeric":
        return "r2"
    if schema.pair or not has_rare_class(shares):
        return "accuracy"
    return "f1" if schema.target == "binary" else "macro_f1"


def measure(metric: Metric, target: np.ndarray, predicted: np.ndarray) -> float:
    return float(_measure(metric, target, predicted, np.ones((1, len(target))))[0])


def resampled(metric: Metric, target: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The metric on each bootstrap resample of the rows. They are always the same, so two models can be compared."""
    count = len(target)
    each = max(1, CELLS_AT_ONCE // count)
    parts = (_resamples(count, first, min(each, RESAMPLES - first)) for first in range(0, RESAMPLES, each))
    return np.concatenate([_measure(metric, target, predicted, times) for times in parts])


@lru_cache(maxsize=1)
def _resamples(count: int, seed: int, resamples: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).integers(count, size=(resamples, count))
    return np.array([np.bincount(rows, minlength=count) for rows in drawn], float)


def _measure(metric: Metric, target: np.ndarray, predicted: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`times` has shape (samples, rows): how often each row counts in each sample."""
    count = len(target)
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


def baseline_of(metric: Metric, target: np.ndarray) -> float:
    guess = target.mean() if metric == "r2" else 1 if metric == "f1" else np.bincount(target.astype(int)).argmax()
    return measure(metric, target, np.full(len(target), guess))


def score(schema: Schema, shares: np.ndarray, target: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> Score:
    """`shares` is the mean outcome of the rows that the model was fitted on."""
    metric, count = metric_for(schema, shares), len(target)
    value = measure(metric, target, predicted)
    if metric == "accuracy":
        low, high = binomtest(round(value * count), count).proportion_ci(method="wilson")
    elif metric == "f1":
        # F1 follows from the share of hits among positive or flagged rows. Resampling would call a few hits certain.
        hits, either = int(((target == 1) & (predicted == 1)).sum()), int(((target == 1) | (predicted == 1)).sum())
        bounds = binomtest(hits, either).proportion_ci(method="wilson") if either else (0, 1)
        low, high = (2 * share / (1 + share) for share in bounds)
    else:
        low, high = np.quantile(resampled(metric, target, predicted), [0.025, 0.975])
        if metric == "macro_f1" and value == 1:
            low = binomtest(count, count).proportion_ci(method="wilson").low
    baseline = baseline_of(metric, target)
    truth, numeric = outcomes(target, schema), metric == "r2"
    # Good probabilities show a signal even where the commonest class stays the best guess.
    informative = clearly_better(row_losses(truth, scores, numeric), row_losses(truth, truth.mean(0), numeric), 2.0)
    signal = count >= 8 and (low > baseline + 1e-9 or informative)
    return Score(
        metric=metric,
        value=round(value, 4),
        low=round(low, 4),
        high=round(high, 4),
        baseline=round(baseline, 4),
        rows=count,
        verdict="signal" if signal else "no signal" if count >= ENOUGH_ROWS else "too few rows to tell",
    )
