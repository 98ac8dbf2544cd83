"""scikit-learn estimators over the engine."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, is_classifier, is_regressor
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

import fest_engine as fest
from fest_engine.api.portable import ModelFile, PortableModel
from fest_engine.api.steps import MOST_PROPOSALS
from fest_engine.data.images import IMAGE_SUFFIXES
from fest_engine.data.limits import MIN_ROWS
from fest_engine.data.schema import IMAGE, TEXT, ColumnKind
from fest_engine.data.targets import RARE_SHARE
from fest_engine.data.values import label_key
from fest_engine.features.expressions import quote_column
from fest_engine.features.sheet import Sheet
from fest_engine.loop.fitting import ModelChoice
from fest_engine.settings import temporary_home

__all__ = ["FestClassifier", "FestRegressor", "FestTransformer", "NoSignalWarning"]

KINDS: dict[str, ColumnKind] = {"i": "number", "u": "number", "f": "number", "M": "date"}


class NoSignalWarning(UserWarning):
    """On validation rows, the model was not shown to beat guessing."""


class _Fest(BaseEstimator):
    """`X` is a list of texts or image paths, a data frame, or an array whose columns are called x0, x1...

    Parameters
    ----------
    task : what the label means, in a sentence.
    model : "tree", "scorecard", or "auto" for a tree unless a scorecard is clearly better.
    statements, expressions : judged and measured features to start from.
    search : whether to look for more features. Without it, those given are scored and fitted; given none, the
        table's columns are.
    max_features, max_leaves : the size of the model.
    max_minutes, max_tokens : the budget of one fit. `max_tokens` also caps each prediction.
    random_state : seeds the split into training and validation rows, and the search.

    Attributes
    ----------
    report_ : the features, the rules and the validation score.
    model_ : the fitted model, as plain data. It holds no samples.
    """

    def __init__(
        self,
        *,
        task: str = "",
        model: ModelChoice = "auto",
        statements: Sequence[str] = (),
        expressions: Sequence[str] = (),
        search: bool = True,
        max_features: int = 12,
        max_leaves: int | None = None,
        max_minutes: float = 5,
        max_tokens: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.task = task
        self.model = model
        self.statements = statements
        self.expressions = expressions
        self.search = search
        self.max_features = max_features
        self.max_leaves = max_leaves
        self.max_minutes = max_minutes
        self.max_tokens = max_tokens
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Find features and fit a model in a temporary bank. `y` has shape (n_samples,)."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if self.model not in ("auto", "tree", "scorecard"):
            raise ValueError(f"The model is auto, tree or scorecard, not {self.model!r}.")
        if isinstance(self.statements, str) or isinstance(self.expressions, str):
            raise ValueError("Give statements and expressions as lists of strings.")
        frame = self._frame(X, reset=True)
        label = y.name if isinstance(getattr(y, "name", None), str) else "target"
        while label in frame:
            label += "_"
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, ensure_min_samples=MIN_ROWS)
        check_consistent_length(frame, y)
        seed = self.random_state
        seed = int(seed if isinstance(seed, int) else check_random_state(seed).randint(2**31))
        kinds = {name: kind for name in frame if (kind := _kind(frame[name]))}
        # The caller chose the columns and holds the test rows, so none of either is set aside.
        options = fest.DataOptions(
            label=label, task=self.task, target=self._target(y), keep=list(frame), kinds=kinds, seal=False, seed=seed
        )
        options.positive = _rare_class(y) if options.target != "numeric" else None
        frame[label] = y
        with _as_value_errors(), temporary_home():
            fest.create_bank("fit", frame, options)
            try:
                self._learn("fit", [quote_column(name) for name, kind in kinds.items() if kind == "number"], seed)
            except KeyboardInterrupt:
                # In a notebook the process lives on, and the job would go on spending.
                fest.delete_bank("fit", cancel_jobs=True)
                raise
            version, self.report_ = fest.get_model("fit"), fest.get_rules("fit")
        self.model_ = ModelFile(version=version.number, validation=version.validation, predictor=version.final)
        if version.validation.verdict != "signal":
            warnings.warn(self.report_.summary, NoSignalWarning, stacklevel=2)
        return self

    def _learn(self, bank: str, numeric_columns: list[str], seed: int) -> None:
        limits = fest.ModelOptions(max_features=self.max_features, max_leaves=self.max_leaves)
        budget: dict[str, Any] = {
            "max_minutes": float(self.max_minutes),
            "max_tokens": self.max_tokens and int(self.max_tokens),
        }
        given: dict[str, Any] = {"statements": list(self.statements), "expressions": list(self.expressions)}
        if self.search:
            fest.evolve(bank, model=self.model, seed=seed, options=limits, **budget, **given)
            return
        if not (any(given.values()) or numeric_columns):
            raise ValueError("With search=False and no numeric column, give statements or expressions.")
        if any(given.values()):
            fest.propose_features(bank, **given)
        else:
            for start in range(0, len(numeric_columns), MOST_PROPOSALS):
                fest.propose_features(bank, expressions=numeric_columns[start : start + MOST_PROPOSALS])
        fest.score_features(bank, with_columns=not any(given.values()), **budget)
        fest.fit_tree(bank, model=self.model, options=limits, allow_constant=True)

    def _target(self, y: np.ndarray) -> Literal["auto", "classes", "numeric"]:
        if not is_classifier(self):
            return "numeric" if is_regressor(self) else "auto"
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        keys = {label_key(str(name)) for name in self.classes_}
        if len(keys - {""}) < max(2, len(self.classes_)):
            raise ValueError("y needs more than one class, and classes that differ by more than case or spaces.")
        return "classes"

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, list | tuple | pd.Series | np.ndarray) and getattr(X, "ndim", 1) == 1:
            cells = [cell for cell in X if pd.isna(cell) is not True]
            if cells and all(isinstance(cell, str | PurePath) for cell in cells):
                images = all(str(cell).lower().endswith(IMAGE_SUFFIXES) for cell in cells)
                X = pd.DataFrame({IMAGE if images else TEXT: list(X)})
                if not reset and self.n_features_in_ == 1:
                    X.columns = getattr(self, "feature_names_in_", [0])
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan"))
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
        frame = X.infer_objects().set_axis(list(names), axis=1).reset_index(drop=True)
        for name in frame.select_dtypes("timedelta"):
            frame[name] = frame[name].dt.total_seconds()
        return frame

    @contextmanager
    def _reading(self, X: Any) -> Iterator[Sheet]:
        check_is_fitted(self, "model_")
        with _as_value_errors():
            yield PortableModel(self.model_, self.max_tokens).sheet(self._frame(X, reset=False))


class FestClassifier(ClassifierMixin, _Fest):
    __doc__ = f"A few plain-language features and a small tree or scorecard that tell classes apart.\n\n{_Fest.__doc__}"

    def predict(self, X: Any) -> np.ndarray:
        """Shape (n_samples,). Where a class is rare, the line is drawn for F1 rather than at the likeliest class."""
        with self._reading(X) as sheet:
            return self.classes_[self._places()[self.model_.predictor.predict(sheet).predicted]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shape (n_samples, n_classes), in the order of `classes_`."""
        with self._reading(X) as sheet:
            scores = self.model_.predictor.predict(sheet).scores
        return (np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores)[:, self._places().argsort()]

    def _places(self) -> np.ndarray:
        """Where each of the engine's classes is in `classes_`."""
        keys = [label_key(str(name)) for name in self.classes_]
        return np.array([keys.index(label_key(name)) for name in self.model_.predictor.data.classes])


