"""What a dataset's columns mean."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

if TYPE_CHECKING:
    import pandas as pd

ColumnKind = Literal["text", "number", "category", "date", "image"]
Split = Literal["train", "validation", "test"]

TEXT = "text"
IMAGE = "image"
GIVES_SPLIT = "it gives each row's split"


class Schema(BaseModel):
    """The task and the inputs it may use.

    A *typed frame* holds exactly `columns`: float64 for numbers, datetime64 for dates, str for the rest
    (an absolute path for an image). Missing is NaN, NaT or "".
    """

    label: str
    task: str = ""
    target: Literal["binary", "multiclass", "numeric"]
    classes: list[str] = []
    """Spelled as in the data. Binary: negative, then positive. Pair: the second wins, then the first wins."""
    labels_are_lists: bool = False
    """As "billing; refund" is. Where one class stands against the rest, a list that has it is of that class."""
    columns: dict[str, ColumnKind]
    pair: tuple[str, str] | None = None
    group: str | None = None
    id_column: str | None = None
    """Where no group was named: the id, or the text that many rows share, whose rows stay in one split."""
    earlier_id: str | None = None
    """What `id_column` was before added rows brought a group. The rows from then are known by it."""
    sides_recur: bool = False
    """Held-out pairs are made of entries that training pairs have too."""
    has_copies: bool = False
    """Many rows are there several times over, and not by chance."""
    date: str | None = None
    ignored: dict[str, str] = {}
    """Columns left out, each with the reason."""
    language: str = "en"
    habits: dict[str, str] = {}
    """How the first data wrote a column: its numbers, the order of its dates, or the spelling of its categories."""

    def named(self, kind: ColumnKind) -> list[str]:
        return [name for name, its_kind in self.columns.items() if its_kind == kind]

    @property
    def judgeable(self) -> bool:
        """Whether there is anything for a judge to read or look at."""
        return bool(self.named("text") or self.named("image"))

    @property
    def has_columns(self) -> bool:
        """Whether there is anything for a formula to read."""
        return any(kind not in ("text", "image") for kind in self.readable.values())

    def spell(self, target: float) -> str:
        """A target or a prediction, spelled as the labels were."""
        return f"{target:.10g}" if self.target == "numeric" else self.classes[int(target)]

    @property
    def readable(self) -> dict[str, ColumnKind]:
        """The columns a feature may name: those of a view."""
        if self.pair:
            kind = self.columns[self.pair[0]]
            return {IMAGE if kind == "image" else TEXT: kind}
        columns = dict(self.columns)
        if self.named("text"):
            columns.setdefault(TEXT, "text")
        if self.named("image"):
            columns.setdefault(IMAGE, "image")
        return columns

    def views(self, frame: pd.DataFrame) -> list[pd.DataFrame]:
        """A typed frame as features see it: one view, or one for each side of a pair.

        Unless real columns have those names, `text` is every text column read together and `image` is the
        first image column.
        """
        if self.pair:
            return [frame[[side]].set_axis(list(self.readable), axis=1) for side in self.pair]
        added = {}
        if (texts := self.named("text")) and TEXT not in self.columns:
            added[TEXT] = frame[texts[0]].str.cat(frame[texts[1:]], sep="\n") if texts[1:] else frame[texts[0]]
        if (images := self.named("image")) and IMAGE not in self.columns:
            added[IMAGE] = frame[images[0]]
        return [frame.assign(**added)]
