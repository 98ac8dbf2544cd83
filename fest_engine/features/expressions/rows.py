"""The rows that expressions are evaluated on, with the work that they share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fest_engine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PerRow = TypeVar("PerRow")

BLANKS = " \t\n\r\xa0"
# A part this large has the whole prepared, since the other parts are usually wanted next.
LARGE_PART = 0.25


class Rows:
    """A view of a typed frame. Keep it for as long as expressions are evaluated on the same data."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._cells: dict[str, Cells] = {}
        self._taken_from: tuple[Rows, NDArray[np.intp]] | None = None

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, positions: ArrayLike) -> Rows:
        """The rows at these positions, or under this mask. They reuse whatever is prepared for all the rows."""
        index: Any = np.asarray(positions)
        chosen = np.arange(len(self))[index if index.size else slice(0)]
        part = Rows(self.frame.iloc[chosen])
        part._taken_from = (self, chosen)
        return part

    def column(self, name: str) -> pd.Series:
        if name not in self.frame.columns:
            raise InputError(f"The data has no column {name!r}, which a feature reads. Add that column.")
        return self.frame[name]

    def cells(self, name: str) -> Cells:
        if name not in self._cells:
            column = self.column(name)
            whole = self._taken_from and (self._taken_from[0].cells(name), self._taken_from[1])
            self._cells[name] = Cells(column, whole)
        return self._cells[name]


class Cells:
    """One column of text, categories, dates or image paths."""

    def __init__(self, values: pd.Series, taken_from: tuple[Cells, NDArray[np.intp]] | None) -> None:
        self.values = values
        self._taken_from = taken_from
        self._prepared: dict[Callable[[Cells], Any], Any] = {}

    def __len__(self) -> int:
        return len(self.values)

    def shared(self, prepare: Callable[[Cells], PerRow]) -> PerRow:
        """`prepare(self)`, computed once. The result has an entry per row, and can be indexed by positions."""
        if prepare not in self._prepared:
            if self._taken_from and self._whole_can_give(prepare):
                whole, positions = self._taken_from
                prepared: Any = whole.shared(prepare)
                self._prepared[prepare] = prepared[positions]
            else:
                self._prepared[prepare] = prepare(self)
        return self._prepared[prepare]

    def _whole_can_give(self, prepare: Callable[[Cells], Any]) -> bool:
        cells = self
        while cells._taken_from:
            cells = cells._taken_from[0]
            if prepare in cells._prepared:
                return True
        return len(self) >= LARGE_PART * len(cells)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.shared(_missing)

    @property
    def strings(self) -> list[str]:
        return self.values.fillna("").tolist()


def _missing(cells: Cells) -> NDArray[np.bool_]:
    if cells.values.dtype.kind == "M":
        return cells.values.isna().to_numpy()
    return np.array([not value.strip(BLANKS) for value in cells.strings], dtype=bool)
