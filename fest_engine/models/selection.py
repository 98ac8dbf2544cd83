"""Choosing a model's size by cross-validation on the training rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedKFold

from fest_engine.models.dependence import case_weights, rows_per_observation
from fest_engine.models.problem import MANY_ROWS, Problem
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.scorecard_fitting import fit_scorecards, fit_weak_cue_scorecards
from fest_engine.models.tree import Tree
from fest_engine.models.tree_fitting import fit_pair_trees, fit_trees

Model = Tree | Scorecard
ModelKind = Literal["tree", "scorecard"]
Fit = Callable[[Problem, Sequence[float]], Sequence[Model]]

FOLDS = 4
REPEATED_UNDER_ROWS = 250
PENALTIES = {"tree": (16.0, 8.0, 5.0, 3.0), "scorecard": (8.0, 4.0, 2.0, 0.7)}
# Without the lightest, many cues that nearly decide the label would lose to a few for want of confidence alone.
WEAK_CUE_RIDGES = (40.0, 15.0, 3.0, 0.5)
# With more rows than this, one fold is enough, and no cue is too weak to measure.
FEW_ROWS = 2500
# With many rows, a penalty that luck seldom reaches costs next to nothing, so no others are tried.
BEYOND_LUCK = {"tree": 10.0, "scorecard": 4.5}
# With more rows than this everything is significant, and only what matters should stay.
ROWS_PER_PENALTY = 4000
# A larger model has to be better by more than a rounding error's worth for each feature of each fold. Where a
# scorecard is seldom wrong, a fixed price would outweigh all that further cues can save, so it is capped.
NATS_PER_USE, SHARE_PER_USE = 0.05, 0.0005


class Chosen(NamedTuple):
    model: Model
    stability: dict[str, float]
    """The share of folds whose model also uses each feature. Empty unless there were several folds."""
    losses: np.ndarray
    """Each training row's loss in nats when it was held out. Empty if there were no folds."""


def choose_model(problem: Problem, kind: ModelKind, seed: int) -> Chosen:
    if problem.cases is not None:
        weights = problem.weights * case_weights(problem.truth, problem.cases)
        problem = replace(problem, weights=weights / weights.mean())
    count, ways = len(problem.truth), _ways_to_fit(problem, kind)
    options = [(fit, setting) for fit, settings in ways for setting in settings]
    if count > MANY_ROWS and problem.cases is None:
        fit, lightest = options[-1]
        return Chosen(fit(problem, [max(lightest, BEYOND_LUCK[kind])])[0], {}, np.zeros(0))
    folds = _folds(problem, seed)
    losses, uses = np.zeros((len(options), count)), [Counter[str]() for _ in options]
    for fitted_on, held_out in folds:
        seen, unseen = problem.take(fitted_on), problem.take(held_out)
        for place, model in enumerate(model for fit, settings in ways for model in fit(seen, settings)):
            losses[place, held_out] += problem.nats(held_out, model.apply(unseen.fetch, len(held_out)).scores)
            uses[place].update(model.features)
    price = min(NATS_PER_USE, SHARE_PER_USE * losses.sum(1).min()) if kind == "scorecard" else NATS_PER_USE
    totals = losses.sum(1) + price * np.array([used.total() for used in uses])
    best = int(totals.argmin())
    spread = [place for place, (fit, _) in enumerate(options) if fit is fit_weak_cue_scorecards]
    # Word lists have seen every fold's labels, which flatters a card that leans on few of them.
    mined = any(used.kind == "measured" and used.fitted_choices for used in problem.features if used.id in uses[best])
    if spread and mined and problem.schema.target == "binary":
        rival = min(spread, key=totals.__getitem__)
        best = best if clearly_better(losses[best], losses[rival], 1, problem.cases) else rival
    fit, setting = options[best]
    (model,) = fit(problem, [setting])
    stability = {feature: uses[best][feature] / len(folds) for feature in model.features if len(folds) > 1}
    return Chosen(model, stability, losses[best] / max(1, len(folds) / FOLDS))


def _folds(problem: Problem, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """A case's rows stay together, or a model would be rewarded for knowing it again."""
    count = len(problem.truth)
    cases = np.arange(count) if problem.cases is None or len(np.unique(problem.cases)) < FOLDS else problem.cases
    names = np.unique(cases)
    repeats = 3 if count < REPEATED_UNDER_ROWS else 1
    splits = RepeatedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed).split(names)
    held_out = [np.isin(cases, names[some]) for _, some in splits][: 1 if count > FEW_ROWS else None]
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]


def _ways_to_fit(problem: Problem, kind: ModelKind) -> list[tuple[Fit, Sequence[float]]]:
    count = len(problem.truth)
    penalties = [penalty * max(1, count / ROWS_PER_PENALTY) for penalty in PENALTIES[kind]]
    if problem.cases is not None:
        # Luck gains as many times more as a case has rows.
        size = count / len(np.unique(problem.cases))
        penalties = sorted({*penalties, *(size * penalty for penalty in PENALTIES[kind])}, reverse=True)
    if kind == "tree":
        return [(fit_pair_trees if problem.schema.pair else fit_trees, penalties)]
    if count > FEW_ROWS:
        return [(fit_scorecards, penalties)]
    return [(fit_scorecards, penalties), (fit_weak_cue_scorecards, WEAK_CUE_RIDGES)]


def clearly_better(losses: np.ndarray, than: np.ndarray, standard_errors: float, cases: np.ndarray | None) -> bool:
    """Whether one model's losses are lower than another's on the same rows by more than chance would give."""
    saved = than - losses
    return bool(
        saved.mean() > standard_errors * saved.std() / np.sqrt(len(saved) / rows_per_observation(saved, cases)) + 1e-9
    )
