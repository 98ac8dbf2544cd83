"""Two models on the same held-out rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from fest_engine.models.metrics import (
    METRIC_NAMES,
    Metric,
    baseline_of,
    bootstrap_interval,
    measure,
    metric_for,
    resampled,
)
from fest_engine.models.predictor import Predictor

if TYPE_CHECKING:
    from fest_engine.features.sheet import Sheet

# Five rows all change the same way by chance one time in sixteen, which resampling them does not show.
FEWEST_CHANGES = 6


class ScoreChange(BaseModel):
    metric: Metric
    before: float
    after: float
    low: float
    high: float
    """`low` and `high` bound a 95% interval of the difference."""
    baseline: float
    rows: int
    predictions_changed: int

    def __str__(self) -> str:
        start = f"Validation {METRIC_NAMES[self.metric]}"
        if not self.predictions_changed:
            return f"{start} stays {self.after:.3f} (baseline {self.baseline:.3f}): none of {self.rows} rows changed."
        verdict = "within chance" if self.low <= 0 <= self.high else "a real gain" if self.low > 0 else "a real cost"
        interval = f", 95% interval {self.low:+.3f} to {self.high:+.3f}"
        if self.predictions_changed < FEWEST_CHANGES:
            verdict, interval = f"only {self.predictions_changed} prediction(s) changed, too few to tell", ""
        return (
            f"{start} went from {self.before:.3f} to {self.after:.3f} ({self.after - self.before:+.3f}{interval}; "
            f"baseline {self.baseline:.3f}, {self.rows} rows): {verdict}."
        )


def score_change(before: Predictor, after: Predictor, sheet: Sheet, target: np.ndarray) -> ScoreChange:
    """Neither may have been fitted on these rows."""
    old, new = before.predict(sheet).predicted, after.predict(sheet).predicted
    metric, low, high = metric_for(after.data, np.array(after.shares)), 0.0, 0.0
    if (old != new).any():
        differences = resampled(metric, target, new, sheet.cases) - resampled(metric, target, old, sheet.cases)
        low, high = bootstrap_interval(differences, sheet.cases).round(4)
    return ScoreChange(
        metric=metric,
        before=round(measure(metric, target, old), 4),
        after=round(measure(metric, target, new), 4),
        low=low,
        high=high,
        baseline=round(baseline_of(after.data, metric, target), 4),
        rows=len(target),
        predictions_changed=int((old != new).sum()),
    )
