"""The append-only record of who did what and why."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from fest_engine.bank.connection import Connection

SEALED_ROWS = "the sealed test rows"
"""What a "tested" event is `on`, unless it is about a file that holds copies of some."""


class Event(BaseModel):
    id: int
    time: str
    actor: str
    action: str
    feature: str | None
    detail: dict[str, Any]


def _event(row: dict[str, Any]) -> Event:
    return Event(**row | {"detail": json.loads(row["detail"])})


class History:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def record(self, actor: str, action: str, feature: str | None = None, **detail: Any) -> None:
        self._db.execute(
            "INSERT INTO history (time, actor, action, feature, detail) VALUES (?, ?, ?, ?, ?)",
            [datetime.now(UTC).isoformat(timespec="seconds"), actor, action, feature, json.dumps(detail)],
        )

    def events(self, *, action: str | None = None, feature: str | None = None, last: int = -1) -> list[Event]:
        """Oldest first."""
        wanted = {name: value for name, value in {"action": action, "feature": feature}.items() if value}
        where = " AND ".join(f"{name} = :{name}" for name in wanted) or "1"
        rows = self._db.query(
            f"SELECT * FROM history WHERE {where} ORDER BY id DESC LIMIT :last", wanted | {"last": last}
        )
        return [_event(row) for row in rows][::-1]

    def first_rows(self) -> int:
        """How many rows the bank was made with."""
        (created,) = self.events(action="created")
        return sum(created.detail["rows"].values())

    def features_since(self, event: int) -> set[str]:
        """Those that anything has happened to after it."""
        return {feature for (feature,) in self._db.execute("SELECT feature FROM history WHERE id > ?", [event])}

    def latest(self, actions: Sequence[str], most: int) -> list[Event]:
        """Newest first."""
        query = "SELECT * FROM history WHERE action IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?"
        return [_event(row) for row in self._db.query(query, [json.dumps(actions), most])]
