"""Whether the training rows bear each guideline out."""

from itertools import compress
from typing import Literal

import numpy as np
from pydantic import BaseModel

from fest_engine.bank import Bank
from fest_engine.data.schema import Schema
from fest_engine.errors import CapReachedError
from fest_engine.features.feature import Feature
from fest_engine.guidelines.check import Check
from fest_engine.guidelines.keeping import features_of, remembered
from fest_engine.judging.asking import Asker
from fest_engine.loop.rows import WorkingRows
from fest_engine.loop.run import Run
from fest_engine.models.audit import Effect, effects

MEASURED_ROWS = 2000
JUDGED_ROWS = (40, 200)
ROWS_AT_ONCE = 20
# Of the time budget: what is planned, and what is allowed.
JUDGING_SHARE, LONGEST_SHARE = 0.3, 0.5
FEWEST_ROWS = 30
SIGNIFICANT = 0.05


class GuidelineVerdict(BaseModel):
    guideline: str
    checked_as: str
    verdict: Literal["supported", "contradicted", "no clear difference", "cannot test", "not scored yet"]
    why: str

    @classmethod
    def of(cls, check: Check, feature: Feature | None, verdict: str, why: str) -> "GuidelineVerdict":
        checked_as = check.describe(feature.yes_no) if feature else ""
        return cls.model_validate(
            {"guideline": check.guideline[:120], "checked_as": checked_as[:200], "verdict": verdict, "why": why}
        )


def _untestable(check: Check) -> tuple[str, str]:
    return "cannot test", check.why_not or "it reads a banned column"


def unscored(bank: Bank) -> list[GuidelineVerdict]:
    checks = remembered(bank)
    features = features_of(checks, bank.schema, WorkingRows(bank, Asker(None)).train.rows[0], bank.edits.bans())
    return [
        GuidelineVerdict.of(check, feature, *(("not scored yet", check.why_not) if feature else _untestable(check)))
        for check, feature in zip(checks, features, strict=True)
    ]


def weigh(run: Run) -> list[GuidelineVerdict]:
    """A verdict on each of the bank's guidelines. The answers it pays for also serve the race that follows."""
    if not (checks := remembered(run.bank)):
        return []
    rows, schema = run.rows, run.bank.schema
    features = features_of(checks, schema, rows.train.rows[0], run.bank.edits.bans())
    testable = list(filter(None, features))
    statements = sum(feature.kind == "judged" for feature in testable)
    chosen = np.arange(_row_count(run, statements))
    run.report(f"Checking {len(checks)} guidelines on {len(chosen)} rows")
    # A slow judge must leave time for the model, so rows come a few at a time until its share is used.
    for count in range(ROWS_AT_ONCE, len(chosen) + ROWS_AT_ONCE, ROWS_AT_ONCE) if statements else [len(chosen)]:
        try:
            rows.train.matrix(testable, chosen[:count])
        except CapReachedError:
            break
        if run.elapsed > LONGEST_SHARE * run.budget:
            chosen = chosen[:count]
            break
    values, target = rows.train.known(testable)[chosen], rows.target[chosen]
    for check, column in zip(compress(checks, features), values.T, strict=True):
        if check.is_a_count and not schema.pair:
            column.clip(check.limit, check.limit + 1, out=column)
    found = _effects(schema, list(compress(checks, features)), testable, values, target, rows.cases(chosen))
    tested, verdicts = iter(zip(found, values.T, strict=True)), []
    for check, feature in zip(checks, features, strict=True):
        verdict = _verdict(check, *next(tested), target, schema) if feature else _untestable(check)
        verdicts.append(GuidelineVerdict.of(check, feature, *verdict))
    return verdicts


def _effects(
    schema: Schema,
    checks: list[Check],
    features: list[Feature],
    values: np.ndarray,
    target: np.ndarray,
    cases: np.ndarray | None,
) -> list[Effect]:
    """For each check, the clearer of two tests: of its amount, and of whether it is over the limit."""
    limits = np.array([check.limit for check in checks])
    over = np.sign(values) if schema.pair else np.where(np.isnan(values), np.nan, values > limits)
    both = [feature.model_copy(update={"id": str(place)}) for place, feature in enumerate(features)] * 2
    found = effects(schema, both, np.hstack([values, over]), target, cases)
    clearest_last = {effect.id: effect for effect in found[::-1]}
    return [clearest_last[str(place)] for place in range(len(checks))]


def _row_count(run: Run, statements: int) -> int:
    if not statements:
        return min(MEASURED_ROWS, len(run.rows.train))
    fewest, most = (min(bound, len(run.rows.train)) for bound in JUDGED_ROWS)
    seconds = statements * run.judge.seconds(run.rows.items(run.rows.train, most))
    return int(np.clip(most * JUDGING_SHARE * run.budget / seconds, fewest, most))


def _verdict(check: Check, effect: Effect, values: np.ndarray, target: np.ndarray, schema: Schema) -> tuple[str, str]:
    known = np.isfinite(values)
    if not known.any():
        return "cannot test", "no row has an answer to it"
    followed = check.followed(values)
    if not np.ptp(values[known]):
        alike = "ties on" if schema.pair else "follows" if followed[known][0] else "breaks"
        return "cannot test", f"every one of {known.sum()} rows {alike} it"
    agreement = effect.strength if check.wanted else -effect.strength
    why = f"following it has a correlation of {agreement:+.2f} with {effect.correlation_with}"
    if schema.target == "binary" and not schema.pair and np.ptp(followed[known]):
        groups = [followed[known & (target == kind)] for kind in (1, 0)]
        # Otherwise it is the amounts that differ, on one side of the limit.
        if agreement * (groups[0].sum() * len(groups[1]) - groups[1].sum() * len(groups[0])) >= 0:
            named = zip(schema.classes[::-1], groups, strict=True)
            why = "followed by " + ", ".join(f"{group.sum():.0f} of {len(group)} {name[:40]}" for name, group in named)
    if effect.p_value < SIGNIFICANT:
        chance = f"p {effect.p_value:g}" if effect.p_value >= 0.001 else "p under 0.001"
        return "supported" if agreement > 0 else "contradicted", f"{why} ({chance})"
    return ("no clear difference", why) if known.sum() >= FEWEST_ROWS else ("cannot test", f"too few rows: {why}")
