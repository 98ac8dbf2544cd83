"""Any supported file or folder as a table of cells as typed.

A frame's `attrs` hold `notes` for the user and `base`, the folder against which image paths resolve.
"""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fest_engine.data import limits
from fest_engine.data.cells import STRING, columns_of, listed, spell
from fest_engine.data.folders import folder_rows
from fest_engine.data.grid import column_names, delimited_rows, tables_in
from fest_engine.data.spellings import Answers, answers_in, needs_answers
from fest_engine.errors import InputError

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
ENCODING_SAMPLE = 4_000_000
BATCH = 20_000

# Numbers stay as written, so that long ids and 1.10 survive.
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)


def read_table(path: str | Path) -> pd.DataFrame:
    path, notes = Path(path), list[str]()
    tables, rows, size = [], 0, 0
    if path.is_file():
        limits.check_bytes(path.stat().st_size, path.name)
    for table in _tables(path, notes):
        tables.append(table)
        rows, size = rows + len(table), size + table.get_total_buffer_size() - 8 * len(table) * table.num_columns
        limits.check_shape(rows, table.num_columns, path.name)
        limits.check_bytes(size, f"The content of {path.name}")
    return _frame(_joined(tables), path, notes)


def read_chunks(path: str | Path, rows: int) -> Iterator[pd.DataFrame]:
    """The table, `rows` rows at a time. The index runs on from chunk to chunk."""
    path, known = Path(path), Answers()
    # A second reader runs ahead only as far as it takes to learn how 1,234 or 01/02/2024 is meant.
    ahead = _chunks(path, rows)
    for chunk in _chunks(path, rows):
        needed = needs_answers(columns_of(chunk).values(), known)
        while needed - known.keys() and (later := next(ahead, None)) is not None:
            known = answers_in(columns_of(later).values()) | known
        chunk.attrs["spellings"] = known
        yield chunk


def table_from_rows(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if not rows:
        raise InputError("No rows were given. Give a list of objects, each with a value for every column.")
    frame = _from_records(rows, "The list of rows").to_pandas()
    frame.attrs["notes"] = []
    return frame


def _chunks(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    notes: list[str] = []
    held: list[pa.Table] = []
    start = 0
    for table in _tables(path, notes, every_key=True):
        held.append(table)
        while sum(map(len, held)) >= rows:
            joined = _joined(held)
            yield _frame(joined.slice(0, rows), path, notes, start)
            held, start = [joined.slice(rows)], start + rows
    if sum(map(len, held)):
        yield _frame(_joined(held), path, notes, start)


def _joined(tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables, promote_options="default")
    return pa.table([cells.fill_null("") if cells.null_count else cells for cells in table.columns], table.column_names)


def _frame(table: pa.Table, path: Path, notes: list[str], start: int = 0) -> pd.DataFrame:
    frame = table.to_pandas(use_threads=False)
    frame.index = pd.RangeIndex(start, start + len(frame))
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "base": str((path if path.is_dir() else path.parent).resolve())}
    return frame


def _tables(path: Path, notes: list[str], every_key: bool = False) -> Iterator[pa.Table]:
    found = False
    try:
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"There is no file or folder at {path}. Check the path.")
        for table in _by_format(path, notes, every_key):
            found = found or len(table) > 0
            yield table
    except UnicodeError as error:
        raise InputError(f"{path.name} has characters in a mixed or unknown encoding. Save it as UTF-8.") from error
    except (OSError, EOFError, RecursionError, zlib.error, pa.ArrowException, CalamineError) as error:
        raise InputError(f"{path} cannot be read ({error}). Check that it opens, and save it again.") from error
    if not found:
        raise InputError(f"{path.name} has no rows of data. It needs a header and at least one row under it.")


def _by_format(path: Path, notes: list[str], every_key: bool) -> Iterator[pa.Table]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        yield _from_records(folder_rows(path, _post, notes), path.name)
    elif suffix in PARQUET:
        yield from _parquet(path)
    elif suffix in WORKBOOKS:
        yield from tables_in(_worksheet(path, notes), path.name, notes)
    else:
        with _text(path, notes) as text:
            if suffix in (*JSON_LINES, ".json"):
                yield from _json(text, path.name, every_key)
            else:
                yield from tables_in(delimited_rows(text, path.name), path.name, notes)


def _binary(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def _text(path: Path, notes: list[str]) -> Iterator[TextIO]:
    with _binary(path) as stream:
        sample = stream.read(ENCODING_SAMPLE)
        if len(sample) == ENCODING_SAMPLE:
            sample = sample.rpartition(b"\n")[0]
        match = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=1).best()
        if match is None:
            raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
        if match.encoding == "cp1252":
            notes.append(f"Read {path.name} as Windows-1252. If its letters look wrong, save it as UTF-8.")
        stream.seek(0)
        yield io.TextIOWrapper(stream, "utf_8_sig" if match.encoding == "utf_8" else match.encoding, newline="")


def _post(path: Path) -> str:
    with _text(path, []) as text:
        post = text.read(limits.MAX_TEXT_LENGTH + 1)
    limits.check_text_length(len(post), str(path))
    return post


def _parquet(path: Path) -> Iterator[pa.Table]:
    with _binary(path) as stream:
        file = pq.ParquetFile(stream, pre_buffer=False)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        limits.check_shape(0, len(names), path.name)
        for batch in file.iter_batches(BATCH, columns=names, use_threads=False):
            yield pa.table([_spelled(values) for values in batch.columns], column_names(batch.schema.names))


def _spelled(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type) or pa.types.is_temporal(values.type):
        return pa.array(map(spell, values.to_pylist()), STRING)
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    return values.cast(STRING)


def _worksheet(path: Path, notes: list[str]) -> Iterator[list[str]]:
    with _binary(path) as stream:
        book = CalamineWorkbook.from_filelike(stream)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
    if not sheets:
        return
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        notes.append(f"Read the largest sheet, {largest.name!r}, and not {listed(others)}.")
    for row in largest.to_python():
        yield [spell(value) for value in row]


def _json(text: TextIO, source: str, every_key: bool) -> Iterator[pa.Table]:
    """A list of objects, an object that holds such a list or holds columns, or one object a line."""
    lines = list(islice(filter(str.strip, text), 2))
    text.seek(0)
    if not lines:
        return
    if not (len(lines) == 2 and lines[0].strip().startswith("{") and lines[0].strip().endswith("}")):
        document = text.read(limits.MAX_BYTES + 1)
        limits.check_bytes(len(document), source)
        yield _from_records(_records_in(_decode(document, source)), source)
        return
    if every_key:
        # A key may first appear on the last line, and the first chunk must have its column too.
        keys = {key: None for batch in _line_batches(text, source) for key in _keys(batch, source)}
        yield pa.table({name: pa.array([], STRING) for name in column_names(list(keys))})
        text.seek(0)
    for batch in _line_batches(text, source):
        yield _from_records(batch, source)


def _line_batches(text: TextIO, source: str) -> Iterator[list[Any]]:
    records = (_decode(line, source, before) for before, line in enumerate(text) if line.strip())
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
                f'{source} holds {str(record)[:60]!r} where a row should be. Write rows as {{"text": ...}}.'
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


def _from_records(records: list[Any], source: str) -> pa.Table:
    records = list(records)
    keys = _keys(records, source)
    columns = [pa.array([spell(record.get(key, "")) for record in records], STRING) for key in keys]
    return pa.table(columns, column_names([str(key) for key in keys]))