class FestRegressor(RegressorMixin, _Fest):
    __doc__ = f"A few plain-language features and a small tree or scorecard that predict a number.\n\n{_Fest.__doc__}"

    def predict(self, X: Any) -> np.ndarray:
        """Shape (n_samples,)."""
        with self._reading(X) as sheet:
            return self.model_.predictor.predict(sheet).predicted


class FestTransformer(TransformerMixin, _Fest):
    __doc__ = f"The features that FEST finds for classes or a number, as inputs to another model.\n\n{_Fest.__doc__}"

    def transform(self, X: Any) -> np.ndarray:
        """Shape (n_samples, n_features_found): a probability for a judged feature, and NaN where one is unknown.

        If none was found, one column of zeros, since a pipeline's next step refuses to have none.
        """
        with self._reading(X) as sheet:
            features = list(self.model_.predictor.features.values())
            return sheet.matrix(features) if features else np.zeros((len(sheet), 1))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "model_")
        return np.array([feature.name for feature in self.model_.predictor.features.values()] or ["none"], object)


def _rare_class(y: np.ndarray) -> str | None:
    """Of two. By its name alone, a rare 0 or "no" would not be the class to look for."""
    shares = pd.Series(y).astype("str").value_counts(normalize=True)
    return str(shares.idxmin()) if len(shares) == 2 and shares.min() < RARE_SHARE else None


def _kind(column: pd.Series) -> ColumnKind | None:
    return "category" if isinstance(column.dtype, pd.CategoricalDtype) else KINDS.get(column.dtype.kind)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except fest.InputError as error:
        raise ValueError(str(error)) from error
