"""The whole loop, made of the same steps that a caller can take one by one."""

from contextlib import suppress

import numpy as np

from fest_engine.data.cells import listed
from fest_engine.errors import CapReachedError, InputError
from fest_engine.features.expressions import quote_column
from fest_engine.judging.asking import StoppedError
from fest_engine.loop.agent_search import search_with_agents
from fest_engine.loop.fitting import ModelChoice, batch_rows, fit, fit_as_published, prune, save_version
from fest_engine.loop.merging import deduplicate
from fest_engine.loop.presets import PUBLISHED_STATEMENTS
from fest_engine.loop.proposing import propose, uses_llm
from fest_engine.loop.racing import Race
from fest_engine.loop.run import DEFAULT_MINUTES, Run
from fest_engine.models.problem import is_probability
from fest_engine.models.selection import clearly_better
from fest_engine.models.version import Version

PATIENCE = 2
# Of the judging time that is left, what one round may take.
ROUND_SHARE = 0.65


def evolve(run: Run, model: ModelChoice) -> str:
    """Leave the bank with its best model so far, and say why the loop stopped."""
    if run.preset.published and not run.bank.schema.judgeable and not run.bank.schema.pair:
        return search_with_agents(run)
    reason = _rounds(run, model)
    version = run.bank.fitted()
    searched = run.job.checkpoint.get("round", 0) > 1 and not run.preset.published
    numbers = run.bank.schema.named("number")
    raw = {form.format(quote_column(name)) for name in numbers for form in ("{}", "missing({})")}
    used = [feature for feature in version.final.features.values() if feature.kind == "formula"]
    formulas = [f for f in used if f.columns[1:] or (f.columns[0] in numbers and f.definition not in raw)]
    if searched and len(numbers) > 1 and not run.bank.schema.pair and not formulas:
        reason += ", and no formula earned its place beside the raw columns"
    if run.job.checkpoint.get("could_go_deeper") and version.validation.value < run.preset.good_enough:
        reason += f"; a budget of over {DEFAULT_MINUTES:g} minutes would try more statements"
    highest, number = run.job.checkpoint.get("highest", (-np.inf, 0))
    if highest > version.validation.value and not run.preset.published:
        reason += f"; version {number} scored {highest:.3f}, but its held-out loss was not clearly lower"
    return reason


def _rounds(run: Run, model: ModelChoice) -> str:
    book = run.job.checkpoint
    try:
        while (number := book.get("round", 0)) < run.preset.most_rounds:
            if reason := book.get("stop") or _round(run, number, model):
                return reason
            # The first round judges nothing, so no later one is much quicker. The second is always worth starting.
            quickest = book.setdefault("first_round_seconds", run.elapsed)
            if run.should_stop(quickest if number and not run.preset.published else 0):
                raise StoppedError
        return f"it ran all {run.preset.most_rounds} rounds"
    except CapReachedError as error:
        if not run.bank.current():
            raise
        book["cut_short"] = True
        return f"the token cap was reached. {str(error).rstrip('.')}"
    except StoppedError:
        if run.cancelled:
            raise
        if not run.bank.current():
            raise InputError(
                "The time ran out before the first model. Run it again with more minutes; every answer is kept."
            ) from None
        book["cut_short"] = True
        if run.bank.schema.judgeable and not (run.preset.published or run.bank.fitted().final.features):
            # Words are kept back where texts are made of stock sentences, but they are quick, and better than nothing.
            with suppress(StoppedError):
                _round(run, number + 1, model, judging=False)
        return "the time budget was used up"


def unfinished(run: Run) -> str:
    """The start of a sentence on what the search had no budget for; empty if that was nothing much."""
    bank, book = run.bank, run.job.checkpoint
    (last_fit,) = bank.history.events(action="fitted", last=1)
    unfitted = [
        feature for feature in bank.features.having("active") if feature.id not in last_fit.detail["importances"]
    ]
    if waiting := len(bank.features.having("candidate")):
        return f"The search ended with {waiting} feature(s) still unscored"
    if book.get("cut_short") and unfitted:
        return f"The search ended before it had fitted {listed((feature.name for feature in unfitted), 3)}"
    if book.get("cut_short") and bank.schema.judgeable and Race(run).is_first:
        return "The search ended before it had tried a statement"
    return ""


