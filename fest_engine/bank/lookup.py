"""An index that finds the rows which new ones may repeat or resemble, without reading the others."""

import json

import numpy as np
import pandas as pd

from fest_engine.bank.connection import Connection
from fest_engine.bank.samples import SampleStore, StoredImage
from fest_engine.bank.software import software
from fest_engine.data.duplicates import LONG_CHAIN, Variety, cell_keys, image_keys, input_keys, kin_keys
from fest_engine.data.looks import look_at, whereabouts
from fest_engine.data.matching import Known
from fest_engine.data.resaved import restored, rough_keys
from fest_engine.data.schema import Schema

ROWS_AT_ONCE = 100_000
ALL = -1


def _short(keys: np.ndarray) -> np.ndarray:
    """Six bytes each in the file. A clash only finds a row too many, since those found are then compared in full."""
    return (keys >> np.uint64(17)).astype(np.int64)


def _listed(keys: np.ndarray) -> str:
    return json.dumps(np.unique(_short(keys[keys != 0])).tolist())


class RowLookup:
    """It reaches test rows, so nothing that it finds may be shown."""

    def __init__(self, db: Connection, schema: Schema, samples: SampleStore) -> None:
        self._db, self._schema, self._samples = db, schema, samples
        self._has_details = bool(schema.named("number") or schema.named("date"))

    def enter(self, frame: pd.DataFrame, groups: np.ndarray) -> None:
        """Index the rows that follow the last one indexed."""
        for start in range(0, len(frame), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            self.enter_keys(self.keys_of(frame.iloc[rows], groups[rows]))

    def keys_of(self, frame: pd.DataFrame, groups: np.ndarray) -> np.ndarray:
        """Shape (rows, keys). The first stands for the very same inputs, and the others for relatives."""
        rough = [rough_keys(frame, self._schema)] if self._has_details else []
        return np.column_stack([input_keys(frame, self._schema), *rough, kin_keys(frame, groups, self._schema)])

    def enter_keys(self, keys: np.ndarray) -> None:
        with self._db.writing():
            indexed = self._indexed()
            query = "SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT key FROM sample_keys)"
            fresh = self._db.execute(query, [_listed(keys[:, 0])]).fetchone()[0]
            self._insert(_short(keys[keys != 0]), indexed.rows + 1 + np.nonzero(keys)[0])
            state = json.dumps([software(), indexed.rows + len(keys), indexed.distinct + fresh])
            self._db.execute("INSERT OR REPLACE INTO settings VALUES ('indexed', ?)", [state])

    def forget(self) -> None:
        """Have every row indexed again when it is next needed."""
        self._db.execute("DELETE FROM settings WHERE name = 'indexed'")

    def variety(self) -> Variety:
        """Of all the rows. A bank that was made by other software is indexed here, once."""
        earlier = []
        if not self._indexed().rows:
            # They are all that a moved image can be known by, if its row has no look yet.
            earlier = self._db.execute("SELECT * FROM sample_keys").fetchall() if self._schema.named("image") else []
            self._db.execute("DELETE FROM sample_keys")
        # Samples are numbered from 1 with no gaps.
        while (indexed := self._indexed()).rows < self._samples.last_number():
            behind = self._samples.known(list(range(indexed.rows + 1, indexed.rows + 1 + ROWS_AT_ONCE)))
            self.enter(behind.frame, behind.groups)
        if earlier:
            self._insert(*np.transpose(earlier))
        return indexed

    def copies_of(self, frame: pd.DataFrame) -> Known:
        """Every row with the same inputs as one of these; or none, where that would be a coincidence."""
        if not self.variety().is_distinctive(self._schema):
            return self._samples.known([])
        return self._having(input_keys(frame, self._schema), ALL)

    def as_stored(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With the seconds and digits of the bank's own rows, where these are those rows cut short."""
        if not self._has_details or not self.variety().is_distinctive(self._schema):
            return frame
        return restored(frame, self._having(rough_keys(frame, self._schema), LONG_CHAIN).frame, self._schema)

    def relocate_images(self, frame: pd.DataFrame) -> list[str]:
        """Point rows whose images are gone to the same pictures among these. Gives a note, if there are any."""
        if not (columns := self._schema.named("image")):
            return []
        self.variety()
        stored = [(image, (image.path, image.look)) for image in self._with_looks(frame) if image.look]
        found = whereabouts({seen for _, seen in stored}, pd.unique(frame[columns].to_numpy().ravel()))
        changes = [(image, found[seen]) for image, seen in stored if seen in found]
        with self._db.writing():
            self._samples.set_images(image._replace(path=path, look=look_at(path)) for image, path in changes)
            changed = self._samples.known(sorted({image.sample for image, _ in changes}))
            keys = self.keys_of(changed.frame, changed.groups)
            self._insert(_short(keys[keys != 0]), changed.numbers[np.nonzero(keys)[0]])
        moved = {image.sample for image, path in changes if path != image.path}
        note = f"Found the images of {len(moved):,} known row(s) in a new place, where they are read from now on."
        return [note] * bool(moved)

    def kin_of(self, keys: np.ndarray) -> Known:
        """Rows that may have to share a split with one of these. Related rows already share theirs, so a few do."""
        self.variety()
        return self._having(keys, LONG_CHAIN)

    def in_groups(self, groups: np.ndarray) -> Known:
        """Every row that is in one of them, or once was."""
        self.variety()
        return self._having(cell_keys(groups), ALL)

    def with_images(self, paths: pd.Series) -> Known:
        return self._having(image_keys(paths), ALL)

    def regroup(self, numbers: np.ndarray, groups: np.ndarray) -> None:
        with self._db.writing():
            self._samples.set_groups(dict(zip(numbers.tolist(), groups, strict=True)))
            self._insert(_short(cell_keys(groups[groups != ""])), numbers[groups != ""])

    def note_evaluated(self, frame: pd.DataFrame) -> None:
        query = "INSERT OR IGNORE INTO evaluated SELECT value FROM json_each(?)"
        self._db.execute(query, [_listed(np.concatenate(self._marks(frame)))])

    def evaluated(self, frame: pd.DataFrame) -> np.ndarray:
        """Which of these rows a model has been scored on."""
        query = "SELECT value FROM json_each(?) WHERE value IN (SELECT key FROM evaluated)"
        marks = self._marks(frame)
        found = [key for (key,) in self._db.execute(query, [_listed(np.concatenate(marks))])]
        return np.logical_or.reduce(np.isin(_short(np.stack(marks)), found))

    def _with_looks(self, frame: pd.DataFrame) -> list[StoredImage]:
        """Rows that were stored without one get it now. Their files may have moved, and then the index knows them."""
        images = self._samples.images()
        if not (unseen := [image for image in images if not image.look]):
            return images
        columns = self._schema.named("image")
        # A caption may have been edited since. But an image's own key does not say which of several columns it is in.
        keys = input_keys(frame, self._schema) if columns[1:] else image_keys(frame[columns[0]])
        paths = dict(zip(_short(keys).tolist(), frame[columns].to_dict("records"), strict=True))
        query = "SELECT key, sample FROM sample_keys WHERE key IN (SELECT value FROM json_each(?))"
        found = {sample: paths[key] for key, sample in self._db.execute(query, [_listed(keys)])}
        looks = (look_at(found.get(image.sample, {}).get(image.column, image.path)) for image in unseen)
        self._samples.set_images(image._replace(look=look) for image, look in zip(unseen, looks, strict=True))
        return self._samples.images()

    def _insert(self, short: np.ndarray, samples: np.ndarray) -> None:
        # In the index's own order, each of its pages is written once.
        order = np.argsort(short)
        entries = zip(short[order].tolist(), samples[order].tolist(), strict=True)
        with self._db.writing():
            self._db.conn.executemany("INSERT OR IGNORE INTO sample_keys VALUES (?, ?)", entries)

    def _marks(self, frame: pd.DataFrame) -> list[np.ndarray]:
        """What a row is known again by: the file as a whole, and its own inputs unless they repeat by chance."""
        keys = input_keys(frame, self._schema)
        return [np.full_like(keys, keys.sum())] + [keys] * self.variety().is_distinctive(self._schema)

    def _indexed(self) -> Variety:
        row = self._db.execute("SELECT value FROM settings WHERE name = 'indexed'").fetchone()
        made_by, rows, distinct = json.loads(row[0]) if row else ("", 0, 0)
        return Variety(rows, distinct) if made_by == software() else Variety(0, 0)

    def _having(self, keys: np.ndarray, most_for_each: int) -> Known:
        query = """
            SELECT DISTINCT samples.id FROM json_each(?) AS wanted CROSS JOIN samples
            ON samples.id IN (SELECT sample FROM sample_keys WHERE key = wanted.value LIMIT ?) ORDER BY 1
        """
        return self._samples.known([number for (number,) in self._db.execute(query, [_listed(keys), most_for_each])])
