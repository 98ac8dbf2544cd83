"""A sheet of a bank's own rows, which reads them only for what has not been measured before."""

from functools import cached_property

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.bank.measurements import Measured
from fest_engine.bank.samples import sample_id
from fest_engine.data.cases import cases_of
from fest_engine.features.feature import Feature
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker


class StoredSheet(Sheet):
    def __init__(self, bank: Bank, numbers: np.ndarray, asker: Asker, *, corrected: bool = False) -> None:
        unread = pd.DataFrame(index=pd.RangeIndex(len(numbers)))
        super().__init__(bank.schema, unread, asker, of_bank=False, corrected=corrected)
        self._bank, self.numbers, self._numbers = bank, numbers, numbers.tolist()
        self._parts: dict[bytes, Sheet] = {}

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index([sample_id(number) for number in self.numbers.tolist()], dtype=object)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self._bank.samples.numbered(self.numbers.tolist()).frame

    @cached_property
    def cases(self) -> np.ndarray | None:
        grouped = self.schema.group or self.schema.id_column
        groups = self._bank.samples.groups(self.numbers.tolist()) if grouped else np.full(len(self), "", object)
        # A pair's mirror image is a new row to add_data, so it may have come since the bank was made.
        return cases_of(groups, self.frame if self.schema.has_copies or self.schema.pair else None, self.schema)

    def views_of(self, rows: np.ndarray) -> list[pd.DataFrame]:
        if "frame" in vars(self) or len(rows) == len(self):
            return super().views_of(rows)
        return self._part(self.numbers[rows]).views

    def _measure(self, feature: Feature) -> np.ndarray:
        # An image's file can change behind the bank's back.
        if not len(self) or any(self._readable[column] == "image" for column in feature.columns):
            return super()._measure(feature)
        store = self._bank.measurements
        if not (stored := store.find(feature)):
            values = super()._measure(feature)
            store.note(feature, Measured(self.numbers, values))
            return values
        place_of = np.zeros(max(stored.samples[-1], self.numbers.max()) + 1, int)
        place_of[stored.samples] = np.arange(len(stored.samples))
        places = place_of[self.numbers]
        values, missing = stored.values[:, places], stored.samples[places] != self.numbers
        if missing.any():
            values[:, missing] = self._part(self.numbers[missing])._measure(feature)
            store.note(feature, Measured(self.numbers[missing], values[:, missing]))
        return values

    def _part(self, numbers: np.ndarray) -> Sheet:
        """Features mostly lack the same rows, such as those just added, and so share the reading of them."""
        if (key := numbers.tobytes()) not in self._parts:
            frame = self._bank.samples.numbered(numbers.tolist()).frame
            self._parts[key] = Sheet(self.schema, frame, self.asker, of_bank=True)
        return self._parts[key]
