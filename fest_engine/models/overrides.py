"""Outcomes and points that a model's owner has set, and directions that its values must keep."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from fest_engine.models.decision import Decision
from fest_engine.models.predictor import Predictor
from fest_engine.models.problem import Problem
from fest_engine.models.rule import Condition
from fest_engine.models.scorecard import Scorecard, Term
from fest_engine.models.selection import Model
from fest_engine.models.tree import Node, Tree

# A leaf that is overruled only just gives its new class, so its confidence does not claim what the data denies.
MARGIN = 0.01


class Turn(NamedTuple):
    feature: str
    cut: float
    unknown_high: bool
    high: bool


class LeafOverride(BaseModel):
    kind: Literal["tree"] = "tree"
    path: list[Turn]
    outcome: float
    """A class's position, or a number."""

    @property
    def features(self) -> list[str]:
        return [turn.feature for turn in self.path]


class BandOverride(BaseModel):
    kind: Literal["scorecard"] = "scorecard"
    term: Term
    band: int
    output: int
    points: int
    point: float
    """What a point was worth when this was set. Later cards keep the unit, so that the points keep their meaning."""

    @property
    def features(self) -> list[str]:
        return [self.term.feature]


Override = LeafOverride | BandOverride


def leaves(node: Node, path: tuple[Turn, ...] = ()) -> list[tuple[Node, list[Turn]]]:
    """Each leaf with the way to it, in the order of the tree's rules."""
    if not node.children:
        return [(node, list(path))]
    return [
        leaf
        for high, child in zip((False, True), node.children, strict=True)
        for leaf in leaves(child, (*path, Turn(node.feature, node.cut, node.unknown_high, high)))
    ]


def overridden(predictor: Predictor, overrides: Sequence[Override]) -> Predictor:
    """The predictor's model already has the overrides' splits or bands."""
    model = predictor.model.model_copy(deep=True)
    for override in overrides:
        if isinstance(model, Tree) and isinstance(override, LeafOverride):
            leaf = next(leaf for leaf, path in leaves(model.root) if path == override.path)
            numeric = predictor.data.target == "numeric"
            leaf.value = [override.outcome] if numeric else _giving(leaf.value, override.outcome, predictor.decision)
        elif isinstance(model, Scorecard) and isinstance(override, BandOverride):
            _change_unit(model, override.point)
            term = model.terms[model.features.index(override.term.feature)]
            term.points[override.band][override.output] = override.points
    return predictor.model_copy(update={"model": model})


def overridden_rules(model: Model, overrides: Sequence[Override]) -> list[bool]:
    """For each of the model's rules, whether its outcome or its points were set."""
    if isinstance(model, Tree):
        paths = [override.path for override in overrides if isinstance(override, LeafOverride)]
        return [path in paths for _, path in leaves(model.root)]
    bands = {(override.term.feature, override.band) for override in overrides if isinstance(override, BandOverride)}
    return [(term.feature, band) in bands for term in model.terms for band in range(len(term.points))]


def _giving(value: list[float], outcome: float, decision: Decision) -> list[float]:
    if len(value) == 1:
        if outcome:
            return [min(1.0, max(value[0], decision.threshold + MARGIN))]
        return [max(0.0, min(value[0], decision.threshold - MARGIN))]
    scores, weights, wanted = np.array(value), np.array(decision.class_weights or [1] * len(value)), int(outcome)
    scores[wanted] = max(scores[wanted], (1 + MARGIN) * np.delete(scores * weights, wanted).max() / weights[wanted])
    return (scores / scores.sum()).tolist()


def _change_unit(card: Scorecard, point: float) -> None:
    def converted(points: Sequence) -> list:
        return np.round(np.array(points) * card.point / point).astype(int).tolist()

    for term in card.terms:
        term.points = converted(term.points)
    card.start, card.point = converted(card.start), point


def keep_directions(problem: Problem, model: Model) -> Model:
    """Where a tree's leaves go against a fixed direction, the smaller leaves give way.

    Growing only compares the two sides of a split on average, and values that are estimated again can cross.
    """
    directions = {name: sign for name, sign in problem.limits.directions.items() if name in model.features}
    if not directions or not isinstance(model, Tree):
        return model
    tree = model.model_copy(deep=True)
    found = leaves(tree.root)
    if problem.schema.pair:
        for leaf, path in found:
            # The leaf in the middle is at even odds, where neither bound moves it.
            if sign := directions.get(path[-1].feature, 0) * (1 if path[-1].high else -1):
                leaf.value = [0.5 + sign * max(0.0, sign * (leaf.value[0] - 0.5))]
        return tree
    boxes = [{condition.feature: condition for condition in rule.conditions} for rule in tree.rules()]
    at_most = np.array([[_may_not_exceed(one, other, directions) for other in boxes] for one in boxes])
    for between in range(len(boxes)):
        at_most |= np.outer(at_most[:, between], at_most[between])
    values, settled = np.array([leaf.value[0] for leaf, _ in found]), np.zeros(len(found), bool)
    sizes = np.bincount(tree.apply(problem.fetch, len(problem.truth)).fired[:, 0], problem.weights, len(found))
    for place in np.argsort(-sizes, kind="stable"):
        least = values[settled & at_most[:, place]].max(initial=-np.inf)
        values[place] = np.clip(values[place], least, values[settled & at_most[place]].min(initial=np.inf))
        found[place][0].value, settled[place] = [float(values[place])], True
    return tree


def _may_not_exceed(one: dict[str, Condition], other: dict[str, Condition], directions: dict[str, int]) -> bool:
    """Whether moving only features with a direction, each its upward way, leads from one leaf to the other."""
    for feature in one.keys() & other.keys():
        rises, falls = one[feature].at_most <= other[feature].above, other[feature].at_most <= one[feature].above
        if (rises or falls) and directions.get(feature) != (1 if rises else -1):
            return False
    return True
