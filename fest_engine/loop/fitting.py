"""The fit step, and the pruning that follows it."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from fest_engine.bank import Bank
from fest_engine.features.feature import Feature
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.contrasts import rows_per_contrast
from fest_engine.loop.obeying import enforce_bans, refuse_shaping_edits, required_kind
from fest_engine.loop.presets import Preset
from fest_engine.loop.renewing import relearn
from fest_engine.loop.rows import WorkingRows
from fest_engine.loop.run import Run
from fest_engine.loop.suspects import suspects_warning
from fest_engine.loop.versions import build_version, held_out_predictor, validation_losses
from fest_engine.models.decision import FAR_OFF, Goal
from fest_engine.models.insisting import choose_edited_model
from fest_engine.models.predictor import Predictor
from fest_engine.models.problem import Problem
from fest_engine.models.selection import ModelKind, clearly_better
from fest_engine.models.tree_fitting import fit_plain_tree
from fest_engine.models.version import Version

ModelChoice = Literal["auto", "tree", "scorecard"]
# In nats a row. A difference smaller than this is not worth giving up a tree for, however certain.
NOTICEABLE = 0.01
# With fewer, validation alone would choose by luck, so cross-validation has a say too.
FEW_VALIDATION_ROWS = 250
STRAY_MISTAKES = 0.02


class _Choice(NamedTuple):
    losses: np.ndarray
    predictor: Predictor
    problem: Problem
    stability: dict[str, float]


def fit(run: Run, model: ModelChoice) -> Version:
    """Fit the active features on training rows. Validation rows choose between a tree and a scorecard."""
    model = required_kind(run.bank, model) or model
    relearn(run)
    enforce_bans(run)
    rows, active = run.rows, run.bank.features.having("active")
    measured, every_row = [feature for feature in active if feature.kind != "judged"], np.arange(len(rows.train))
    problems = []
    if len(measured) < len(active):
        problems.append(rows.problem(active, np.arange(rows.judged_count)))
    insisted = any(feature.pinned for feature in active if feature.kind == "judged")
    # Measured features can use every row, which may be worth more than the judged ones.
    if not problems or (measured and not insisted and len(rows.train) > 1.3 * len(problems[0].truth)):
        problems.append(rows.problem(measured, every_row))
    best = _best_model(run, model, problems)
    # Statements that the model does without are no reason to leave rows out.
    if measured and not best.predictor.judge and len(problems[-1].truth) < len(every_row):
        best = _best_model(run, model, [rows.problem(measured, every_row)])
    version = build_version(run.bank, rows, best.predictor, best.problem)
    version.suspects = suspects_warning(run)
    return version.model_copy(update={"stability": best.stability, "choice_losses": best.losses.round(4).tolist()})


def _best_model(run: Run, model: ModelChoice, problems: list[Problem]) -> _Choice:
    rows = run.rows
    best: _Choice | None = None
    kinds: list[ModelKind] = ["tree", "scorecard"] if model == "auto" else [model]
    for kind in kinds:
        # A scorecard could only be surer than a tree that makes no mistake, and that is no reason to prefer it.
        if best and _is_flawless(rows, best):
            break
        for problem in problems:
            run.report(f"Fitting a {kind}")
            fitted, stability, cross_validated = choose_edited_model(
                problem, kind, run.seed, run.bank.edits.overrides()
            )
            predictor = held_out_predictor(run.bank, problem, fitted, _judge(run, problem, fitted.features))
            losses = validation_losses(rows, predictor)
            if len(losses) < FEW_VALIDATION_ROWS and len(problems) == 1:
                # Mined features have seen every fold's labels, so they pay back what that flatters them.
                flattery = problem.costs[[problem.position[feature] for feature in fitted.features]].sum()
                # For a number, a nat is worth twice the variance that is left.
                flattery *= 2 * losses.mean() if problem.numeric else 1
                losses = np.concatenate([losses, cross_validated + flattery / max(1, len(cross_validated))])
            choice = _Choice(losses, predictor, problem, stability)
            if best is None or _replaces(rows, choice, best, run.bank.options().goal):
                best = choice
    assert best
    return best


def _replaces(rows: WorkingRows, choice: _Choice, best: _Choice, goal: Goal) -> bool:
    is_better = choice.losses.mean() < best.losses.mean()
    if choice.predictor.model.kind == best.predictor.model.kind:
        return is_better
    if (goal.recall or goal.flag_rate) and _shows_signal(rows, choice.predictor):
        # A tree can only draw its line between whole leaves.
        flagged, by_tree = (one.predictor.predict(rows.validation).predicted.mean() for one in (choice, best))
        if goal.excess(by_tree) > FAR_OFF * goal.excess(flagged):
            return True
    cases = rows.held_out_cases(len(choice.losses))
    if clearly_better(choice.losses + NOTICEABLE * best.losses.mean() ** 0.5, best.losses, 1, cases):
        return True
    # However small the gap, a tree that shows no signal is not worth keeping over a scorecard that shows one.
    return is_better and not _shows_signal(rows, best.predictor) and _shows_signal(rows, choice.predictor)


def _shows_signal(rows: WorkingRows, predictor: Predictor) -> bool:
    predictions = predictor.predict(rows.validation)
    return predictor.score(rows.validation_target, predictions, rows.validation.cases).verdict == "signal"


def _is_flawless(rows: WorkingRows, choice: _Choice) -> bool:
    """A few dozen validation rows can all be right by luck, so the training rows have to bear it out."""
    predictor, problem = choice.predictor, choice.problem
    if (predictor.predict(rows.validation).predicted != rows.validation_target).any():
        return False
    trained = predictor.decide(predictor.model.apply(problem.fetch, len(problem.truth)).scores)
    return bool((trained != rows.target[: len(trained)]).mean() <= STRAY_MISTAKES)


def fit_as_published(run: Run, batch: np.ndarray) -> Version:
    """Every feature is judged on the batch and on all validation rows, and a default tree sees yes or no."""
    refuse_shaping_edits(run.bank)
    enforce_bans(run)
    rows, active = run.rows, run.bank.features.having("active")
    problem = rows.problem(active, batch, weighted=False)
    rows.validation.matrix(active)
    sides = problem
    if rows.schema.pair:
        sides = replace(
            problem.mirrored(),
            schema=rows.schema.model_copy(update={"pair": None}),
            values=np.vstack([rows.train.matrix(active, batch, side) for side in (0, 1)]),
        )
    judged = np.array([feature.kind == "judged" for feature in active], bool)
    sides = replace(sides, values=np.where(judged & np.isfinite(sides.values), sides.values > 0.5, sides.values))
    tree = fit_plain_tree(sides)
    predictor = held_out_predictor(run.bank, problem, tree, _judge(run, problem, tree.features))
    predictor.per_side = bool(rows.schema.pair)
    return build_version(run.bank, rows, predictor, sides, batch)


def _judge(run: Run, problem: Problem, used: list[str]) -> JudgeChoice | None:
    if any(problem.features[problem.position[feature]].kind == "judged" for feature in used):
        identity = run.judge.identity
        return run.job.judge.model_copy(update={"identity": identity})
    return None


def save_version(bank: Bank, version: Version, actor: str, *, use: bool = True, by_edit: bool = False) -> Version:
    with bank.db.writing():
        version = bank.add_version(version)
        if use:
            bank.use_version(version.number)
        importances = {feature.id: 0.0 for feature in bank.features.having("active")} | version.importances
        bank.history.record(
            actor,
            "fitted",
            version=version.number,
            model=version.final.model.kind,
            validation=version.validation.model_dump(),
            importances=importances,
            in_use=use,
            by_edit=by_edit,
        )
    return version


def prune(bank: Bank, preset: Preset) -> list[Feature]:
    """Drop the features whose mean importance over the last few fits is low."""
    # An edit brings no new evidence against a feature, and a later ban may need it as a stand-in.
    fits = [fit for fit in bank.history.events(action="fitted") if not fit.detail.get("by_edit")]
    fits = fits[-preset.importance_rounds :]
    in_use = () if preset.published else bank.fitted().final.features
    dropped = []
    with bank.db.writing():
        for feature in bank.features.having("active"):
            # One that was dropped and came back starts afresh.
            since = max((event.id for event in bank.history.events(action="kept", feature=feature.id)), default=0)
            record = [fit.detail["importances"].get(feature.id, 0) for fit in fits if fit.id > since]
            weak = len(record) == preset.importance_rounds and np.mean(record) < preset.least_importance
            if weak and not feature.pinned and feature.id not in in_use:
                reason = f"its mean importance over {len(record)} fits was {np.mean(record):.3f}"
                bank.features.move(feature, "dropped", "fest", reason)
                dropped.append(feature)
    return dropped


def batch_rows(rows: WorkingRows, batch: range) -> np.ndarray:
    """The training rows in these contrasting pairs."""
    each = rows_per_contrast(rows)
    return np.arange(len(rows.train))[each * batch.start : each * batch.stop]
