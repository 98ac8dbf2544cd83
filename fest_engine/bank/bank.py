"""An open bank."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from fest_engine.bank.answers import AnswerStore
from fest_engine.bank.connection import Connection
from fest_engine.bank.edits import EditStore
from fest_engine.bank.features import FeatureStore
from fest_engine.bank.history import History
from fest_engine.bank.jobs import JobStore
from fest_engine.bank.lookup import RowLookup
from fest_engine.bank.measurements import MeasurementStore
from fest_engine.bank.samples import SampleStore
from fest_engine.data.schema import GIVES_SPLIT, Schema
from fest_engine.errors import InputError
from fest_engine.models.options import ModelOptions, OptionsInForce
from fest_engine.models.problem import Limits
from fest_engine.models.version import Version

# The other options are kept with the limits that edits set.
OWN_SETTINGS = ("goal", "longest_word_list", "downstream")


class Bank:
    def __init__(self, name: str, path: Path, db: Connection) -> None:
        self.name, self.path, self.db = name, path, db
        self.history = History(db)
        self.features = FeatureStore(db, self.history)
        self.answers = AnswerStore(db)
        self.measurements = MeasurementStore(db, self.features)
        self.jobs = JobStore(db)
        self.edits = EditStore(self)

    def get(self, setting: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM settings WHERE name = ?", [setting]).fetchone()
        return json.loads(row[0]) if row else default

    def set(self, setting: str, value: Any) -> None:
        self.db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [setting, json.dumps(value)])

    @cached_property
    def schema(self) -> Schema:
        return Schema.model_validate(self.get("schema"))

    @cached_property
    def samples(self) -> SampleStore:
        return SampleStore(self.db, self.schema)

    @cached_property
    def lookup(self) -> RowLookup:
        return RowLookup(self.db, self.schema, self.samples)

    def options(self) -> OptionsInForce:
        given = {name: value for name in OWN_SETTINGS if (value := self.get(name))}
        return OptionsInForce.model_validate(self.get("limits", {}) | given)

    def limits(self) -> Limits:
        return Limits.model_validate(self.get("limits", {}))

    @property
    def split_column(self) -> str | None:
        """Named by the user, or found in the first data."""
        found = (name for name, reason in self.schema.ignored.items() if reason == GIVES_SPLIT)
        return next(found, self.get("options", {}).get("split"))

    def use_options(self, options: OptionsInForce) -> None:
        limits = options.model_dump()
        with self.db.writing():
            for name in OWN_SETTINGS:
                self.set(name, limits.pop(name))
            self.set("limits", self.get("limits", {}) | limits)

    def add_version(self, version: Version) -> Version:
        """Store a model under the next number. It is not in use until `use_version`."""
        with self.db.writing():
            number = self.last_version() + 1
            version = version.model_copy(update={"number": number, "edits": self.edits.numbers()})
            self.db.execute("INSERT INTO models VALUES (?, ?)", [number, version.model_dump_json()])
        return version

    def use_version(self, number: int) -> None:
        self.set("version", number)

    def version(self, number: int) -> Version:
        row = self.db.execute("SELECT body FROM models WHERE version = ?", [number]).fetchone()
        if not row:
            raise InputError(f"The bank {self.name!r} has no model version {number}. get_history lists the versions.")
        version = Version.model_validate_json(row[0])
        if "options" not in version.model_fields_set:
            version.options = self._options_at(number)
        return version

    def _options_at(self, number: int) -> OptionsInForce:
        """For a version that was stored without them."""
        options = OptionsInForce()
        for event in reversed(self.history.latest(["options", "fitted"], -1)):
            if event.action == "options":
                options = options.changed_by(ModelOptions(**event.detail))
            elif event.detail["version"] == number:
                break
        return options

    def last_version(self) -> int:
        return self.db.execute("SELECT coalesce(max(version), 0) FROM models").fetchone()[0]

    def current(self) -> Version | None:
        number = self.get("version")
        return self.version(number) if number else None

    def fitted(self) -> Version:
        if version := self.current():
            return version
        raise InputError(
            f"The bank {self.name!r} has no model yet. Run evolve, or propose_features, score_features and fit_tree."
        )
