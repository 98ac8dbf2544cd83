"""The features of a bank. Each change of status is recorded in the history."""

import json
import re
from collections.abc import Iterable
from typing import Any

from fest_engine.bank.connection import Connection
from fest_engine.bank.history import History
from fest_engine.errors import InputError
from fest_engine.features.feature import Feature, FeatureStatus, Proposal


def _feature(row: dict[str, Any]) -> Feature:
    return Feature(**row | {"columns": json.loads(row["columns"]), "state": json.loads(row["state"])})


def _unspaced(definition: str) -> str:
    return re.sub(r"""(["'`].*?["'`]|\b \b)|\s""", r"\1", definition.strip()).replace("'", '"')


class FeatureStore:
    def __init__(self, db: Connection, history: History) -> None:
        self._db, self._history = db, history

    def having(self, *statuses: FeatureStatus) -> list[Feature]:
        """In the order they were added; all of them when no status is given."""
        rows = self._db.query("SELECT * FROM features ORDER BY rowid")
        return [_feature(row) for row in rows if not statuses or row["status"] in statuses]

    def get(self, feature: str) -> Feature:
        """By id, name or definition."""
        query = (
            "SELECT * FROM features WHERE ? COLLATE NOCASE IN (id, name, definition) ORDER BY status = 'active' DESC"
        )
        for row in self._db.query(query, [feature.strip()]):
            return _feature(row)
        # A definition is stored in one spelling, which need not be the one that was proposed.
        if same := [one for one in self.having() if _unspaced(one.definition) == _unspaced(feature)]:
            return same[0]
        raise InputError(f"There is no feature {feature[:100]!r}. describe_bank lists the features and their ids.")

    def children(self, feature: str) -> list[Feature]:
        return [_feature(row) for row in self._db.query("SELECT * FROM features WHERE parent = ?", [feature])]

    def meaning(self, meaning: str) -> Feature | None:
        return next(map(_feature, self._db.query("SELECT * FROM features WHERE meaning = ?", [meaning])), None)

    def add(self, feature: Feature, meaning: str, proposal: Proposal, proposer: str) -> Feature:
        with self._db.writing():
            number = self._db.execute("SELECT count(*) + 1 FROM features").fetchone()[0]
            feature = feature.model_copy(update={"id": f"f{number}"})
            row = feature.model_dump() | {"meaning": meaning}
            row |= {"columns": json.dumps(row["columns"]), "state": json.dumps(row["state"])}
            self._db.execute(f"INSERT INTO features ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
            self._history.record(proposer, "proposed", feature.id, reason=proposal.reason, samples=proposal.sample_ids)
        return feature

    def rename(self, feature: Feature, name: str, actor: str) -> None:
        with self._db.writing():
            self._db.execute("UPDATE features SET name = ? WHERE id = ?", [name, feature.id])
            self._history.record(actor, "renamed", feature.id, reason=f"it was called {feature.name}")

    def set_state(self, identifier: str, state: dict[str, Any]) -> None:
        self._db.execute("UPDATE features SET state = ? WHERE id = ?", [json.dumps(state), identifier])

    def pin_only(self, identifiers: Iterable[str]) -> None:
        query = "UPDATE features SET pinned = NOT pinned WHERE pinned != (id IN (SELECT value FROM json_each(?)))"
        self._db.execute(query, [json.dumps(list(identifiers))])

    def move(self, feature: Feature, status: FeatureStatus, actor: str, reason: str, **detail: Any) -> None:
        """Change the status, unless someone else has changed it since `feature` was read."""
        with self._db.writing():
            changed = self._db.execute(
                "UPDATE features SET status = ? WHERE id = ? AND status = ? AND pinned = ?",
                [status, feature.id, feature.status, feature.pinned],
            ).rowcount
            if changed:
                action = {"candidate": "revived", "active": "kept"}.get(status, status)
                self._history.record(actor, action, feature.id, reason=reason, **detail)
