"""The training and validation rows that the steps work on. Test rows are not reachable from here."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from fest_engine.bank import Bank
from fest_engine.bank.samples import Draw
from fest_engine.data.schema import Schema
from fest_engine.data.strays import pulled_in
from fest_engine.features.feature import Feature
from fest_engine.features.sheet import Sheet
from fest_engine.features.statements import items, whole_sample
from fest_engine.features.stored_sheet import StoredSheet
from fest_engine.judging.asking import Asker
from fest_engine.judging.base import Item
from fest_engine.models.dependence import among
from fest_engine.models.predictor import Predictor
from fest_engine.models.problem import Problem, outcomes

MOST_TRAINING_ROWS = 20_000
MOST_VALIDATION_ROWS = {"judgeable": 600, "table": 5000}
# Enough to weigh a dozen features. Past that, answers are better spent on trying more statements.
JUDGED_ROWS = 700
JUDGED_ROWS_PER_CLASS = 40
MOST_JUDGED_ROWS = 2000


class WorkingRows:
    def __init__(self, bank: Bank, asker: Asker, most: int = MOST_TRAINING_ROWS) -> None:
        self._bank, self._asker, self._most = bank, asker, most
        self.schema = bank.schema

    @property
    def open_schema(self) -> Schema:
        """Without the banned columns, which no proposer may see."""
        return self._bank.edits.bans().hidden_from(self.schema)

    @cached_property
    def _training(self) -> Draw:
        return self._bank.samples.draw_balanced(self._most)

    @cached_property
    def _validation(self) -> Draw:
        return self._bank.samples.draw(
            "validation", MOST_VALIDATION_ROWS["judgeable" if self.schema.judgeable else "table"]
        )

    @cached_property
    def train(self) -> StoredSheet:
        return StoredSheet(self._bank, self._training.numbers, self._asker, corrected=True)

    @cached_property
    def validation(self) -> StoredSheet:
        return StoredSheet(self._bank, self._validation.numbers, self._asker)

    @property
    def labels(self) -> np.ndarray:
        return self._training.target

    @cached_property
    def target(self) -> np.ndarray:
        """The labels as they are learned from."""
        return pulled_in(self.labels) if self.schema.target == "numeric" else self.labels

    @property
    def validation_target(self) -> np.ndarray:
        return self._validation.target

    @cached_property
    def _class_shares(self) -> np.ndarray:
        counts = self._bank.samples.class_counts("train")
        return counts / counts.sum()

    def weights(self, rows: np.ndarray) -> np.ndarray:
        if self.schema.target == "numeric":
            return np.ones(len(rows))
        classes = self.target[rows].astype(int)
        weights = self._class_shares[classes] / np.bincount(classes)[classes]
        return weights / weights.mean()

    def problem(self, features: Sequence[Feature], rows: np.ndarray, *, weighted: bool = True) -> Problem:
        weights = self.weights(rows) if weighted else np.ones(len(rows))
        limits = self._bank.limits()
        truth = outcomes(self.target[rows], self.schema)
        values = self.train.matrix(features, rows)
        return Problem(self.schema, list(features), values, truth, weights, limits, self.cases(rows))

    def cases(self, rows: np.ndarray) -> np.ndarray | None:
        # Reading the groups of every training row takes a while, and the validation rows show whether any repeat.
        return None if self.validation.cases is None else among(self.train.cases, rows)

    def held_out_cases(self, count: int) -> np.ndarray | None:
        """For so many held-out losses: those of the validation rows, and then of the first training rows."""
        if (checked := self.validation.cases) is None:
            return None
        rows = np.arange(count - len(checked))
        trained = self.cases(rows)
        return np.concatenate([checked, checked.max() + 1 + (rows if trained is None else trained)])

    def scores(self, predictor: Predictor | None, count: int) -> np.ndarray:
        """What a model, or else the mean, predicts for the first training rows."""
        if not predictor or predictor.per_side:
            return np.tile(outcomes(self.target[:count], self.schema).mean(0), (count, 1))
        features = predictor.features
        return predictor.model.apply(lambda name, rows: self.train.matrix([features[name]], rows)[:, 0], count).scores

    def items(self, sheet: Sheet, count: int) -> list[Item]:
        """What a statement about the whole sample reads on the first rows."""
        views = sheet.views_of(np.arange(len(sheet))[:count])
        return [item for view in views for item in items(self.schema, view, whole_sample(self.schema))]

    @property
    def judged_count(self) -> int:
        """How many of the training rows judged features are fitted on."""
        wanted = max(JUDGED_ROWS, JUDGED_ROWS_PER_CLASS * len(self.schema.classes))
        return min(wanted, MOST_JUDGED_ROWS, len(self.train))

    def count_for(self, features: Iterable[Feature]) -> int:
        """How many of the training rows these features have values on."""
        return self.judged_count if any(feature.kind == "judged" for feature in features) else len(self.train)
