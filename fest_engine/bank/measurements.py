"""The values of measured features and formulas on a bank's rows, kept so that a refit need not read the rows."""

import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fest_engine.bank.connection import Connection
from fest_engine.bank.features import FeatureStore
from fest_engine.bank.software import software
from fest_engine.features.feature import Feature


class Measured(NamedTuple):
    samples: np.ndarray
    values: np.ndarray
    """Shape (sides, samples)."""


def _measured_by(feature: Feature) -> str:
    """A feature has room for one set of values, and those of its other states would be wrong."""
    return software() + feature.key.removeprefix(feature.id)


class MeasurementStore:
    def __init__(self, db: Connection, features: FeatureStore) -> None:
        self._db, self._features = db, features
        self._unsaved: defaultdict[str, list[Measured]] = defaultdict(list)

    def find(self, feature: Feature) -> Measured | None:
        """Its samples are in ascending order."""
        query = "SELECT samples, measured FROM measurements WHERE feature = ? AND software = ?"
        if not (row := self._db.execute(query, [feature.id, _measured_by(feature)]).fetchone()):
            return None
        samples = np.frombuffer(row[0], "<i4")
        return Measured(samples, np.frombuffer(row[1], "<f8").reshape(-1, len(samples)))

    def note(self, feature: Feature, measured: Measured) -> None:
        """Most features are measured only to be dropped, so nothing is written before `save`."""
        self._unsaved[feature.key].append(measured)

    def save(self) -> None:
        if not self._unsaved:
            return
        # They can be measured again, so a full disk is no reason to fail the work that they came from.
        with suppress(sqlite3.OperationalError), self._db.writing():
            # A banned feature is compared with every later one, and its ban may be undone.
            kept = self._features.having("active", "banned")
            query = "DELETE FROM measurements WHERE feature NOT IN (SELECT value FROM json_each(?))"
            self._db.execute(query, [json.dumps([feature.id for feature in kept])])
            for feature in (feature for feature in kept if feature.key in self._unsaved):
                parts = [*self._unsaved[feature.key], *filter(None, [self.find(feature)])]
                samples, first = np.unique(np.concatenate([part.samples for part in parts]), return_index=True)
                values = np.hstack([part.values for part in parts])[:, first]
                packed = samples.astype("<i4").tobytes(), values.astype("<f8").tobytes()
                query = "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?)"
                self._db.execute(query, [feature.id, _measured_by(feature), *packed])
        self._unsaved.clear()
