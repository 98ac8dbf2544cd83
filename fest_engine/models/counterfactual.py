"""The smallest change of features that gives another outcome."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.problem import FAINT, is_probability
from fest_engine.models.rule import Condition
from fest_engine.models.scorecard import Scorecard

if TYPE_CHECKING:
    from fest_engine.features.sheet import Sheet

OWN_POINTS = 5


class Change(NamedTuple):
    conditions: list[Condition]
    predicted: float
    cells: dict[str, object] | None = None
    """For a table: new values that meet the conditions."""


def is_reached(predictor: Predictor, scores: np.ndarray, now: float, wanted: float | None) -> np.ndarray:
    """`wanted` is a class's position or a number to reach; by default any other outcome, or a higher number."""
    predicted = predictor.decide(scores)
    if predictor.data.target == "numeric":
        return predicted > now if wanted is None else (predicted - wanted) * (wanted - now) >= 0
    tied = (scores[:, 0] == 0.5) & bool(predictor.data.pair)
    return (predicted != now if wanted is None else predicted == wanted) & ~tied


def smallest_change(
    predictor: Predictor, sheet: Sheet, found: Predictions, wanted: float | None = None
) -> Change | None:
    """For the sheet's one row, as if each feature could move alone."""
    if predictor.per_side:
        return None

    def reached(scores: np.ndarray) -> bool:
        return bool(is_reached(predictor, scores[None], found.predicted[0], wanted)[0])

    if isinstance(predictor.model, Scorecard):
        return _fewest_bands(predictor, predictor.model, found, wanted, reached)
    features = list(predictor.features.values())
    values = dict(zip(predictor.features, sheet.matrix(features)[0], strict=True))
    changes = [
        Change(
            [need for need in rule.conditions if not need.above < values[need.feature] <= need.at_most],
            predictor.decide(np.array([rule.value]))[0],
        )
        for rule in predictor.model.rules()
        if reached(np.array(rule.value))
    ]
    return _easiest(predictor, changes)


def _easiest(predictor: Predictor, changes: list[Change]) -> Change | None:
    def effort(change: Change) -> tuple[int, int]:
        return len(change.conditions), sum(_is_faint(predictor, need) for need in change.conditions)

    return min(changes, key=effort, default=None)


def _is_faint(predictor: Predictor, need: Condition) -> bool:
    """No writer can aim at one of the judge's noes and miss the others."""
    return is_probability(predictor.features[need.feature], predictor.data) and need.at_most < FAINT


def _fewest_bands(
    predictor: Predictor,
    card: Scorecard,
    found: Predictions,
    wanted: float | None,
    reached: Callable[[np.ndarray], bool],
) -> Change | None:
    rules = card.rules()
    held = {rules[place].conditions[0].feature: np.array(rules[place].value) for place in found.fired[0]}
    total, outputs = np.array(card.start) + sum(held.values()), len(card.start)
    moves = [(rule.conditions[0], np.array(rule.value) - held[rule.conditions[0].feature]) for rule in rules]
    now = int(found.predicted[0]) if outputs > 1 else 0
    rivals = sorted({*range(outputs)} - {now}, key=lambda rival: rival != wanted)
    # First by moves that speak for the new class, since one that only speaks against the old is often beside the point.
    directions = [own * np.eye(outputs)[rival] - np.eye(outputs)[now] for own in (OWN_POINTS, 1) for rival in rivals]
    changes = []
    for direction in directions or [np.ones(1), -np.ones(1)]:
        moved, taken, rival = total, dict[str, Condition](), direction.argmax()
        useful = sorted((move for move in moves if move[1] @ direction > 0), key=lambda move: -move[1] @ direction)
        while useful := [move for move in useful if move[0].feature not in taken]:
            # The gentlest move that is enough, or else the largest.
            enough = [move for move in useful if reached(card.scores((moved + move[1])[None])[0])]
            # Rather one that can be aimed at, and that favours no third class more.
            enough.sort(key=lambda move: (not _is_faint(predictor, move[0]), move[1][rival] - move[1].max()))
            condition, points = enough[-1] if enough else useful[0]
            moved, taken[condition.feature] = moved + points, condition
            if enough:
                changes.append(Change(list(taken.values()), predictor.decide(card.scores(moved[None]))[0]))
                break
    return _easiest(predictor, changes)
