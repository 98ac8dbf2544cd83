"""Finding the label of a new bank's data, and reading it as a task."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fest_engine.data import pairs
from fest_engine.data.cells import Column, fold, listed
from fest_engine.data.folders import LABEL, PATH
from fest_engine.data.options import DataOptions, with_real_names
from fest_engine.data.schema import IMAGE, TEXT, Schema
from fest_engine.data.spellings import Reader
from fest_engine.data.targets import (
    RARE_SHARE,
    are_lists,
    count_classes,
    is_numeric_target,
    label_notes,
    order_classes,
    without_blanks,
)
from fest_engine.data.values import class_positions, label_key
from fest_engine.errors import InputError

FEWEST_PER_CLASS = 5


def unlabelled_note(count: int, schema: Schema) -> str:
    return f"Left out {count:,} row(s) with no {'winner' if schema.pair else 'label'}."


def with_winners_mixed(raw: pd.DataFrame, options: DataOptions, notes: list[str]) -> tuple[pd.DataFrame, DataOptions]:
    """Where one column always holds the winner, each rule would seem always right or always wrong."""
    pair = None if options.label else pairs.winner_first(raw.columns)
    if not pair or {*map(fold, options.pair or pair)} != {*map(fold, pair)}:
        return raw, options
    notes.append(
        f"Read {pair[0]!r} as winning against {pair[1]!r}, and dealt the two at random into {listed(pairs.OPTIONS)}. "
        "Rows to predict need those columns; labelled files can stay as they are."
    )
    kinds = {dict(zip(pair, pairs.OPTIONS, strict=True)).get(name, name): kind for name, kind in options.kinds.items()}
    return pairs.in_either_order(raw), options.model_copy(update={"pair": pairs.OPTIONS, "kinds": kinds})


def is_a_later_folder(raw: pd.DataFrame, schema: Schema) -> bool:
    """Of images, for a bank that was made from one. In a table, an image may be in several rows with other labels."""
    return bool(raw.attrs.get("is_folder")) and PATH in schema.ignored and IMAGE in schema.columns


def labelled_as(raw: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A later labelled file or folder, in the shape of the bank's first data."""
    if not raw.attrs.get("is_folder"):
        return pairs.in_either_order(raw) if schema.pair == pairs.OPTIONS else raw
    if LABEL not in raw:
        raise InputError("Nothing in this folder has a label. Give the folder that has a sub-folder for each class.")
    if TEXT in raw and not schema.named("text"):
        raw.attrs["notes"].append("The bank has no text, so captions are not read. Only a new bank can use them.")
    if TEXT not in raw and TEXT in schema.columns and is_a_later_folder(raw, schema):
        raw = raw.assign(**{TEXT: ""})
        raw.attrs["notes"].append("No image has a caption, so their texts are empty.")
    return raw.rename(columns={LABEL: schema.label})


def find_label(
    columns: dict[str, Column], options: DataOptions, notes: list[str]
) -> tuple[str, DataOptions, dict[str, Column]]:
    """The label's name, the options with any pair that the data shows, and the columns with plain labels for it."""
    label, options = with_real_names(options, columns)
    if not options.pair and options.target == "auto" and (pair := pairs.named_pair(columns, label, options.ignore)):
        options = options.model_copy(update={"pair": pair})
        notes.append(
            f"Read {label!r} as which of {pair[0]!r} and {pair[1]!r} wins, since its values name them. If they are "
            "plain classes, set the target to classes."
        )
    if options.pair and len(count_classes(columns[label])) > 2:
        columns = columns | {label: pairs.winners(columns, columns[label], options.pair, options.pair[::-1])}
    return label, options, columns


def read_task(column: Column, options: DataOptions, reader: Reader, notes: list[str]) -> tuple[Schema, np.ndarray]:
    schema = Schema(
        label=column.name, task=options.task, target="numeric", columns={}, pair=options.pair, group=options.group
    )
    needs_classes = options.pair or options.positive is not None
    if needs_classes and options.target == "numeric":
        raise InputError("A numeric target has no pair and no positive class. Leave out one of those options.")
    if not needs_classes and is_numeric_target(column, options.target):
        return schema, reader.numbers(column)
    given = count_classes(column)
    if not (counts := without_blanks(given, options.positive) if options.target == "auto" else given):
        raise InputError(f"The label column {column.name!r} is empty. Label some rows, or name another column.")
    if len(counts) == 1 and (blank := len(column.cells) - sum(counts.values())):
        raise InputError(
            f"Every labelled row is {listed(counts)}, and {blank:,} row(s) have no label. Contrast examples are "
            f"needed: if an empty {column.name!r} means no, fill it in."
        )
    schema.labels_are_lists = are_lists(counts)
    schema.classes = order_classes(counts, column.name, options.positive, options.pair)
    notes += label_notes(counts, schema)
    if len(counts) == 2 and not needs_classes and counts[schema.classes[0]] < RARE_SHARE * sum(counts.values()):
        rare_one, common = schema.classes
        notes.append(
            f"The positive class is the common one, {common!r}. To catch the rare {rare_one!r}, and be scored on that, "
            "make the bank with it as positive."
        )
    if blanks := [name for name in given if name not in counts]:
        notes.append(f"Read {listed(blanks)} as no label. If that is a class, set the target to classes.")
    schema.target = "binary" if len(schema.classes) == 2 else "multiclass"
    if schema.target == "multiclass":
        if options.target == "auto" and all(label_key(name).lstrip("-").isdigit() for name in counts):
            notes.append(
                f"Read {column.name!r} as {len(counts)} classes. If it is an amount, set the target to numeric."
            )
        if rare := [name for name, count in counts.items() if count < FEWEST_PER_CLASS]:
            notes.append(f"Too few rows to learn {listed(rare)}. Check the spelling, or add examples.")
    return schema, class_positions(column, schema)
