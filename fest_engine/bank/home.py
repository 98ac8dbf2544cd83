"""The folder of banks: naming, creating and opening them."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from fest_engine.bank.bank import Bank
from fest_engine.bank.connection import Connection
from fest_engine.bank.migrations import FORMAT, migrations
from fest_engine.errors import ConfigurationError, InputError
from fest_engine.settings import load_settings

NAME = re.compile(r"[^\W_][\w-]{0,63}")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def bank_names() -> list[str]:
    return sorted(path.stem for path in load_settings().home.expanduser().glob("*.db") if NAME.fullmatch(path.stem))


def bank_path(name: str) -> Path:
    if not NAME.fullmatch(name) or WINDOWS_DEVICE.fullmatch(name):
        raise InputError(
            f"{name[:80]!r} cannot name a bank. Use up to 64 letters, digits, - and _, as in hotel-reviews."
        )
    return load_settings().home.expanduser() / f"{name}.db"


@contextmanager
def open_bank(name: str) -> Iterator[Bank]:
    path = bank_path(name)
    if not path.exists():
        known = ", ".join(bank_names()[:30]) or "none yet"
        raise InputError(
            f"There is no bank named {name!r} (banks: {known}). Make it with create_bank or `fest evolve`."
        )
    with explaining_faults(path), Connection(path) as db:
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise ConfigurationError(f"The bank {name!r} was saved by a newer FEST (format {found}). Upgrade FEST.")
        if not found:
            raise sqlite3.DatabaseError("not a FEST bank")
        if found < FORMAT:
            with FileLock(path.with_suffix(".format.lock")):
                _migrate(db)
        yield Bank(name, path, db)


@contextmanager
def new_bank(name: str) -> Iterator[Bank]:
    """A bank that appears under its name only once it is whole."""
    path = bank_path(name)
    draft = path.with_suffix(".draft")
    with explaining_faults(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise ConfigurationError(
                f"Cannot keep banks in {path.parent} ({error.strerror}). Make room there, or set FEST_HOME."
            ) from error
        with FileLock(path.with_suffix(".format.lock")):
            if path.exists():
                raise InputError(f"A bank named {name!r} already exists. Choose another name, or delete it first.")
            draft.unlink(missing_ok=True)
            try:
                with Connection(draft) as db:
                    _migrate(db)
                    with db.writing():
                        yield Bank(name, path, db)
                    db.enable_wal()
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def _migrate(db: Connection) -> None:
    migrations.apply(db)
    db.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise ConfigurationError(
            f"Could not use {path}: {error}. Check that its disk has room and that you may write there, then try "
            "again; everything saved so far is kept."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise InputError(
            f"The bank file {path} is damaged ({error}). Restore a backup, or delete the bank and make it again."
        ) from error
