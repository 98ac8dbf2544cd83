"""One connection to a bank's file, for one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

BUSY_MILLISECONDS = 120_000


class Connection(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, execute_plugins=False)
        self.execute(f"PRAGMA busy_timeout = {BUSY_MILLISECONDS}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. It takes the write lock first, since a read that turns into a write fails at once in WAL."""
        if self.conn.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise
