"""JSON, JSON Lines and lists of dictionaries as tables."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from fest_engine.data import limits
from fest_engine.data.cells import STRING, has_fractions, spell
from fest_engine.data.grid import column_names, lines_of
from fest_engine.errors import InputError

BATCH = 20_000

# Numbers stay as written, so that long ids and 1.10 survive. Each with a point becomes a JsonFraction.
_JSON = json.JSONDecoder(parse_float=str.encode, parse_int=str, strict=False)


def json_tables(text: TextIO, source: str, by_line: bool, every_key: bool, typed: set[str]) -> Iterator[pa.Table]:
    """A list of objects, an object that holds such a list or holds columns, or one object a line."""
    lines = list(islice(filter(str.strip, lines_of(text)), 2))
    text.seek(0)
    if not lines:
        return
    if not ((by_line or len(lines) == 2) and lines[0].strip().startswith("{") and lines[0].strip().endswith("}")):
        document = text.read(limits.MAX_BYTES + 1)
        limits.check_bytes(len(document), source)
        yield from_records(_records_in(_decode(document, source)), source, typed)
        return
    if every_key:
        # A key may first appear on the last line, and the first chunk must have its column too.
        keys = {key: None for batch in _line_batches(text, source) for key in _keys(batch, source)}
        yield pa.table({name: pa.array([], STRING) for name in column_names(list(keys))})
        text.seek(0)
    for batch in _line_batches(text, source):
        yield from_records(batch, source, typed)


def _line_batches(text: TextIO, source: str) -> Iterator[list[Any]]:
    records = (_decode(line, source, before) for before, line in enumerate(lines_of(text)) if line.strip())
    while batch := list(islice(records, BATCH)):
        yield batch


def _decode(text: str, source: str, lines_before: int = 0) -> Any:
    try:
        return _JSON.decode(text.rstrip())
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise InputError(f"{source} is not valid JSON at line {line} ({error.msg}). Correct that line.") from error


def _records_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = document["columns"]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in document["data"]]
    if lists := [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]:
        return max(lists, key=len)
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        by_column = all(key.isdigit() for key in values[0])
        return (
            [{name: cells.get(row) for name, cells in document.items()} for row in values[0]] if by_column else values
        )
    return [document]


def _keys(records: list[Any], source: str) -> list[str]:
    """Also flattens, in place, the records that hold objects: `user: {age: 3}` becomes `user.age`."""
    keys: dict[str, Any] = {}
    for at, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(
                f'{source} holds {spell(record)[:60]!r} where a row should be. Write rows as {{"text": ...}}.'
            )
        if dict in map(type, record.values()):
            records[at] = record = dict(_flattened(record))
        keys.update(record)
    limits.check_shape(len(records), len(keys), source)
    return list(keys)


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def from_records(records: list[Any], source: str, typed: set[str]) -> pa.Table:
    """Adds the columns that hold fractions to `typed`."""
    records, columns = list(records), {}
    keys = _keys(records, source)
    for key, name in zip(keys, column_names([*map(spell, keys)]), strict=True):
        values = [record.get(key, "") for record in records]
        columns[name] = pa.array([*map(spell, values)], STRING)
        if has_fractions(values):
            typed.add(name)
    return pa.table(columns)
