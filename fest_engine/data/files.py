"""Any supported file or folder as a table of cells as typed.

A frame's `attrs` hold `notes` for the user and `base`, the folder against which image paths resolve. Delimited text
adds its `delimiter`, and Parquet the `types` of the columns whose cells can be turned back into them.
`typed` names the columns with fractions that were numbers and not text. `from_spreadsheet` marks a workbook, and
delimited text in any encoding but plain UTF-8.
"""

from __future__ import annotations

import gzip
import io
import math
import os
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError

from fest_engine.data import limits
from fest_engine.data.cells import STRING, columns_of, has_fractions, spell
from fest_engine.data.folders import PATH, folder_rows
from fest_engine.data.grid import column_names, delimited_rows, dialect_of, tables_in
from fest_engine.data.images import IMAGE_SUFFIXES
from fest_engine.data.records import BATCH, from_records, json_tables
from fest_engine.data.schema import IMAGE
from fest_engine.data.spellings import Answers, answers_in, needs_answers
from fest_engine.data.workbooks import WORKBOOKS, file_and_sheet, sheet_tables
from fest_engine.errors import InputError
from fest_engine.roots import real_path

JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
UNNAMED_INDEX = "__index_level_"
ENCODING_SAMPLE = 4_000_000
REVERSIBLE_TYPE = re.compile(r"u?int\d+|float|double|bool|decimal.*|date32.*|timestamp\[\w+\]")
FRACTIONAL_TYPE = re.compile("(half)?float|double|decimal")

Attrs = dict[str, Any]


def existing(path: str | Path) -> Path:
    """The real place of a file, a workbook's sheet or a folder that may be read."""
    file, sheet = file_and_sheet(real_path(path))
    real = real_path(file)
    if not (os.path.isfile(real) or os.path.isdir(real)):  # noqa: PTH112, PTH113 (Path's versions can raise)
        raise InputError(f"There is no file or folder at {path}. Check the path.")
    return real.with_name(f"{real.name}#{sheet}") if sheet else real


def read_table(path: str | Path) -> pd.DataFrame:
    path, attrs = Path(path), Attrs(notes=[], typed=set())
    tables, rows, size = [], 0, 0
    if (file := file_and_sheet(existing(path))[0]).is_file():
        limits.check_bytes(file.stat().st_size, path.name)
    for table in _tables(path, attrs):
        tables.append(table)
        rows, size = rows + len(table), size + table.get_total_buffer_size() - 8 * len(table) * table.num_columns
        limits.check_shape(rows, table.num_columns, path.name)
        limits.check_bytes(size, f"The content of {path.name}")
    return _frame(_joined(tables), path, attrs)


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
    attrs = Attrs(notes=[], typed=set())
    frame = from_records(rows, "The list of rows", attrs["typed"]).to_pandas()
    frame.attrs.update(attrs)
    return frame


def table_from_frame(given: pd.DataFrame) -> pd.DataFrame:
    frame = given.astype("str").fillna("").rename(columns=str).reset_index(drop=True)
    others = [(name, values) for name, values in given.items() if not isinstance(values.dtype, pd.StringDtype)]
    frame.attrs["typed"] = {str(name) for name, values in others if has_fractions(values.tolist())}
    return frame if len(frame) else table_from_rows([])


