"""Small fitting problems made of random numbers."""

import numpy as np

from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.models.problem import Limits, Problem, outcomes


def make_problem(values, target, *, kind="binary", pair=False, judged=False, **limits):
    classes = [] if kind == "numeric" else [f"c{n}" for n in range(max(2, int(target.max()) + 1))]
    schema = Schema(
        label="y", target=kind, classes=classes, columns={"a": "text", "b": "text"}, pair=("a", "b") if pair else None
    )
    features = [
        Feature(id=f"f{n}", name=f"x{n}", kind="judged" if judged else "measured", definition=f"x{n}", columns=["a"])
        for n in range(values.shape[1])
    ]
    truth = outcomes(np.asarray(target, float), schema)
    return Problem(schema, features, values.astype(float), truth, np.ones(len(target)), Limits(**limits))


def scores_of(model, problem):
    return model.apply(problem.fetch, len(problem.truth)).scores
