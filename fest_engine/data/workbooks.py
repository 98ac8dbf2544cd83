"""Reading a sheet of a workbook, and writing a table as one."""

import fnmatch
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fest_engine.data import limits
from fest_engine.data.cells import fold, has_fractions, listed, spell, squeeze
from fest_engine.data.grid import tables_in
from fest_engine.data.spellings import decimal_mark
from fest_engine.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
OWN_SHEET = "FEST"
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767
_WITH_SHEET = re.compile(rf"(?i)(.+?(?:{'|'.join(map(re.escape, WORKBOOKS))})(?:\.gz)?)#(.+)")
# A spreadsheet keeps 15 digits, and no leading zero.
_NUMBER = re.compile(r"-?(?=([.,]?[0-9]){1,15}$)(0|[1-9][0-9]*)((?P<mark>[.,])(?P<decimals>[0-9]+))?")
_DATE = re.compile(r"(19[1-9]|2[0-9]{2})[0-9]-[0-9]{2}-[0-9]{2}(?P<time> [0-9]{2}:[0-9]{2}:[0-9]{2})?")


def file_and_sheet(path: Path) -> tuple[Path, str]:
    """`book.xlsx#Orders` names a sheet. Any other path names none."""
    named = _WITH_SHEET.fullmatch(path.name)
    return (path.with_name(named[1]), named[2]) if named and not path.exists() else (path, "")


def sheet_tables(stream: Any, source: str, wanted: str, notes: list[str], typed: set[str]) -> Iterator[pa.Table]:
    """Adds the columns that hold fractions to `typed`."""
    grid = _sheet_grid(stream, source, wanted, notes)
    fractions = [*map(has_fractions, zip(*grid, strict=True))]
    for table in tables_in(([*map(spell, row)] for row in grid), source, notes):
        typed.update(compress(table.column_names, fractions))
        yield table


def _sheet_grid(stream: Any, source: str, wanted: str, notes: list[str]) -> list[list[Any]]:
    """Of the sheet that is `wanted`, or else the largest visible one."""
    _check_size(stream, source)
    book = CalamineWorkbook.from_filelike(stream)
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if wanted and not (names := [name for name in book.sheet_names if fold(name) == fold(wanted)]):
        raise InputError(f"{source} has no sheet {wanted[:60]!r}. Choose one of {listed(book.sheet_names)}.")
    has_merges = ".ods" not in source.lower()
    loaded = (book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names)
    if not (sheets := [sheet for sheet in loaded if sheet.height]):
        return []
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        notes.append(
            f"Read the largest sheet, {largest.name!r}, and not {listed(others)}. "
            f"For another, end the path with its name, as in {source}#{others[0]}."
        )
    grid, (first_row, first_column) = largest.to_python(), largest.start or (0, 0)
    # A value merged down a column belongs to each of its rows, but is stored only in the first.
    for (top, left), (bottom, right) in largest.merged_cell_ranges if has_merges else []:
        if left == right and top >= first_row and 0 <= left - first_column < len(grid[0]):
            for row in grid[top - first_row : bottom - first_row + 1]:
                row[left - first_column] = grid[top - first_row][left - first_column]
    return grid


def _check_size(stream: Any, source: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can take more memory than there is."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            limits.check_bytes(sum(entry.file_size for entry in archive.infolist()), f"The content of {source}")
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                with archive.open(name) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
                if corner:
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                    limits.check_sheet(columns * int(corner[2]), source)
    stream.seek(0)


def is_anothers_workbook(path: Path) -> bool:
    """Whether it has sheets that FEST did not write."""
    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(path) as book:
        return book.sheet_names != [OWN_SHEET]
    return False


@contextmanager
def sheet_writer(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Rows go to the disk as they come. No cell becomes a formula or a link."""
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet, written, mark = book.add_worksheet(OWN_SHEET), 0, ""
    shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))
    sheet.freeze_panes(1, 0)

    def put(row: int, column: int, cell: str, is_code: bool) -> None:
        if len(cell) > LONGEST_CELL:
            raise InputError(f"Data row {row} has a cell of over {LONGEST_CELL:,} characters. Write a .csv file.")
        # As a number, the version 1.10 would be read back as 1.1.
        if (number := _NUMBER.fullmatch(cell)) and number["mark"] in (None, None if is_code else mark):
            pattern = "0." + "0" * len(number["decimals"]) if number["mark"] else "0"
            sheet.write_number(row, column, float(cell.replace(",", ".")), shown_as(pattern))
        elif (date := _DATE.fullmatch(cell)) and (moment := _moment(cell)):
            sheet.write_datetime(row, column, moment, shown_as("yyyy-mm-dd" + " hh:mm:ss" * bool(date["time"])))
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # Given whole, the library would take it for its own markup.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        elif cell:
            sheet.write_string(row, column, cell)

    def write(frame: pd.DataFrame) -> None:
        nonlocal written, mark
        mark = mark or decimal_mark(frame)
        rows = [list(frame.columns)] * (not written) + frame.to_numpy(object).tolist()
        if written + len(rows) > MOST_ROWS or frame.shape[1] > MOST_COLUMNS:
            raise InputError(f"A sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns. Write a .csv file.")
        # A date in too narrow a column shows as ####.
        sheet.set_column(0, frame.shape[1] - 1, 19)
        codes = [squeeze(name) in frame.attrs.get("codes", ()) for name in frame.columns]
        for row, values in enumerate(rows, written):
            for column, value in enumerate(values):
                if isinstance(value, float) and math.isfinite(value):
                    sheet.write_number(row, column, value)
                else:
                    put(row, column, spell(value), codes[column])
        written += len(rows)

    try:
        yield write
    finally:
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _moment(cell: str) -> datetime | None:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return None
