"""Values in new data that are unlike those of the training rows. The rules would take them without a word."""

from collections import Counter

import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.cells import fold, listed
from fest_engine.data.schema import Schema
from fest_engine.data.values import typed_frame

MOST_TRAINING_ROWS = 5000
NOTEWORTHY_SHARE = 0.02
SHARE_OUTSIDE = 0.3
MOST_NOTES = 8


class Unfamiliar:
    def __init__(self, bank: Bank, needed: Schema) -> None:
        names = needed.named("category")
        columns = {name: kind for name, kind in needed.columns.items() if kind in ("category", "number")}
        self._schema = needed.model_copy(update={"columns": columns})
        train = bank.samples.drawn("train", MOST_TRAINING_ROWS if columns else 0).frame
        self._ranges = {name: (train[name].min(), train[name].max()) for name in needed.named("number")}
        self._outside = Counter[str]()
        self._known = {name: Counter(map(fold, train[name].fillna(""))) for name in names}
        self._found = {name: Counter[str]() for name in names}
        self._rows = 0

    def look_at(self, raw: pd.DataFrame) -> None:
        self._rows += len(raw)
        for name, cells in typed_frame(raw, self._schema).items() if self._schema.columns else ():
            if name in self._ranges:
                low, high = self._ranges[name]
                self._outside[name] += int(((cells < low) | (cells > high)).sum())
                continue
            counts = cells.value_counts().items()
            self._found[name].update({value: n for value, n in counts if value and not self._known[name][fold(value)]})

    def notes(self) -> list[str]:
        notes = [
            f"In {self._outside[name]:,} row(s), {name!r} is outside what the model has learned from, {low:.6g} to "
            f"{high:.6g}. Check its unit and its decimal mark. If those are right, the rules are untested there."
            for name, (low, high) in self._ranges.items()
            if self._outside[name] > self._rows * SHARE_OUTSIDE
        ]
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