def _round(run: Run, number: int, model: ModelChoice, *, judging: bool = True) -> str | None:
    bank, book, before = run.bank, run.job.checkpoint, run.job.cost.model_copy()
    was_active = {feature.id for feature in bank.features.having("active")}
    if run.preset.published:
        batch = batch_rows(run.rows, run.preset.batch(number))
        if len(batch) < 2:
            return "the training rows ran out"
        _propose_once(run, number, PUBLISHED_STATEMENTS)
        for feature in bank.features.having("candidate"):
            bank.features.move(feature, "active", "fest", "the published algorithm keeps every proposal")
        version: Version | None = fit_as_published(run, batch)
    else:
        version = _search(run, number, model, was_active, judging=judging and bool(number))
    with bank.db.writing():
        current, improved = bank.current(), False
        if version:
            improved, use = _compare(run, version, current)
            version = save_version(bank, version, "fest", use=use)
            current = version if use else current
        book["stale"] = 0 if improved or not number else book.get("stale", 0) + 1
        assert current
        book["highest"] = max(book.get("highest", []), [current.validation.value, current.number])
        settled = run.preset.published or (number and not _memorises(current))
        if current.validation.value >= run.preset.good_enough and settled:
            book["stop"] = f"the validation score reached {current.validation.value:.3f}"
        elif version:
            prune(bank, run.preset)
        # Given the same errors, the miner has little new to offer, unless it has yet to find anything at all.
        searching = bank.schema.judgeable and current.validation.verdict != "signal"
        patience = PATIENCE if searching or uses_llm(run) else 1
        if book["stale"] >= patience and not run.preset.published:
            book["stop"] = f"the validation score did not improve for {patience} round{'s' * (patience > 1)}"
        book["round"] = number + 1
        run.save()
        active = {feature.id for feature in bank.features.having("active")}
        spent = {
            name: round(value - (getattr(before, name) or 0), 4) for name, value in run.job.cost if value is not None
        }
        bank.history.record(
            "fest",
            "round",
            round=number + 1,
            added=sorted(active - was_active),
            removed=sorted(was_active - active),
            version=current.number,
            validation=current.validation.value,
            cost=spent,
        )
    return book.get("stop")


def _memorises(version: Version) -> bool:
    """Whether a tree picks out a band of a statement's answers, which marks a phrasing that the statement misses."""
    predictor = version.final
    return predictor.model.kind == "tree" and any(
        is_probability(predictor.features[condition.feature], predictor.data)
        and np.isfinite([condition.above, condition.at_most]).all()
        for rule in predictor.model.rules()
        for condition in rule.conditions
    )


def _search(run: Run, number: int, model: ModelChoice, was_active: set[str], *, judging: bool) -> Version | None:
    """One round of the default search; None if it found nothing new to fit."""
    race, allowance = Race(run), 0.0
    seeds = any(feature.kind == "judged" for feature in run.bank.features.having("candidate"))
    judgeable = seeds or run.bank.schema.judgeable
    # The first round is free of judging, so that there is a model however soon the time runs out.
    if judging and judgeable:
        allowance = run.allowance()
        allowance *= ROUND_SHARE if allowance > (8 if race.is_first else 5) * race.full_price() else 1
        if not (seeds or uses_llm(run) or run.budget > 60 * DEFAULT_MINUTES):
            allowance = _within_usual_depth(run, race, allowance)
    _propose_once(run, number, race.places(allowance) if allowance else 0)
    race.score(allowance, judged=judging)
    if number and {feature.id for feature in run.bank.features.having("active")} <= was_active:
        return None
    version, current = fit(run, model), run.bank.current()
    # A tree is preferred to a slightly better scorecard. But if it would lose to the scorecard in use, all that the
    # round has found would go unused.
    changes_kind = current and (current.final.model.kind, version.final.model.kind) == ("scorecard", "tree")
    return fit(run, "scorecard") if changes_kind and not _compare(run, version, current)[1] else version


def _within_usual_depth(run: Run, race: Race, allowance: float) -> float:
    # While nothing has been found, each round may try as hard as the first.
    spent = run.planned if run.bank.fitted().validation.verdict == "signal" else 0
    usual = min(allowance, max(0, race.usual_price() - spent))
    run.job.checkpoint["could_go_deeper"] = bool(race.places(allowance) and not race.places(usual))
    return usual


def _propose_once(run: Run, number: int, statements: int) -> None:
    """A round that is resumed goes on with the candidates that it has."""
    if run.job.checkpoint.get("proposed") != number:
        propose(run, number, statements)
        if statements:
            deduplicate(run)
        run.job.checkpoint["proposed"] = number
        run.save()


def _compare(run: Run, version: Version, current: Version | None) -> tuple[bool, bool]:
    """Whether the new version is better, and whether to use it.

    A later model has more to choose from, so it is used unless validation says it is worse. Always taking the best
    of many validation scores would flatter the one that is shown.
    """
    if not current or run.preset.published or _outdated(run, version, current):
        return True, True
    new, old = np.array(version.validation_losses), np.array(current.validation_losses)
    if len(version.choice_losses) == len(current.choice_losses):
        new, old = np.array(version.choice_losses), np.array(current.choice_losses)
    return bool(new.mean() < 0.99 * old.mean()), not clearly_better(old, new, 0.5, run.rows.held_out_cases(len(new)))


def _outdated(run: Run, version: Version, current: Version) -> bool:
    wanted = run.job.arguments.get("model", "auto")
    active = {feature.id for feature in run.bank.features.having("active")}
    return (
        run.bank.edits.came_after(current)
        or current.options != run.bank.options()
        or not current.choice_losses
        or not run.has_judge_of(current)
        or current.last_sample != version.last_sample
        or wanted not in ("auto", current.final.model.kind)
        or not active >= set(current.final.features)
    )
