"""A closer look at held-out rows: each class and each feature."""

import numpy as np
from pydantic import BaseModel
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.models.cuts import standardised
from fest_engine.models.dependence import rows_per_observation
from fest_engine.models.problem import Problem, outcomes
from fest_engine.shortening import shorten

# Of a statement's lead, which runs from -1 to 1: about the difference between 50% and 70% likely.
NOTICEABLE_LEAD = 0.05
FEWEST_OBSERVATIONS = 3


class ClassResult(BaseModel):
    label: str
    rows: int
    precision: float
    recall: float
    f1: float


class Association(BaseModel):
    id: str
    name: str
    rows: int
    coverage: float
    """The share of rows where it is over 50% likely, or not zero; of pairs, those whose two sides differ in it."""
    unknown: int
    strength: float
    """A correlation: an association, not a cause."""
    correlation_with: str


class Effect(Association):
    p_value: float
    """Corrected for the number of features and classes (Holm)."""


def association(problem: Problem, place: int) -> Association:
    feature, values, schema = problem.features[place], problem.values[:, place], problem.schema
    centred = problem.truth - problem.mean
    strengths = (problem.weights * standardised(problem, place)) @ centred
    strengths /= np.maximum(np.sqrt(problem.weights.sum() * problem.weights @ centred**2), 1e-9)
    best = int(np.abs(strengths).argmax())
    rising = "winning" if schema.pair else f"higher {schema.label}" if problem.numeric else schema.classes[-1]
    present = 0 if feature.kind != "judged" else NOTICEABLE_LEAD if schema.pair else 0.5
    return Association(
        id=feature.id,
        name=shorten(feature.name, 130),
        rows=len(values),
        coverage=round(float((np.abs(values) > present).mean()), 3),
        unknown=int(np.isnan(values).sum()),
        strength=round(float(strengths[best]), 3),
        correlation_with=schema.classes[best] if len(strengths) > 1 else rising,
    )


def effects(
    schema: Schema, features: list[Feature], values: np.ndarray, target: np.ndarray, cases: np.ndarray | None = None
) -> list[Effect]:
    """The strongest first."""
    problem = Problem(schema, features, values, outcomes(target, schema), np.ones(len(target)), cases=cases)
    found = [association(problem, place) for place in range(len(features))]
    alone = np.array([_chance(problem, place, entry) for place, entry in enumerate(found)])
    order, corrected = np.argsort(alone, kind="stable"), np.empty(len(found))
    corrected[order] = np.maximum.accumulate(alone[order] * problem.truth.shape[1] * np.arange(len(found), 0, -1))
    tested = [
        Effect(**dict(entry), p_value=float(f"{min(1, p):.2g}")) for entry, p in zip(found, corrected, strict=True)
    ]
    return sorted(tested, key=lambda effect: -abs(effect.strength))


def _chance(problem: Problem, place: int, found: Association) -> float:
    """Of a correlation so strong, if there were no association."""
    output = problem.schema.classes.index(found.correlation_with) if problem.truth.shape[1] > 1 else 0
    column, outcome = standardised(problem, place), problem.truth[:, output] - problem.mean[output]
    count, strength = len(column) / rows_per_observation(column * outcome, problem.cases), abs(found.strength)
    if count < FEWEST_OBSERVATIONS or not strength:
        return 1.0
    plain = stats.t.sf(strength * np.sqrt((count - 2) / max(1 - strength**2, 1e-12)), count - 2)
    # A rare flag meets a rare class by luck far more often than the t-test allows, which their skews make up for.
    skew = np.sign(found.strength) * (column**3).mean() * (outcome**3).mean() / (outcome**2).mean() ** 1.5
    return 2 * max(plain, stats.pearson3.sf(strength * np.sqrt(count - 1), skew * np.sqrt(count - 1) / (count - 2)))


def class_results(schema: Schema, target: np.ndarray, predicted: np.ndarray) -> list[ClassResult]:
    table = precision_recall_fscore_support(target, predicted, labels=range(len(schema.classes)), zero_division=0)
    return [
        ClassResult(label=label, rows=rows, precision=round(precision, 3), recall=round(recall, 3), f1=round(f1, 3))
        for label, precision, recall, f1, rows in zip(schema.classes, *table, strict=True)
    ]
