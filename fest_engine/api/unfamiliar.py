"""Categories in new data that the training rows do not have. No rule names them, so they would pass unnoticed."""

from collections import Counter

import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.cells import fold, listed
from fest_engine.data.schema import Schema
from fest_engine.data.values import typed_frame

MOST_TRAINING_ROWS = 5000
NOTEWORTHY_SHARE = 0.02
MOST_NOTES = 8


class Unfamiliar:
    def __init__(self, bank: Bank, needed: Schema) -> None:
        names = needed.named("category")
        self._schema = needed.model_copy(update={"columns": dict.fromkeys(names, "category")})
        train = bank.samples.drawn("train", MOST_TRAINING_ROWS if names else 0).frame
        self._known = {name: Counter(map(fold, train[name].fillna(""))) for name in names}
        self._found = {name: Counter[str]() for name in names}
        self._rows = 0

    def look_at(self, raw: pd.DataFrame) -> None:
        self._rows += len(raw)
        for name, cells in typed_frame(raw, self._schema).items() if self._known else ():
            counts = cells.value_counts().items()
            self._found[name].update({value: n for value, n in counts if value and not self._known[name][fold(value)]})

    def notes(self) -> list[str]:
        notes = []
        for name, found in self._found.items():
            # Values that were seen once show how often a column of many values brings a new one anyway.
            expected = [*self._known[name].values()].count(1) / self._known[name].total()
            if found.total() > self._rows * (NOTEWORTHY_SHARE + 2 * expected):
                notes.append(
                    f"In {found.total():,} row(s), {name!r} has a value that the model has not learned: "
                    f"{listed((value for value, _ in found.most_common()), 3)}. If it is a new name for a known "
                    "value, write it as before. If not, add labelled rows that have it and fit again."
                )
        return notes[:MOST_NOTES]
