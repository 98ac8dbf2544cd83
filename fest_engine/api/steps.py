"""The loop's steps, one by one or all together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from fest_engine.api.adopting import adopt
from fest_engine.api.changes import ValidationChange
from fest_engine.api.jobs import FOREVER, JobReport, Wait, run_job
from fest_engine.api.reports import FeatureReport, ModelReport, fit_report
from fest_engine.api.spending import estimate_spending
from fest_engine.api.worker import job_step
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.jobs import Cost
from fest_engine.editing.applying import check_room
from fest_engine.errors import InputError
from fest_engine.features.feature import Feature, Proposal
from fest_engine.guidelines import verdicts
from fest_engine.guidelines.keeping import take_guidelines
from fest_engine.guidelines.verdicts import GuidelineVerdict
from fest_engine.judging.asking import Asker
from fest_engine.loop import evolving, fitting, merging, proposing
from fest_engine.loop.fitting import ModelChoice
from fest_engine.loop.obeying import required_kind
from fest_engine.loop.presets import PRESETS, PresetName
from fest_engine.loop.racing import Race
from fest_engine.loop.rows import WorkingRows
from fest_engine.loop.run import DEFAULT_MINUTES, Run
from fest_engine.loop.standings import Standing
from fest_engine.models.options import ModelOptions, OptionsInForce
from fest_engine.shortening import shorten

MOST_PROPOSALS = 200
MOST_LISTED = 40


class Proposed(BaseModel):
    added_count: int
    added: list[FeatureReport]
    already_known: list[str]
    renamed: list[str] = []
    guidelines: list[GuidelineVerdict] = []
    next_step: str


class Deduplicated(BaseModel):
    merged: list[str]
    candidates: int
    next_step: str


class Scored(BaseModel):
    features: list[Standing]
    """Those kept come first."""
    not_listed: int
    guidelines: list[GuidelineVerdict] = []
    next_step: str


class Fitted(ModelReport):
    change: ValidationChange | None = None
    """From the version that was in use to the model that fit_tree fitted, whether or not that was taken into use."""
    dropped: list[str]
    stopped_because: str = ""
    guidelines: list[GuidelineVerdict] = Field(default_factory=list)
    next_step: str


def propose_features(
    bank: str,
    statements: Sequence[str] = (),
    expressions: Sequence[str] = (),
    *,
    guidelines: Sequence[str] = (),
    column: str | None = None,
    reason: str = "",
    wait: Wait = FOREVER,
) -> JobReport[Proposed]:
    """Add the caller's features; given none, run the configured proposer."""
    with open_bank(bank) as opened:
        if not (statements or expressions or guidelines):
            return JobReport[Proposed](**run_job(opened, _propose, wait, max_minutes=DEFAULT_MINUTES))
        names = {feature.id: feature.name for feature in opened.features.having()}
        added = _add_callers(opened, statements, expressions, guidelines, column, reason)
        proposed = _proposed(added)
        _tell_of_renaming(proposed, added, names)
        proposed.guidelines = verdicts.unscored(opened) if guidelines else []
        return JobReport[Proposed](status="done", job_id="", result=proposed, cost=Cost())


def dedup_features(bank: str, *, wait: Wait = FOREVER) -> JobReport[Deduplicated]:
    with open_bank(bank) as opened:
        _need_features(opened)
        return JobReport[Deduplicated](**run_job(opened, _dedup, wait))


def score_features(
    bank: str,
    *,
    max_minutes: float = DEFAULT_MINUTES,
    max_tokens: int | None = None,
    with_columns: bool = True,
    wait: Wait = FOREVER,
) -> JobReport[Scored]:
    """Unless `with_columns` is off, a table's own columns compete with the features that were proposed."""
    _check_budget(max_minutes, max_tokens)
    with open_bank(bank) as opened:
        _need_features(opened)
        return JobReport[Scored](
            **run_job(opened, _score, wait, max_minutes=max_minutes, max_tokens=max_tokens, with_columns=with_columns)
        )


def fit_tree(
    bank: str,
    *,
    model: ModelChoice = "auto",
    options: ModelOptions | None = None,
    allow_constant: bool = False,
    wait: Wait = FOREVER,
) -> JobReport[Fitted]:
    """`allow_constant`: with no feature left to fit, save the model that always gives the same answer."""
    with open_bank(bank) as opened:
        _need_features(opened)
        if not (allow_constant or opened.features.having("active") or opened.jobs.running()):
            raise InputError(
                "No feature is ready to fit. Call score_features first."
                if opened.features.having("candidate")
                else "Scoring dropped every feature. Look at get_examples and propose others."
            )
        return JobReport[Fitted](**run_job(opened, _fit, wait, model=model, options=_checked(opened, options)))


