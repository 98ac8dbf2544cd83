"""From a table of cells to a typed, split dataset, with a note on every choice made for the user."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fest_engine.data import limits, pairs
from fest_engine.data.cases import repeats_are_copies
from fest_engine.data.cells import Column, columns_of, listed, optional_column
from fest_engine.data.duplicates import contents, related_rows, sharing_any
from fest_engine.data.folders import PATH, SPLIT_NAMES
from fest_engine.data.groups import choose_id, keys_of
from fest_engine.data.images import miniature
from fest_engine.data.kinds import infer_kind, why_useless
from fest_engine.data.language import detect_language
from fest_engine.data.leaks import find_leaks
from fest_engine.data.options import DataOptions, unnamed_split
from fest_engine.data.schema import GIVES_SPLIT, IMAGE, TEXT, Schema
from fest_engine.data.spellings import Reader
from fest_engine.data.splits import TEST, TRAIN, VALIDATION, overlap_notes, split_rows, strata_of
from fest_engine.data.strays import stray_notes
from fest_engine.data.task import find_label, read_task, unlabelled_note, with_winners_mixed
from fest_engine.data.values import habit_of, image_folder, typed_values
from fest_engine.errors import InputError

__all__ = ["DataOptions", "Dataset", "later_splits", "prepare", "readable_images"]

COPIES = "Many rows are copies, as after oversampling. Copies stay in one split, and intervals allow for them."
GUESSES = {
    False: "decimals. If thousands, write 1234",
    True: "thousands, since the file has semicolons. If decimals, write 1,234",
}


@dataclass
class Dataset:
    """The usable rows, in the file's order."""

    schema: Schema
    frame: pd.DataFrame
    target: np.ndarray
    splits: np.ndarray
    groups: np.ndarray
    notes: list[str]
    suspects: list[str]
    """Names of columns, or else tags in a text, that nearly decide the label but may be a real rule."""
    rows: np.ndarray
    """Each row's position in the raw table."""


def prepare(raw: pd.DataFrame, options: DataOptions, base: Path | None = None) -> Dataset:
    limits.check_shape(len(raw), len(raw.columns), "The data")
    notes = list(raw.attrs.get("notes", []))
    raw, options = with_winners_mixed(raw, options, notes)
    columns = columns_of(raw)
    reader = Reader(columns, raw.attrs)
    label, options, columns = find_label(columns, options, notes)
    schema, target = read_task(columns[label], options, reader, notes)
    rows = np.flatnonzero(~np.isnan(target))
    if unlabelled := len(target) - len(rows):
        notes.append(unlabelled_note(unlabelled, schema))
        columns = {name: replace(its, cells=its.cells.take(rows), rows=its.rows[rows]) for name, its in columns.items()}
    _check_size(target[rows], schema)

    frame = _inputs(columns, schema, options, reader, image_folder(raw, base))
    readable = readable_images(frame, schema, notes)
    frame, rows = frame[readable].reset_index(drop=True), rows[readable]
    target = target[rows]
    _check_size(target, schema)
    if not schema.group:
        choose_id(columns, schema, notes)
    grouped_by = schema.group or schema.id_column
    groups = keys_of(columns[grouped_by])[readable] if grouped_by else np.full(len(frame), "", object)
    given = given_splits(columns[options.split])[readable] if options.split else np.full(len(frame), "")
    schema.has_copies = repeats_are_copies(frame, target, schema)
    notes += [COPIES] * schema.has_copies + (stray_notes(target, label) if schema.target == "numeric" else [])
    splits = _split(frame, target, groups, given, schema, options, notes)

    train = splits == TRAIN
    if schema.pair:
        schema.sides_recur = pairs.sides_recur(frame[list(schema.pair)], train)
        notes += pairs.order_notes(target[train], schema.pair) + [pairs.KNOWN_SIDES] * schema.sides_recur
    labels = pd.factorize(keys_of(columns[label]))[0][readable] if options.positive else target
    # Copies share their label, which would make every column seem to decide it.
    once = train & ~contents(frame, schema).duplicated().to_numpy() if schema.has_copies else train
    suspects = _leave_out_leaks(frame[once], target[once], labels[once], sharing_any(groups[once]), schema, options)
    frame = frame[list(schema.columns)]
    if texts := schema.named("text"):
        schema.language = detect_language(pd.concat([frame[name][train] for name in texts]))
    habits = {name: habit_of(columns[name], kind, frame[name], reader) for name, kind in schema.columns.items()}
    if schema.target == "numeric":
        habits[label] = habit_of(columns[label], "number", target, reader)
    if grouped_by and grouped_by not in schema.columns:
        habits[grouped_by] = habit_of(columns[grouped_by], "category", groups, reader)
    schema.habits = {name: habit for name, habit in habits.items() if habit}
    if reader.guessed:
        notes.append(f"Read values such as 1.234 in {listed(reader.guessed)} as {GUESSES[reader.has_semicolons]}.")
    by_reason: dict[str, list[str]] = {}
    for name, reason in schema.ignored.items():
        by_reason.setdefault(reason, []).append(name)
    left_out = [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items()]
    warnings = [f"{sentence} It may be a real rule or a leak." for sentence in suspects.values()]
    return Dataset(schema, frame, target, splits, groups, warnings + left_out + notes, list(suspects), rows)


