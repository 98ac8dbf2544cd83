"""What the user says about the data."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from fest_engine.data.cells import Column, find_column, fold, listed
from fest_engine.data.folders import LABEL, SPLIT, SPLIT_NAMES
from fest_engine.data.schema import ColumnKind
from fest_engine.data.targets import GUIDELINES_ALONE
from fest_engine.errors import InputError


class DataOptions(BaseModel):
    """Whatever is left out is inferred."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    label: str | None = None
    task: str = ""
    pair: tuple[str, str] | None = None
    ignore: list[str] = []
    keep: list[str] = []
    """Columns to use although they look like ids or leaks."""
    group: str | None = None
    date: str | None = None
    split: str | None = None
    """A column of train, validation or test. FEST chooses between train and validation where it is blank."""
    positive: str | None = None
    kinds: dict[str, ColumnKind] = {}
    target: Literal["auto", "classes", "numeric"] = "auto"
    seal: bool = True
    """Set test rows aside. Off for a caller that tests the model on rows of its own."""
    seed: int = Field(0, ge=0)


def with_real_names(options: DataOptions, columns: dict[str, Column]) -> tuple[str, DataOptions]:
    """The label column, and the options with each column named as the data names it."""
    if options.label is None and not any(fold(name) == LABEL for name in columns):
        raise InputError(
            f"Name the label column, one of {listed(columns)}. For a folder, put each class in its own sub-folder: "
            f"contrast examples are needed. {GUIDELINES_ALONE}"
        )
    label = find_column(options.label or LABEL, columns, "label column")

    def real(name: str, role: str) -> str:
        if (found := find_column(name, columns, role)) == label:
            raise InputError(f"{label!r} is the label, so it cannot also be the {role}. Choose another column.")
        return found

    changes: dict[str, Any] = {
        role: real(name, f"{role} column") for role in ("group", "date", "split") if (name := getattr(options, role))
    }
    changes["ignore"] = [real(name, "column to ignore") for name in options.ignore]
    changes["keep"] = [real(name, "column to keep") for name in options.keep]
    changes["kinds"] = {real(name, "column given a kind"): kind for name, kind in options.kinds.items()}
    if options.pair:
        changes["pair"] = tuple(real(name, "pair column") for name in options.pair)
        if len(set(changes["pair"]) - set(changes["ignore"])) != 2:
            raise InputError("A pair needs two different columns, neither of them ignored.")
    if not options.split:
        changes["split"] = unnamed_split(columns, [label, *changes["ignore"], *changes["keep"]])
    return label, options.model_copy(update=changes)


def unnamed_split(columns: dict[str, Column], spoken_for: list[str]) -> str | None:
    """The column that plainly gives each row's split."""
    if SPLIT not in columns or SPLIT in spoken_for:
        return None
    return SPLIT if {*map(fold, columns[SPLIT].cells.unique().to_pylist())} <= {"", *SPLIT_NAMES} else None
