"""The downstream models whose cross-validated scores are the agents' feedback."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fest_engine.models.metrics import measure
from fest_engine.models.options import Downstream
from fest_engine.models.problem import outcomes
from fest_engine.proposing.tables.table import Table

FOLDS = 5
# Every node of the search fits five of these, so they are smaller than scikit-learn's defaults.
TREES, HIDDEN_UNITS, EPOCHS = 15, 32, 30
NEIGHBOURS = 5


class Feedback(NamedTuple):
    score: float
    """Accuracy, or R² for a numeric label."""
    errors: np.ndarray
    """Shape (rows, outputs): truth minus the prediction made when the row was held out."""


def feedback(table: Table, features: list[str], model: Downstream, seed: int) -> Feedback:
    numeric = table.schema.target == "numeric"
    values = _standardised(np.column_stack([table.values(feature) for feature in features]))
    target = _standardised(table.target) if numeric else table.target.astype(int)
    predicted = np.zeros(len(target))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for fitted_on, held_out in KFold(min(FOLDS, len(target)), shuffle=True, random_state=seed).split(values):
            learner = _learner(model, numeric, len(fitted_on), seed)
            predicted[held_out] = learner.fit(values[fitted_on], target[fitted_on]).predict(values[held_out])
    errors = outcomes(target, table.schema) - outcomes(predicted, table.schema)
    return Feedback(round(measure("r2" if numeric else "accuracy", target, predicted), 4), errors)


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(0)) / np.maximum(values.std(0), 1e-300)


def _learner(model: Downstream, numeric: bool, rows: int, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    match model:
        case "forest":
            return (RandomForestRegressor if numeric else RandomForestClassifier)(TREES, random_state=seed)
        case "tree":
            return (DecisionTreeRegressor if numeric else DecisionTreeClassifier)(random_state=seed)
        case "knn":
            return (KNeighborsRegressor if numeric else KNeighborsClassifier)(min(NEIGHBOURS, rows))
    return (MLPRegressor if numeric else MLPClassifier)(
        hidden_layer_sizes=HIDDEN_UNITS, learning_rate_init=0.02, max_iter=EPOCHS, random_state=seed
    )
