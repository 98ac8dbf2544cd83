"""A scorecard: each feature gives whole points, and the total decides."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, softmax

from fest_engine.models.cuts import band_of
from fest_engine.models.linear import RIDGE, fit_linear
from fest_engine.models.problem import Problem
from fest_engine.models.rule import Applied, Condition, Fetch, Rule

MOST_POINTS = 20


class Term(BaseModel):
    """One feature, cut into bands."""

    feature: str
    cuts: list[float]
    unknown_band: int
    shapes: list[list[float]]
    """The patterns over the bands whose weights are fitted: a steady rise, or a step."""
    points: list[list[int]] = []
    """For each band, for each output."""

    def bands(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.unknown_band, band_of(self.cuts, values))

    def simplified(self) -> Term:
        """Neighbouring bands that give the same points become one."""
        differs = np.diff(self.points, axis=0).any(1)
        if not differs.any():
            return self
        band = np.append(0, differs.cumsum())
        return Term(
            feature=self.feature,
            cuts=np.array(self.cuts)[differs].tolist(),
            unknown_band=band[self.unknown_band],
            shapes=[(np.bincount(band, shape) / np.bincount(band)).tolist() for shape in self.shapes],
            points=np.array(self.points)[np.append(True, differs)].tolist(),
        )


class Scorecard(BaseModel):
    kind: Literal["scorecard"] = "scorecard"
    terms: list[Term]
    numeric: bool
    ridge: float = RIDGE
    start: list[int] = []
    point: float = 1
    """What a point is worth: in log-odds, or in the target's unit."""
    never_negative: bool = False
    """No label was, as with counts and prices, so a total under 0 counts as 0."""
    never_over_one: bool = False
    """Nor was any over 1, as with shares and probabilities."""

    @property
    def features(self) -> list[str]:
        return [term.feature for term in self.terms]

    @property
    def stops_at_zero(self) -> bool:
        """Whether any total is raised to 0."""
        return self.never_negative and self.start[0] + sum(min(term.points)[0] for term in self.terms) < 0

    @property
    def stops_at_one(self) -> bool:
        """Whether any prediction is lowered to 1."""
        return self.never_over_one and (self.start[0] + sum(max(t.points)[0] for t in self.terms)) * self.point > 1

    def apply(self, fetch: Fetch, count: int) -> Applied:
        totals = np.tile(np.array(self.start), (count, 1))
        fired = np.empty((count, len(self.terms)), int, order="F")
        first_rule = 0
        for place, term in enumerate(self.terms):
            bands = term.bands(fetch(term.feature, np.arange(count)))
            totals += np.take(term.points, bands, axis=0)
            fired[:, place] = first_rule + bands
            first_rule += len(term.points)
        return Applied(self.scores(totals), fired)

    def scores(self, totals: np.ndarray) -> np.ndarray:
        scores = to_scores((np.maximum(totals, 0) if self.never_negative else totals) * self.point, self.numeric)
        return np.minimum(scores, 1) if self.never_over_one else scores

    def rules(self) -> list[Rule]:
        return [
            Rule((Condition(term.feature, above, at_most),), list(points))
            for term in self.terms
            for above, at_most, points in zip([-np.inf, *term.cuts], [*term.cuts, np.inf], term.points, strict=True)
        ]

    def unknown_range(self, feature: str) -> Condition:
        """The band that an unknown value gets."""
        term = self.terms[self.features.index(feature)]
        return Condition(feature, *[-np.inf, *term.cuts, np.inf][term.unknown_band :][:2])

    def refit(self, problem: Problem) -> Scorecard:
        """The same bands, with points estimated from these rows."""
        card, rows = self.model_copy(deep=True), np.arange(len(problem.truth))
        bands = [term.bands(problem.fetch(term.feature, rows)) for term in card.terms]
        shapes = [np.array(term.shapes).T for term in card.terms]
        columns = [shape.T.take(band, axis=1) for shape, band in zip(shapes, bands, strict=True)]
        weights, intercept = fit_linear(problem, np.vstack([np.empty((0, len(rows))), *columns]), card.ridge)
        effects = []
        for term, shape in zip(card.terms, shapes, strict=True):
            own, weights = np.split(weights, [shape.shape[1]])
            effect = shape @ own
            if direction := problem.limits.directions.get(term.feature):
                rises = np.maximum(direction * np.diff(effect, axis=0, prepend=effect[:1]), 0)
                effect = direction * rises.cumsum(0)
            # Zero goes to the lowest band (a tie, for a pair) and to the middling class, which leaves few numbers.
            zero = effect[term.unknown_band if problem.schema.pair else 0]
            intercept = intercept + (0 if problem.schema.pair or direction else zero)
            effect = effect - zero
            effects.append(effect - np.median(effect, axis=1, keepdims=True) if effect.shape[1] > 1 else effect)
        largest = max((np.abs(effect).max() for effect in effects), default=0) or problem.variance**0.5 / 5
        card.point = float(f"{largest / MOST_POINTS:.1g}")
        for term, effect in zip(card.terms, effects, strict=True):
            term.points = np.round(effect / card.point).astype(int).tolist()
        if not problem.schema.pair and problem.limits.directions:
            # Flattening a feature's bands has moved the totals' level, so the start is fitted to them again.
            totals = sum((effect[band] for effect, band in zip(effects, bands, strict=True)), np.zeros((len(rows), 1)))
            slope, intercept = fit_linear(problem, totals.T)
            intercept = intercept + (slope[0] - 1) * totals.mean()
        card.start = np.round(intercept / card.point).astype(int).tolist()
        card.never_negative = card.numeric and bool(problem.truth.min() >= 0)
        card.never_over_one = card.never_negative and bool(problem.truth.max() <= 1)
        return card

    def gains(self, problem: Problem) -> dict[str, float]:
        """How far each feature moves the total, on average."""
        rows = np.arange(len(problem.truth))
        return {
            term.feature: float(np.array(term.points)[term.bands(problem.fetch(term.feature, rows))].std(0).sum())
            for term in self.terms
        }


def to_scores(totals: np.ndarray, numeric: bool) -> np.ndarray:
    if numeric:
        return np.round(totals, 10)
    return softmax(totals, axis=1) if totals.shape[1] > 1 else expit(totals)
