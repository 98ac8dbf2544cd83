"""Whether each rule behaves on new rows as it did on the validation rows."""

import numpy as np
from pydantic import BaseModel
from scipy import stats

from fest_engine.models.predictor import Predictions
from fest_engine.models.version import RuleRecord, Version
from fest_engine.models.wording import Wording

FALSE_ALARMS = 0.05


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


def rule_drift(version: Version, target: np.ndarray, found: Predictions) -> list[RuleDrift]:
    """Those that have drifted come first."""
    wording, numeric = Wording(version.final), version.final.data.target == "numeric"
    results = np.abs(target - found.predicted) if numeric else (target == found.predicted).astype(float)
    level, total = FALSE_ALARMS / max(1, 2 * len(version.rules)), version.validation.rows
    drifts = []
    for place, (rule, record) in enumerate(zip(wording.rules, version.rules, strict=True)):
        now = results[(found.fired == place).any(1)]
        share_before, share_now, signs = record.validation_rows / total, len(now) / len(target), []
        if record.validation_result is not None and len(now) and _chance(record, now, numeric) < level:
            worse = (now.mean() > record.validation_result) == numeric
            signs.append("it is less accurate" if worse else "it is more accurate")
        if _shares_chance(record.validation_rows, total, len(now), len(target)) < level:
            signs.append(f"it applies {'more' if share_now > share_before else 'less'} often")
        drifts.append(
            RuleDrift(
                id=f"r{place + 1}",
                when=wording.when(rule)[:300],
                then=wording.outcome(rule)[:100],
                rows=len(now),
                share_before=round(share_before, 3),
                share_now=round(share_now, 3),
                result_before=record.validation_result,
                result_now=round(float(now.mean()), 4) if len(now) else None,
                drifted=", and ".join(signs),
            )
        )
    return sorted(drifts, key=lambda drift: ("less accurate" not in drift.drifted, not drift.drifted, -drift.rows))


def _shares_chance(some: int, of: int, others: int, of_others: int) -> float:
    return float(stats.fisher_exact([[some, of - some], [others, of_others - others]]).pvalue)


def _chance(record: RuleRecord, now: np.ndarray, numeric: bool) -> float:
    before, count = record.validation_result or 0, record.validation_rows
    if not numeric:
        return _shares_chance(round(before * count), count, int(now.sum()), len(now))
    if min(count, len(now)) < 3:
        return 1
    # Only the mean of the earlier errors is kept. Their spread is taken to be in the same proportion to it.
    spread = max(float(now.std(ddof=1)), 1e-9)
    earlier = spread * before / max(now.mean(), 1e-9)
    return float(stats.ttest_ind_from_stats(before, earlier, count, now.mean(), spread, len(now), False).pvalue)
