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
        """A question that got no answer is not found: the fault may have passed."""
        query = """
            SELECT key, probability, evidence FROM answers
            WHERE key IN (SELECT value FROM json_each(?)) AND probability IS NOT NULL
        """
        rows = self._db.execute(query, [json.dumps(list(keys))])
        return {key: Answer(probability, evidence) for key, probability, evidence in rows}

    def judge_of(self, feature: str) -> str:
        """The identity of the one that has answered it most, or ""."""
        query = "SELECT judge FROM answers WHERE feature = ? GROUP BY judge ORDER BY count(probability) DESC"
        return next((judge for (judge,) in self._db.execute(query, [feature])), "")

    def keep(self, answers: Iterable[StoredAnswer]) -> None:
        query = """
            INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
            SET probability = excluded.probability, evidence = excluded.evidence WHERE probability IS NULL
        """
        with self._db.writing():
            self._db.conn.executemany(query, answers)

    def set_corrections(self, corrections: Iterable[tuple[str, int, float]]) -> None:
        """Replace them all. Each is a feature, a sample and a value; of two for one answer, the later counts."""
        with self._db.writing():
            self._db.execute("DELETE FROM corrections")
            self._db.conn.executemany("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?)", corrections)

    def corrections(self, feature: str) -> dict[int, float]:
        return dict(self._db.execute("SELECT sample, value FROM corrections WHERE feature = ?", [feature]))
