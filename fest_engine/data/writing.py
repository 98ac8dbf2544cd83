"""Writing tables. The file appears whole or not at all."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fest_engine.data.cells import squeeze
from fest_engine.data.files import JSON_LINES, PARQUET
from fest_engine.data.schema import Schema
from fest_engine.data.spellings import decimal_mark
from fest_engine.data.workbooks import sheet_writer
from fest_engine.errors import InputError

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (*DELIMITERS, ".xlsx", *JSON_LINES, ".json", *PARQUET)

_FORMULA = r"\s*[-+=@＝＋－＠]|[\t\r]"
_HARMLESS = r"\s*(?:[-+][$€£]?[\d.,]+(?:[ \xa0]\d{3}[\d.,]*)*(?:[eE][-+]?\d+)?[ \xa0]?[%$€£]?|[-+]+)\s*"


def beside(given: pd.DataFrame, added: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Both side by side. A given column is never replaced: it gets `_input` after a name that is taken."""

    def free(name: str) -> str:
        return free(f"{name}_input") if name in given.columns else name

    names = {name: free(name) for name in added}
    both = pd.concat([given.rename(columns=names), added], axis=1)
    types = {names.get(name, name): kind for name, kind in given.attrs.get("types", {}).items()}
    codes = [*added, *schema.named("category"), *[schema.label] * bool(schema.classes)]
    both.attrs = given.attrs | {"types": types, "codes": {*map(squeeze, codes)}}
    return both


def table_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {path.name}. End its name with one of {', '.join(SUFFIXES)}.")
    return path.suffix.lower()


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    with table_writer(path) as write:
        write(frame)


@contextmanager
def table_writer(path: str | Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Gives a function that appends a chunk. The file takes its place when the block ends without an error."""
    path = Path(path)
    suffix = table_suffix(path)
    columns: list[str] = []
    writer = _parquet if suffix in PARQUET else sheet_writer if suffix == ".xlsx" else partial(_text, suffix)
    with whole_file(path) as draft, writer(draft) as write:

        def append(frame: pd.DataFrame) -> None:
            columns[:] = columns or frame.columns
            write(frame if list(frame.columns) == columns else frame[columns])

        yield append


def put_in_place(draft: Path, path: Path) -> None:
    """A private file stays private."""
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a file to write, which becomes `path` when the block ends without an error."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        put_in_place(draft, path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror or error}). Free space or choose another place."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _text(suffix: str, path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    with path.open("w", encoding="utf-8", newline="") as file:
        marks: list[str] = []

        def write(frame: pd.DataFrame) -> None:
            if suffix in DELIMITERS:
                if header := not file.tell():
                    marks.extend(_marks(frame, suffix))
                    # Without this, Excel takes UTF-8 for the computer's old code page.
                    file.write("\ufeff" * frame.attrs.get("from_spreadsheet", False))
                file.write(delimited_text(frame, *marks, header=header))
            elif len(frame):
                lines = suffix in JSON_LINES
                text = frame.to_json(
                    orient="records", lines=lines, force_ascii=False, date_format="iso", double_precision=15
                )
                file.write(text if lines else ("," if file.tell() else "[") + text[1:-1])

        yield write
        if suffix == ".json":
            file.write("]\n" if file.tell() else "[]\n")


@contextmanager
def _parquet(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    writers: list[pq.ParquetWriter] = []

    def write(frame: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(_without_attrs(frame), preserve_index=False)
        for name, kind in frame.attrs.get("types", {}).items():
            values = pc.if_else(pc.equal(table[name], ""), None, table[name]).cast(kind)
            # pandas' own description of the columns would turn them back into text.
            table = table.set_column(table.column_names.index(name), name, values).replace_schema_metadata()
        if not writers:
            writers.append(pq.ParquetWriter(path, table.schema))
        writers[0].write_table(table.cast(writers[0].schema))

    try:
        yield write
    finally:
        for writer in writers:
            writer.close()


def _marks(frame: pd.DataFrame, suffix: str) -> tuple[str, str]:
    """The delimiter and the decimal mark. What came with semicolons goes back to a program that expects them."""
    has_semicolons = suffix == ".csv" and frame.attrs.get("delimiter") == ";"
    return ";" if has_semicolons else DELIMITERS[suffix], decimal_mark(frame)


def delimited_text(frame: pd.DataFrame, delimiter: str = ",", decimal: str = ".", *, header: bool = True) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe; numbers stay as they are."""
    safe = _without_attrs(frame)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _defused(safe.iloc[:, position].astype("str")))
    safe.columns = _defused(pd.Series(safe.columns, dtype="str"))
    return safe.to_csv(sep=delimiter, decimal=decimal, index=False, header=header, lineterminator="\r\n")


def _without_attrs(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(frame)


def _defused(cells: pd.Series) -> pd.Series:
    risky = cells.str.match(_FORMULA)
    return cells.mask(risky & ~cells.str.fullmatch(_HARMLESS), "'" + cells) if risky.any() else cells
