"""Judges' answers, each paid for once, and people's corrections as a separate layer."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from fest_engine.bank.connection import Connection
from fest_engine.judging.base import Answer


class StoredAnswer(NamedTuple):
    key: str
    judge: str
    feature: str
    sample: int | None
    probability: float | None
    evidence: str


class AnswerStore:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def find(self, keys: Iterable[str]) -> dict[str, Answer]:
        rows = self._db.execute(
            "SELECT key, probability, evidence FROM answers WHERE key IN (SELECT value FROM json_each(?))",
            [json.dumps(list(keys))],
        )
        return {key: Answer(probability, evidence) for key, probability, evidence in rows}

    def keep(self, answers: Iterable[StoredAnswer]) -> None:
        with self._db.writing():
            self._db.conn.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)", answers)

    def set_corrections(self, corrections: Iterable[tuple[str, int, float]]) -> None:
        """Replace them all. Each is a feature, a sample and a value; of two for one answer, the later counts."""
        with self._db.writing():
            self._db.execute("DELETE FROM corrections")
            self._db.conn.executemany("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?)", corrections)

    def corrections(self, feature: str) -> dict[int, float]:
        return dict(self._db.execute("SELECT sample, value FROM corrections WHERE feature = ?", [feature]))