def evolve(
    bank: str,
    *,
    model: ModelChoice = "auto",
    preset: PresetName = "default",
    max_minutes: float = DEFAULT_MINUTES,
    max_tokens: int | None = None,
    seed: int = 0,
    statements: Sequence[str] = (),
    expressions: Sequence[str] = (),
    guidelines: Sequence[str] = (),
    options: ModelOptions | None = None,
    wait: Wait = FOREVER,
) -> JobReport[Fitted]:
    """The whole loop, unattended. `statements`, `expressions` and a style guide's `guidelines` are seed features."""
    _check_budget(max_minutes, max_tokens)
    if preset not in PRESETS or model not in ("auto", "tree", "scorecard") or not 0 <= seed < 2**32:
        raise InputError("The preset is default or paper, the model auto, tree or scorecard, and the seed 0 or more.")
    if PRESETS[preset].published and model == "scorecard":
        raise InputError("The paper preset always fits a tree. Leave out one of the two options.")
    with open_bank(bank) as opened:
        given = _checked(opened, options)
        if statements or expressions or guidelines:
            _add_callers(opened, statements, expressions, guidelines, None, "a seed", given.get("max_list_words"))
        arguments = {"model": model, "preset": preset, "max_minutes": max_minutes, "max_tokens": max_tokens}
        estimate: dict[str, Any] = {"spending_estimate": estimate_spending(bank, preset, max_tokens)}
        return JobReport[Fitted](
            **run_job(opened, _evolve, wait, None, **arguments, seed=seed, options=given) | estimate
        )


@job_step
def _propose(run: Run, **_: object) -> Proposed:
    earlier_fits = len(run.bank.history.events(action="fitted"))
    statements = Race(run).places(run.allowance()) if run.bank.schema.judgeable else 0
    return _proposed(proposing.propose(run, max(1, earlier_fits), statements))


@job_step
def _dedup(run: Run) -> Deduplicated:
    merges = merging.deduplicate(run)
    return Deduplicated(
        merged=[f"{_named(feature)} means the same as {_named(into)}" for feature, into in merges[:MOST_LISTED]],
        candidates=len(run.bank.features.having("candidate")),
        next_step="Call score_features.",
    )


@job_step
def _score(run: Run, with_columns: bool = True, **_: object) -> Scored:
    guidelines, race = verdicts.weigh(run), Race(run)
    if with_columns:
        proposing.add_columns(run)
    standings = race.score(run.allowance()) or race.review()
    standings.sort(key=lambda standing: (standing.outcome != "kept", -abs(standing.strength)))
    listed, rest = standings[:MOST_LISTED], standings[MOST_LISTED:]
    return Scored(features=listed, not_listed=len(rest), guidelines=guidelines, next_step="Call fit_tree.")


@job_step
def _fit(run: Run, model: ModelChoice, options: dict[str, Any] | None = None) -> Fitted:
    _set_options(run, options, model)
    before, adoption = run.bank.current(), adopt(run, fitting.fit(run, model), model)
    dropped = fitting.prune(run.bank, run.preset)
    report = fit_report(run.bank, adoption.in_use)
    report.summary = " ".join([report.summary + adoption.remark, *run.asker.notes()])
    if (most := run.bank.options().features) < OptionsInForce().features:
        report.summary += f" It is limited to {most} features."
    if waiting := len(run.bank.features.having("candidate")):
        report.summary += f" {waiting} unscored feature(s) were not used: call score_features."
    chose_the_kind = model == "auto" and not adoption.declined and not required_kind(run.bank)
    if chose_the_kind and report.model == "scorecard":
        report.summary += " It serves better than a tree; model='tree' gives fewer, simpler rules."
    elif chose_the_kind and before and before.final.model.kind == "scorecard":
        report.summary += " A scorecard is no longer clearly better; model='scorecard' still gives one."
    return Fitted(
        **dict(report),
        change=adoption.change,
        dropped=[_named(feature) for feature in dropped[:10]] + [f"and {len(dropped) - 10} more"] * (len(dropped) > 10),
        next_step="To improve it, call get_examples, which now shows its errors, and propose again. When the "
        "validation score stops rising, call evaluate once.",
    )