def _chunks(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    attrs = Attrs(notes=[], typed=set())
    held: list[pa.Table] = []
    start = 0
    for table in _tables(path, attrs, streamed=True):
        held.append(table)
        while sum(map(len, held)) >= rows:
            joined = _joined(held)
            yield _frame(joined.slice(0, rows), path, attrs, start)
            held, start = [joined.slice(rows)], start + rows
    if sum(map(len, held)):
        yield _frame(_joined(held), path, attrs, start)


def _joined(tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables, promote_options="default")
    return pa.table([cells.fill_null("") if cells.null_count else cells for cells in table.columns], table.column_names)


def _frame(table: pa.Table, path: Path, attrs: Attrs, start: int = 0) -> pd.DataFrame:
    frame = table.to_pandas(use_threads=False)
    frame.index = pd.RangeIndex(start, start + len(frame))
    base = (path if path.is_dir() else path.parent).resolve()
    frame.attrs = attrs | {"notes": list(dict.fromkeys(attrs["notes"])), "base": str(base), "is_folder": path.is_dir()}
    return frame


def _tables(path: Path, attrs: Attrs, streamed: bool = False) -> Iterator[pa.Table]:
    found = False
    # A job reads its file later than it was named, and a link may have taken the file's place since.
    existing(path)
    try:
        for table in _by_format(path, attrs, streamed):
            found = found or len(table) > 0
            yield table
    except UnicodeError as error:
        raise InputError(f"{path.name} has characters in a mixed or unknown encoding. Save it as UTF-8.") from error
    except (
        OSError,
        EOFError,
        RecursionError,
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
        CalamineError,
    ) as error:
        raise InputError(f"{path} cannot be read ({error}). Check that it opens, and save it again.") from error
    if not found:
        raise InputError(f"{path.name} has no rows of data. It needs a header and at least one row under it.")


def _by_format(path: Path, attrs: Attrs, streamed: bool) -> Iterator[pa.Table]:
    path, sheet = file_and_sheet(path)
    suffix, notes, typed = Path(path.name.lower().removesuffix(".gz")).suffix, attrs["notes"], attrs["typed"]
    if path.is_dir():
        yield from_records(folder_rows(path, read_post, notes), path.name, typed)
    elif suffix in IMAGE_SUFFIXES:
        yield from_records([{PATH: path.name, IMAGE: str(path.resolve())}], path.name, typed)
    elif suffix in PARQUET:
        yield from _parquet(path, attrs, streamed)
    elif suffix in WORKBOOKS:
        attrs["from_spreadsheet"] = True
        with _binary(path) as stream:
            yield from sheet_tables(stream, path.name, sheet, notes, typed)
    else:
        with _text(path, notes) as text:
            if suffix in (*JSON_LINES, ".json"):
                yield from json_tables(text, path.name, suffix in JSON_LINES, streamed, typed)
            else:
                dialect = dialect_of(text, path.name)
                attrs["delimiter"], attrs["from_spreadsheet"] = dialect["delimiter"], text.encoding != "utf_8"
                yield from tables_in(delimited_rows(text, dialect, path.name), path.name, notes)


def _binary(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def _text(path: Path, notes: list[str]) -> Iterator[TextIO]:
    with _binary(path) as stream:
        sample = stream.read(ENCODING_SAMPLE)
        if len(sample) == ENCODING_SAMPLE:
            sample = sample.rpartition(b"\n")[0]
        # The library ranks by how much the result looks like prose, which says nothing about a table of symbols.
        possible = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf)
        match = min(possible, key=lambda match: match.encoding != "utf_8", default=None)
        if match is None:
            raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
        if match.encoding == "cp1252":
            notes.append(f"Read {path.name} as Windows-1252. If its letters look wrong, save it as UTF-8.")
        stream.seek(0)
        yield io.TextIOWrapper(stream, "utf_8_sig" if sample.startswith(BOM_UTF8) else match.encoding, newline="")


def read_post(path: Path) -> str:
    with _text(path, []) as text:
        post = text.read(limits.MAX_TEXT_LENGTH + 1)
    limits.check_text_length(len(post), str(path))
    return post


def _parquet(path: Path, attrs: Attrs, streamed: bool) -> Iterator[pa.Table]:
    with _binary(path) as stream:
        file = pq.ParquetFile(stream, pre_buffer=False)
        # pandas saves its row numbers under such a name, but also a key that has no name.
        names = [
            field.name
            for field in file.schema_arrow
            if not (field.name.startswith(UNNAMED_INDEX) and pa.types.is_integer(field.type))
        ]
        headers = column_names(["index" if name.startswith(UNNAMED_INDEX) else name for name in names])
        limits.check_shape(0 if streamed else file.metadata.num_rows, len(names), path.name)
        for batch in file.iter_batches(BATCH, columns=names, use_threads=False):
            types = dict(zip(headers, batch.schema.types, strict=True))
            attrs["types"] = {name: kind for name, kind in types.items() if REVERSIBLE_TYPE.fullmatch(str(kind))}
            attrs["typed"] = {name for name, kind in types.items() if FRACTIONAL_TYPE.match(str(kind))}
            yield pa.table([_spelled(values) for values in batch.columns], list(types))


def _spelled(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type) or pa.types.is_temporal(values.type) or values.type == pa.uuid():
        return pa.array(map(spell, values.to_pylist()), STRING)
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    try:
        return values.cast(STRING)
    except pa.ArrowInvalid:
        return pa.array([(value or b"").hex() for value in values.to_pylist()], STRING)
