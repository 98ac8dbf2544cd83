"""Finding the table in a grid of cells: delimited text or a worksheet."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from fest_engine.data import limits
from fest_engine.data.cells import STRING, fold
from fest_engine.errors import InputError

SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 500_000
CELLS_AT_ONCE = 2_000_000
LONGEST_LINE = 100_000_000
SHORT_ROWS = "Some rows have fewer cells than the header. Their last columns were read as empty."
TOTALS = {
    "total", "totals", "grand total", "sum", "gesamt", "gesamtergebnis", "summe", "total général", "total general",
    "total geral", "totale", "totale complessivo", "totaal", "eindtotaal", "suma", "итого",
    "合計", "総計", "合计", "总计",
}  # fmt: skip
MOST_FOOTER_ROWS = 10
PHRASE = re.compile(r"[^\W\d]{2}[.,:]?\s+[^\W\d]")
ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")

# A table copied from a chat comes between these.
FENCES = (["```"], ["```csv"], ["```tsv"])

Row = list[str]


def lines_of(text: TextIO) -> Iterator[str]:
    """An endless line is cut, and so refused, before it fills the memory."""
    return iter(lambda: text.readline(LONGEST_LINE), "")


def dialect_of(text: TextIO, source: str) -> dict[str, Any]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_LENGTH))
    sample = text.read(SAMPLE_CHARACTERS) + text.readline(SAMPLE_CHARACTERS)
    if sample.count("\0") > len(sample) / 20 or sample.startswith(("PK\3\4", "PAR1", "%PDF")):
        raise InputError(f"{source} is not a text table. Give it its true ending, such as .xlsx, or save it as CSV.")
    text.seek(0)
    return _dialect(sample)


def delimited_rows(text: TextIO, dialect: dict[str, Any], source: str) -> Iterator[Row]:
    reader = csv.reader(lines_of(text), strict=True, **dialect)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f"{source} cannot be read at line {reader.line_num} ({error}). Look there and above for a quotation mark "
            f'that is not closed or not doubled (""), or a cell of over {limits.MAX_TEXT_LENGTH:,} characters.'
        ) from error


def _dialect(sample: str) -> dict[str, Any]:
    """The delimiter that gives the most rows one width. `csv.Sniffer` is misled by prose and by title rows."""

    def rows(**dialect: Any) -> list[Row]:
        found: list[Row] = []
        try:
            found.extend(islice(filter(None, csv.reader(io.StringIO(sample, newline=""), **dialect)), SAMPLE_ROWS))
        except csv.Error:
            return found
        return found

    def regular_rows(dialect: dict[str, Any]) -> int:
        widths = Counter(len(row) for row in rows(strict=True, **dialect))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if most > 1 and 2 * most >= widths[1] else 0

    spaced = any(len(row) > 1 and all(cell.startswith(" ") for cell in row[1:]) for row in rows()[:1])
    dialects: list[dict[str, Any]] = [
        {"delimiter": "\t"},
        {"delimiter": ";"},
        {"delimiter": ",", "skipinitialspace": spaced},
        {"delimiter": "|"},
        {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
    ]
    best = max(dialects, key=regular_rows)
    return best if regular_rows(best) else {"delimiter": ","}


def tables_in(rows: Iterable[Row], source: str, notes: list[str]) -> Iterator[pa.Table]:
    """The rows under the header, a batch at a time, without titles, empty rows, a closing total or a footer."""
    filled = (row for row in rows if row and (row[0].strip() or "".join(row).strip()) and row not in FENCES)
    head = list(islice(filled, SAMPLE_ROWS))
    if not head:
        return
    start = _header_position(head)
    header = head[start]
    if start:
        notes.append(
            f"Skipped {start} title row(s) above the header, starting with {' '.join(head[0]).strip()[:60]!r}."
        )
    width = len(header)
    limits.check_shape(0, width, source)
    names = column_names(header)
    body = (row for row in chain(head[start + 1 :], filled) if row != header or width == 1)
    size, seen = min(CELLS_AT_ONCE // width, 20_000), 0
    batch = list(islice(body, size))
    while batch:
        following = list(islice(body, size))
        if len(following) <= MOST_FOOTER_ROWS:
            batch, following = batch + following, []
        if not following and width > 2 and (footer := _footer(batch)):
            notes.append(f"Skipped {len(footer)} footer row(s) under the table, starting with {footer[0][0][:60]!r}.")
            del batch[-len(footer) :]
        if not following and _is_total(batch):
            notes.append(f"Skipped the last row, {batch.pop()[0].strip()!r}.")
        for at, row in enumerate(batch):
            if len(row) != width:
                # A cell past the header's end means a stray delimiter, which shifts the rest of its row.
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"Data row {seen + at + 1} of {source} has {len(row)} cells but the header has {width}: "
                        f"{str(row)[:120]}. Put quotation marks round cells that hold the delimiter."
                    )
                if len(row) < width and SHORT_ROWS not in notes:
                    notes.append(SHORT_ROWS)
                batch[at] = row[:width] + [""] * (width - len(row))
        cells = pa.array(batch, pa.list_(STRING)).flatten()
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        yield pa.table([by_column.slice(at * len(batch), len(batch)) for at in range(width)], names=names)
        seen, batch = seen + len(batch), following


def _header_position(head: list[Row]) -> int:
    """The first row that reaches as far to the right as most rows do."""
    used = [[at for at, cell in enumerate(row) if cell.strip()] for row in head]
    reach = np.quantile([places[-1] for places in used], 0.75, method="higher")
    count = min(2, np.quantile([len(places) for places in used], 0.75, method="higher"))
    if np.median([len(row) for row in head]) == 1 and len(head[-1]) == 1:
        return 0
    for position, places in enumerate(used[:30]):
        index_and_one_column = places == [1] and len(head[position]) == 2
        comment = head[position][0].startswith("# ") and len(head[position]) != len(head[-1])
        if places[-1] >= reach and (len(places) >= count or index_and_one_column) and not comment:
            return position
        if len(places) >= 2 and len(places) > 0.75 * (reach + 1):
            return position
    return 0


def _footer(batch: list[Row]) -> list[Row]:
    """Closing rows with only a first cell. Under anything but numbers, dates or codes, they could be samples."""
    lone = list(takewhile(lambda row: not "".join(row[1:]).strip(), reversed(batch)))[::-1]
    if not 0 < len(lone) <= min(MOST_FOOTER_ROWS, len(batch) // 2) or not PHRASE.search(lone[0][0]):
        return []
    above = batch[: -len(lone)]
    cells = [row[0] for row in above[: len(above) - _is_total(above)] if row[0]]
    return lone if cells and all(re.search(r"\d", cell) and not PHRASE.search(cell) for cell in cells) else []


def _is_total(batch: list[Row]) -> bool:
    first = fold(batch[-1][0])
    # A currency's code is no word.
    others = re.sub(r"\b[A-Z]{3}\b(?= ?-?\d)|(?<=\d) ?[A-Z]{3}\b", "", "|".join(batch[-1][1:]))
    return bool(ROW_COUNT.fullmatch(fold("".join(batch[-1])))) or (
        first.rstrip(":") in TOTALS
        and len(batch[-1]) > 1
        and not any(character.isalpha() for character in others)
        and all(fold(row[0]) != first for row in batch[:-1])
    )


def column_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = stem = " ".join(cell.replace("\ufeff", "").split()) or f"unnamed {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)