@job_step
def _evolve(run: Run, model: ModelChoice, options: dict[str, Any] | None = None, **_: object) -> Fitted:
    _set_options(run, options, model)
    guidelines, reason = verdicts.weigh(run), evolving.evolve(run, model)
    unfinished = evolving.unfinished(run)
    report = fit_report(run.bank, run.bank.fitted(), unfinished=unfinished)
    report.summary = " ".join([report.summary, *run.asker.notes()])
    next_step = "Your own features often improve on these: get_examples shows the errors. Finish with evaluate."
    if unfinished:
        next_step = "Call fit_tree to use what was scored, or evolve with a larger budget; every answer is kept."
    return Fitted(
        **dict(report),
        dropped=[],
        stopped_because=reason,
        guidelines=guidelines,
        next_step=next_step,
    )


def _named(feature: Feature) -> str:
    return f"{feature.id} ({shorten(feature.name, 100)})"


def _proposed(added: proposing.Added) -> Proposed:
    revived = {"dropped": "will be scored again", "merged": "will be scored again"}
    return Proposed(
        added_count=len(added.new),
        added=[FeatureReport.of(feature) for feature in added.new[:MOST_LISTED]],
        already_known=[f"{_named(f)}: {revived.get(f.status, f.status)}" for f in added.known[:10]],
        next_step="Call dedup_features, then score_features.",
    )


def _tell_of_renaming(proposed: Proposed, added: proposing.Added, old_names: dict[str, str]) -> None:
    latest = {feature.id: feature.name for feature in added.known}
    proposed.renamed = [
        f"{key} is now called [{shorten(name, 100)}]; it was [{shorten(old_names[key], 100)}]"
        for key, name in latest.items()
        if name != old_names.get(key, name)
    ][:MOST_LISTED]
    if proposed.renamed:
        to_score = added.new or any(feature.status != "active" for feature in added.known)
        first_step = proposed.next_step if to_score else "Call fit_tree."
        proposed.next_step = f"{first_step} Rules show a new name from the next fit on."


def _add_callers(
    bank: Bank,
    statements: Sequence[str],
    expressions: Sequence[str],
    guidelines: Sequence[str],
    column: str | None,
    reason: str,
    longest_word_list: int | None = None,
) -> proposing.Added:
    if len(statements) + len(expressions) > MOST_PROPOSALS:
        raise InputError(f"Propose at most {MOST_PROPOSALS} features at a time; 10 to 30 work best.")
    proposals = [Proposal(definition=text, judged=True, column=column, reason=reason[:500]) for text in statements]
    proposals += [Proposal(definition=text, judged=False, reason=reason[:500]) for text in expressions]
    rows = WorkingRows(bank, Asker(None))
    with bank.db.writing():
        if guidelines:
            proposals += take_guidelines(bank, guidelines, rows.train.rows[0])
        return proposing.add_proposals(bank, lambda: rows.train.rows[0], proposals, "caller", None, longest_word_list)


def _need_features(bank: Bank) -> None:
    if not bank.features.having() and not bank.jobs.running():
        raise InputError(f"The bank {bank.name!r} has no features yet. Call get_examples, then propose_features.")


def _check_budget(max_minutes: float, max_tokens: int | None) -> None:
    if not 0 < max_minutes < np.inf or (max_tokens is not None and max_tokens <= 0):
        raise InputError("The minutes and the tokens of a budget must be more than 0.")


def _checked(bank: Bank, options: ModelOptions | None) -> dict[str, Any]:
    given = options.model_dump(exclude_none=True) if options else {}
    shares = [given[name] for name in ("target_recall", "flag_rate") if name in given]
    out_of_range = np.count_nonzero(shares) > 1 or not all(0 <= share < 1 for share in shares)
    if shares and (out_of_range or bank.schema.target != "binary" or bank.schema.pair):
        raise InputError(
            "Give either a target recall or a flag rate, between 0 and 1 (0 unsets it), on a bank with two classes."
        )
    if given.get("max_features", 1) < 1 or given.get("max_leaves", 2) < 2 or given.get("max_list_words", 1) < 1:
        raise InputError("A model needs room for at least 1 feature, 2 leaves and 1 word in a list.")
    return given


def _set_options(run: Run, given: dict[str, Any] | None, model: ModelChoice) -> None:
    """When the job's turn comes, so that they hold for no job ahead of it and no roll-back undoes them."""
    if given and "options_before" not in run.job.checkpoint:
        with run.bank.db.writing():
            run.job.checkpoint["options_before"] = (before := run.bank.options()).model_dump(mode="json")
            run.bank.use_options(before.changed_by(ModelOptions(**given)))
            check_room(run, model)
            run.bank.history.record("caller", "options", **given)
            run.save()
