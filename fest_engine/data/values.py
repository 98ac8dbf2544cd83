"""From cells as typed to the values that a schema describes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.data import limits
from fest_engine.data.cells import (
    RETIRED,
    STRING,
    Column,
    columns_of,
    find_column,
    find_columns,
    fold,
    listed,
    matches,
    tidy,
)
from fest_engine.data.folders import PATH
from fest_engine.data.habits import as_usual, category_habit
from fest_engine.data.pairs import OPTIONS, winners
from fest_engine.data.schema import IMAGE, TEXT, ColumnKind, Schema
from fest_engine.data.spellings import WHOLE_NUMBERS, Reader
from fest_engine.roots import real_path, starting_folder

BLANKS = ("?", "null", "nan", "<na>", "#n/a", "\\n")
"""The keys of labels that stand for no label."""
CORRECT_IT = "Correct it or leave it empty"


def typed_frame(raw: pd.DataFrame, schema: Schema, base: Path | None = None) -> pd.DataFrame:
    """The schema's columns, typed, with the index of `raw`."""
    columns = columns_of(raw)
    reader, folder = Reader(columns, raw.attrs), image_folder(raw, base)
    if PATH in columns:
        # A folder's posts and images stand for the model's one text or image column, whatever its name.
        for kind in (TEXT, IMAGE):
            if kind in columns and len(names := schema.named(cast(ColumnKind, kind))) == 1:
                columns.setdefault(names[0], columns[kind])
    found = find_columns(schema.columns, columns, _if_missing(raw, schema))
    typed = {
        name: typed_values(columns[found[name]], kind, reader, folder, schema.habits.get(name, ""))
        for name, kind in schema.columns.items()
    }
    return pd.DataFrame(typed, index=raw.index)


def _if_missing(raw: pd.DataFrame, schema: Schema) -> str:
    if schema.pair == OPTIONS:
        return f" Give the two to compare the names {listed(OPTIONS)}."
    if not raw.attrs.get("is_folder"):
        return RETIRED
    return " A folder gives an image, and as its text a .txt file of the same name. Other columns need a table."


def image_folder(raw: pd.DataFrame, base: Path | None) -> Path:
    return Path(base or raw.attrs.get("base") or starting_folder()).resolve()


def typed_values(
    column: Column, kind: ColumnKind, reader: Reader, folder: Path, habit: str | None = None
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """`habit` is None for a bank's first data."""
    if kind == "number":
        return reader.numbers(column, WHOLE_NUMBERS if habit is None else habit)
    if kind == "date":
        return reader.dates(column, habit or "")
    cells = tidy(column.cells)
    if kind == "image":
        paths = (cell.replace("\\", "/") for cell in cells.to_pylist())
        cells = pa.array([path and str(real_path(path, folder)) for path in paths], STRING)
    elif kind == "category":
        # Each program has its own capitals for true and false.
        cells = pc.if_else(matches(cells, "(?i)^(true|false)$"), pc.utf8_lower(cells), cells)
        cells = as_usual(cells, habit) if habit else cells
    elif len(cells):
        lengths = pc.utf8_length(cells).to_numpy()
        limits.check_text_length(lengths.max(), column.place(lengths.argmax()))
    return pd.array(cells, dtype="str")


def habit_of(column: Column, kind: ColumnKind, values: Any, reader: Reader) -> str | None:
    if kind == "number":
        return reader.number_habit(column, np.asarray(values))
    if kind == "date":
        return reader.date_habit(column)
    return category_habit(tidy(column.cells)) if kind == "category" else None


def label_key(label: str) -> str:
    """Equal for the spellings of one class: "Spam." and "spam", or 1 and 1.0, but not 7 and 007."""
    return re.sub(r"^(-?\d+)\.0$|(?<=\w)\.$", r"\1", fold(label.replace("\0", "")))


def rest_of(positive: str) -> str:
    """The name of the class that holds every label but one."""
    return f"not {positive}"


def is_against_the_rest(classes: list[str]) -> bool:
    return classes == [rest_of(classes[-1]), classes[-1]]


def tags_of(label: str) -> set[str]:
    """The keys of its entries, if it is a list such as "billing; refund"."""
    return {label_key(entry.strip(" []'\"")) for entry in re.split(r"[;|]|(?<!\d),|,(?!\d)", label)}


def encode_labels(raw: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Each row's position in `schema.classes`, or its number; NaN where it has no label."""
    columns = columns_of(raw)
    column = columns[find_column(schema.label, columns, "label column")]
    if schema.pair:
        column = winners(columns, column, schema.pair, schema.classes)
    if schema.target == "numeric":
        return Reader(columns, raw.attrs).numbers(column, schema.habits.get(schema.label, ""))
    remedy = "Rename that sub-folder or move it out" if raw.attrs.get("is_folder") else CORRECT_IT
    return class_positions(column, schema, remedy)


def class_positions(column: Column, schema: Schema, remedy: str = CORRECT_IT) -> np.ndarray:
    classes = schema.classes
    positions = {"": np.nan} | {label_key(name): float(at) for at, name in enumerate(classes)}

    def position(cell: str) -> float:
        if (key := label_key(cell)) in positions:
            return positions[key]
        if is_against_the_rest(classes):
            return schema.labels_are_lists and label_key(classes[-1]) in tags_of(cell)
        return np.nan if key in BLANKS else -1

    encoded = column.cells.dictionary_encode()
    by_spelling = np.array([*map(position, encoded.dictionary.to_pylist())], float)
    target = by_spelling[encoded.indices.to_numpy()]
    column.refuse(target < 0, f"is not one of the classes {listed(classes)}. {remedy}; a new class needs a new bank.")
    return target