def readable_images(frame: pd.DataFrame, schema: Schema, notes: list[str]) -> np.ndarray:
    """Which rows of a typed frame have no broken image. The others are named in `notes`."""
    readable = np.ones(len(frame), bool)
    problems = []
    for name in schema.named("image"):
        for at, path in enumerate(frame[name]):
            try:
                if path:
                    miniature(path)
                elif schema.pair or len(schema.columns) == 1:
                    raise InputError(f"A row has no image in {name!r}.")
            except InputError as error:
                readable[at] = False
                problems.append(str(error))
    if problems and not readable.any():
        raise InputError(f"No row has a readable image. {problems[0]}")
    if problems:
        notes.append(f"Left out {(~readable).sum():,} row(s) for their images. {' '.join(problems[:10])}")
    return readable


def _check_size(target: np.ndarray, schema: Schema) -> None:
    if len(target) < limits.MIN_ROWS:
        raise InputError(
            f"Only {len(target)} usable row(s) have a label; at least {limits.MIN_ROWS} are needed, "
            "and 100 or more work better."
        )
    if np.ptp(target) == 0:
        raise InputError(f"Every usable row has the same {schema.label!r}. Contrast examples are needed: add some.")


def _inputs(
    columns: dict[str, Column], schema: Schema, options: DataOptions, reader: Reader, folder: Path
) -> pd.DataFrame:
    """Fills in the schema's columns, and returns their values."""
    skipped = dict.fromkeys(options.ignore, "as asked")
    if PATH in columns and (IMAGE in columns or (TEXT in columns and infer_kind(columns[PATH]) != "image")):
        skipped[PATH] = "it is the file's name"
    if options.group:
        skipped[options.group] = "it is the group, whose rows stay in one split"
    if options.split:
        skipped[options.split] = GIVES_SPLIT
    if options.pair:
        skipped = {name: "only the pair's two columns are compared" for name in columns if name not in options.pair} | {
            name: reason for name, reason in skipped.items() if name not in options.pair
        }
    kinds = dict(options.kinds)
    if options.date:
        kinds[options.date] = "date"
    if options.pair:
        kinds |= dict.fromkeys(options.pair, pairs.kind_of_sides(columns, options.pair, kinds))
    asked_for = {*options.keep, *kinds} - {*options.ignore}
    typed = {}
    for name, column in columns.items():
        if name == schema.label:
            continue
        reason = None if name == options.date or (name in options.keep and not options.pair) else skipped.get(name)
        if not reason:
            kind = kinds.get(name) or infer_kind(column)
            values = typed_values(column, kind, reader, folder)
            reason = None if name in asked_for else why_useless(name, kind, values)
            if not reason:
                schema.columns[name], typed[name] = kind, values
        if reason:
            schema.ignored[name] = reason
    if not typed:
        reasons = "".join(f" {name!r} is left out: {why}." for name, why in list(schema.ignored.items())[:10])
        raise InputError(
            f"No column is left to learn from.{reasons} Add a column, or keep one that was left out. To learn from the "
            "parts of addresses or codes, give their column the kind text."
        )
    return pd.DataFrame(typed)


