"""Which files a result may take the place of."""

import os
from pathlib import Path

from fest_engine.data.files import read_chunks
from fest_engine.data.workbooks import is_anothers_workbook
from fest_engine.errors import InputError

ROWS_AT_ONCE = 20_000


def check_free(out: Path, overwrite: bool, source: Path | None = None, *, spared: Path | None = None) -> None:
    """`source` is the table whose rows the result repeats. `spared` is never replaced."""
    if out == spared and out.exists():
        raise InputError(f"The model comes from {out}, which would be lost. Choose another name.")
    if out.is_dir() or (out.exists() and not overwrite):
        raise InputError(f"{out} already exists. Choose another name, or ask to overwrite it.")
    if out.exists() and not os.access(out, os.W_OK):
        raise InputError(f"{out} is write-protected. Choose another name, or lift the protection.")
    if out.suffix.lower() == ".xlsx" and is_anothers_workbook(out):
        raise InputError(f"Overwriting {out} would lose its sheets, formulas and formatting. Choose another name.")
    for chunk in read_chunks(out, ROWS_AT_ONCE) if out == source else ():
        if notes := chunk.attrs["notes"]:
            raise InputError(f"{out} is the input, and part of it would be lost. {notes[0]} Choose another name.")
