"""How much FEST takes on at once. Each limit is far above real use, and is checked before the work is done."""

from fest_engine.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_TEXT_LENGTH = 1_000_000
MAX_PIXELS = 80_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_CLASSES = 200
MIN_ROWS = 10


def check_bytes(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is larger than the limit of {MAX_BYTES:,} bytes. Use a sample of its rows.")


def check_shape(rows: int, columns: int, source: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more than the limit of {MAX_ROWS:,} rows. Use a sample of them.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Remove some.")


def check_sheet(cells: int, source: str) -> None:
    if cells > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet of {source} spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
            "Delete stray cells far from the table, or save it as CSV."
        )


def check_text_length(length: int, where: str) -> None:
    if length > MAX_TEXT_LENGTH:
        raise InputError(f"{where} is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Shorten or split it.")