def given_splits(column: Column) -> np.ndarray:
    names = {"": "", **SPLIT_NAMES}
    given = np.array([names.get(cell.strip().lower(), "?") for cell in column.cells.to_pylist()])
    column.refuse(given == "?", "is not a split. Use train, validation or test, or leave it empty.")
    return given


def later_splits(raw: pd.DataFrame, name: str | None, schema: Schema) -> np.ndarray:
    """The split that later data gives each row, or else ""."""
    columns = columns_of(raw)
    column = optional_column(name or unnamed_split(columns, [schema.label, *schema.columns, *schema.ignored]), columns)
    return given_splits(column) if column else np.full(len(raw), "")


def _split(
    frame: pd.DataFrame,
    target: np.ndarray,
    groups: np.ndarray,
    given: np.ndarray,
    schema: Schema,
    options: DataOptions,
    notes: list[str],
) -> np.ndarray:
    dates = schema.named("date")
    units, strata = related_rows(frame, groups, schema).wide, strata_of(target, schema)
    schema.date = options.date or next((name for name in dates if frame[name].notna().mean() > 0.9), None)
    if schema.date:
        splits = split_rows(units, strata, frame[schema.date].to_numpy(), given, options.seed)
        if not options.date and any(len(set(target[splits == name])) < 2 for name in (TRAIN, VALIDATION, TEST)):
            notes.append(f"Split at random: in the order of {schema.date!r}, a split would hold one label only.")
            schema.date = None
        elif TEST not in given:
            latest = "groups with the latest rows" if schema.group else "latest rows"
            notes.append(f"The {latest} by {schema.date!r} are held out. Only a date's parts are used as features.")
    if not schema.date:
        splits = split_rows(units, strata, None, given, options.seed)
    if empty := [name for name in (TRAIN, VALIDATION, TEST) if name not in splits]:
        cause = f"column {options.split!r}" if options.split else "keeping groups and duplicates together"
        raise InputError(f"No rows are left for {' or '.join(empty)} after {cause}. Add different rows or groups.")
    if not options.seal:
        splits[splits == TEST] = VALIDATION if schema.date else TRAIN
    if len(set(target[splits == TRAIN])) < 2:
        raise InputError("All the training rows have one label. Add contrast examples, in more groups or dates.")
    if unseen := [name for at, name in enumerate(schema.classes) if at not in target[splits == TRAIN]]:
        notes.append(f"No training row is {listed(unseen)}, so that cannot be predicted. Add examples.")
    notes += overlap_notes(units, splits)
    return splits


def _leave_out_leaks(
    train: pd.DataFrame, target: np.ndarray, labels: np.ndarray, cases: np.ndarray, schema: Schema, options: DataOptions
) -> dict[str, str]:
    """Takes leaks out of the schema, and returns the suspects that stay."""
    # A date that was ignored, or is not part of a pair, was only there to order the split.
    if options.date and (options.pair or options.date in options.ignore) and len(schema.columns) > 1:
        del schema.columns[options.date]
        schema.ignored[options.date] = "it only orders the split"
    found = find_leaks(train[list(schema.columns)], target, labels, cases, schema)
    nothing_else = found.leaks.keys() == schema.columns.keys()
    suspects = {}
    for name, reason in found.leaks.items():
        if name in options.keep or nothing_else:
            suspects[name] = f"Column {name!r} is kept although {reason}."
        else:
            del schema.columns[name]
            schema.ignored[name] = f"{reason} (keep it to put it back)"
    return suspects | found.suspects
