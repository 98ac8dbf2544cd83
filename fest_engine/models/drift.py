"""Whether each rule behaves on new rows as it did on the validation rows."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy import stats

from fest_engine.models.dependence import among, rows_per_observation
from fest_engine.models.line import close_calls
from fest_engine.models.predictor import Predictions
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording

FALSE_ALARMS = 0.05
SMALL = 0.1
LESS_ACCURATE = "it is less accurate"


class RuleDrift(BaseModel):
    id: str
    when: str
    then: str
    rows: int
    share_before: float
    share_now: float
    result_before: float | None
    result_now: float | None
    """The share predicted correctly, or the mean absolute error for a number."""
    drifted: str
    """How it has changed by more than chance, allowing for the number of rules. Empty if it has not."""

    @property
    def is_worse(self) -> bool:
        return LESS_ACCURATE in self.drifted


def rule_drift(version: Version, target: np.ndarray, found: Predictions, cases: np.ndarray | None) -> list[RuleDrift]:
    """Those that have drifted come first."""
    wording, numeric = Wording(version.final), version.final.data.target == "numeric"
    results = np.abs(target - found.predicted) if numeric else (target == found.predicted).astype(float)
    level, total = FALSE_ALARMS / max(1, 2 * len(version.rules)), version.validation.rows
    drifts, changed = [], close_calls(version)
    for place, (rule, record) in enumerate(zip(wording.rules, version.rules, strict=True)):
        now = results[met := (found.fired == place).any(1)]
        each_before, each_now = record.rows_per_observation, rule_dependence(met, results, cases)
        share_before, share_now, signs = record.validation_rows / total, len(now) / len(target), []
        before = record.validation_result
        if place in changed and before is not None:
            # Another outcome was scored then. Only of two does that say how this one would have done.
            before = round(1 - before, 4) if version.flagging else None
        if before is not None and len(now) > numeric:
            both = (
                Mean(before, record.validation_rows / each_before),
                Mean(now.mean(), len(now) / each_now),
            )
            if (_errors_chance(*both, now.std(ddof=1)) if numeric else _shares_chance(*both)) < level:
                worse = (now.mean() > before) == numeric
                signs.append(LESS_ACCURATE if worse else "it is more accurate")
        if _shares_chance(Mean(share_before, total / each_before), Mean(share_now, len(target) / each_now)) < level:
            signs.append(f"it applies {'more' if share_now > share_before else 'less'} often")
        drifts.append(
            RuleDrift(
                id=f"r{place + 1}",
                when=wording.when(rule)[:300],
                then=wording.outcome(rule)[:100],
                rows=len(now),
                share_before=round(share_before, 3),
                share_now=round(share_now, 3),
                result_before=before,
                result_now=mean_result(now),
                drifted=", and ".join(signs),
            )
        )
    return sorted(drifts, key=lambda drift: (not drift.is_worse, not drift.drifted, -drift.rows))


def drift_summary(drifts: list[RuleDrift]) -> str:
    """Another mix of rows makes every rule apply more or less often, without making any of them wrong."""
    drifted, worse = sum(bool(drift.drifted) for drift in drifts), sum(drift.is_worse for drift in drifts)
    which = f", and {worse} {'is' if worse == 1 else 'are'} less accurate" if worse else ", but none is less accurate"
    return f"{drifted} of {len(drifts)} rules have drifted{which * bool(drifted)}."


def mean_result(results: np.ndarray) -> float | None:
    if not len(results):
        return None
    # The errors of a small number would be rounded away.
    return round(mean, 4) if (mean := float(results.mean())) >= SMALL else float(f"{mean:.4g}")


def rule_dependence(met: np.ndarray, results: np.ndarray, cases: np.ndarray | None) -> float:
    """The rows per observation of how often a rule applies, or of its result if that is more."""
    return max(rows_per_observation(met, cases), rows_per_observation(results[met], among(cases, met)))


class Mean(NamedTuple):
    value: float
    observations: float


def _shares_chance(*both: Mean) -> float:
    table = [[round(count * part) for part in (share, 1 - share)] for share, count in both]
    return float(stats.fisher_exact(table).pvalue)


def _errors_chance(before: Mean, now: Mean, spread: float) -> float:
    if min(before.observations, now.observations) < 3:
        return 1
    # Only the mean of the earlier errors is kept. Their spread is taken to be in the same proportion to it.
    spread = max(spread, 1e-12)
    earlier = spread * before.value / max(now.value, 1e-12)
    figures = before.value, earlier, before.observations, now.value, spread, now.observations
    return float(stats.ttest_ind_from_stats(*figures, equal_var=False).pvalue)
