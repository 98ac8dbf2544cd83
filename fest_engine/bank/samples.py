"""The labelled rows of a bank."""

import json
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fest_engine.bank.connection import Connection
from fest_engine.data.images import file_version
from fest_engine.data.looks import REPLACED, Look, look_at
from fest_engine.data.matching import Known
from fest_engine.data.schema import Schema, Split
from fest_engine.errors import InputError

# Without it, data that its owner generated from the same seed would be drawn in the order of its first column.
OWN_STREAM = 0xFE57
LOOKS = "\tlooks"
"""Beside a row's cells: by column, the look of its image when the bank took it in."""


class Samples(NamedTuple):
    frame: pd.DataFrame
    """A typed frame, indexed by sample id."""
    target: np.ndarray


class Draw(NamedTuple):
    """Samples whose cells have not been read."""

    numbers: np.ndarray
    target: np.ndarray


class StoredImage(NamedTuple):
    sample: int
    column: str
    path: str
    look: Look | None
    """None in a bank that was made before looks were kept."""


def _look(row: dict[str, Any], column: str) -> Look | None:
    return Look(*look) if (look := row.get(LOOKS, {}).get(column)) else None


def sample_id(number: int) -> str:
    return f"s{number}"


def sample_number(identifier: str) -> int:
    digits = identifier.strip().lower().removeprefix("s")
    if not (digits.isdecimal() and len(digits) < 18):
        raise InputError(f"{identifier[:40]!r} is not a sample id. They look like s12; get_examples shows some.")
    return int(digits)


class SampleStore:
    def __init__(self, db: Connection, schema: Schema) -> None:
        self._db, self._schema = db, schema

    def add(self, frame: pd.DataFrame, target: np.ndarray, splits: np.ndarray, groups: np.ndarray, seed: int) -> None:
        # A fixed random place for each row makes any prefix a fair sample that survives the adding of rows.
        draws = np.random.default_rng([seed, self.last_number(), OWN_STREAM]).random(len(frame))
        dates = {name: frame[name].dt.strftime("%Y-%m-%dT%H:%M:%S") for name in self._schema.named("date")}
        names, cells = list(frame.columns), pd.DataFrame(dict(frame.items()) | dates).to_numpy(dtype=object, copy=True)
        cells[pd.isna(cells)] = None
        images, records = self._schema.named("image"), (dict(zip(names, row, strict=True)) for row in cells.tolist())
        if images:
            records = (row | {LOOKS: {name: look_at(row[name]) for name in images}} for row in records)
        rows = [json.dumps(row, ensure_ascii=False) for row in records]
        labels = map(self._schema.spell, target)
        with self._db.writing():
            self._db.conn.executemany(
                "INSERT INTO samples (split, label, target, group_key, draw, data) VALUES (?, ?, ?, ?, ?, ?)",
                zip(map(str, splits), labels, target.tolist(), map(str, groups), draws.tolist(), rows, strict=True),
            )

    def relabel(self, targets: dict[int, float]) -> None:
        rows = [(self._schema.spell(target), target, number) for number, target in targets.items()]
        with self._db.writing():
            self._db.conn.executemany("UPDATE samples SET label = ?, target = ? WHERE id = ?", rows)

    def images(self) -> list[StoredImage]:
        """Those of test rows too."""
        rows = ((number, json.loads(data)) for number, data in self._db.execute("SELECT id, data FROM samples"))
        names = self._schema.named("image")
        return [
            StoredImage(number, name, row[name], _look(row, name))
            for number, row in rows
            for name in names
            if row[name]
        ]

    def set_images(self, images: Iterable[StoredImage]) -> None:
        rows = [(json.dumps({name: path, LOOKS: {name: look}}), number) for number, name, path, look in images]
        with self._db.writing():
            self._db.conn.executemany("UPDATE samples SET data = json_patch(data, ?) WHERE id = ?", rows)

    def set_groups(self, groups: dict[int, str]) -> None:
        rows = ((group, number) for number, group in groups.items())
        with self._db.writing():
            self._db.conn.executemany("UPDATE samples SET group_key = ? WHERE id = ?", rows)

    def known(self, numbers: list[int]) -> Known:
        """Rows of any split. It is for matching new rows, and nothing of it may be shown."""
        rows = self._select("samples.id, target, data, split, group_key", numbers)
        found, splits, groups = (np.array([row[place] for row in rows], object) for place in (0, 3, 4))
        return Known(found.astype(int), *self._typed([row[:3] for row in rows]), splits, groups)

    def groups(self, numbers: list[int]) -> np.ndarray:
        return np.array([group for (group,) in self._select("group_key", numbers)], object)

    def groups_repeat(self) -> bool:
        query = "SELECT 1 FROM samples WHERE group_key != '' GROUP BY group_key HAVING count(*) > 1 LIMIT 1"
        return bool(self._db.execute(query).fetchone())

    def first_held_out_date(self) -> np.datetime64:
        """Of the validation and test rows, by the column that orders the split. NaT if there is none."""
        query = "SELECT min(value) FROM samples, json_each(data) WHERE split IN ('validation', 'test') AND key = ?"
        first = self._schema.date and self._db.execute(query, [self._schema.date]).fetchone()[0]
        return np.datetime64(first or "NaT", "us")

    def last_unsealed_date(self, first: int, last: int) -> np.datetime64:
        """Of the training and validation rows with these numbers and those between. NaT if there is none."""
        query = """
            SELECT max(value) FROM samples, json_each(data)
            WHERE samples.id BETWEEN ? AND ? AND split != 'test' AND key = ?
        """
        return np.datetime64(self._db.execute(query, [first, last, self._schema.date]).fetchone()[0] or "NaT", "us")

    def last_number(self) -> int:
        return self._db.execute("SELECT coalesce(max(id), 0) FROM samples").fetchone()[0]

    def counts(self) -> dict[str, int]:
        # Samples are numbered from 1 with no gaps, so the largest split need not be counted.
        query = """
            SELECT max(id), (SELECT count(*) FROM samples WHERE split = 'test'),
            (SELECT count(*) FROM samples WHERE split = 'validation') FROM samples
        """
        rows, test, validation = self._db.execute(query).fetchone()
        counts = {"test": test, "train": (rows or 0) - test - validation, "validation": validation}
        return {split: count for split, count in counts.items() if count}

    def class_counts(self, split: Split) -> np.ndarray:
        query = "SELECT count(*) FROM samples WHERE split = ? AND target = ?"
        return np.array([self._db.execute(query, [split, n]).fetchone()[0] for n in range(len(self._schema.classes))])

    def draw(self, split: Split, most: int) -> Draw:
        """A random sample of a split, always in the same order."""
        # Only this index holds the targets. Going through it is far faster than visiting each row for its target.
        query = """
            SELECT id, target FROM samples INDEXED BY samples_by_class WHERE split = :split AND draw <= coalesce(
                (SELECT draw FROM samples WHERE split = :split ORDER BY draw LIMIT 1 OFFSET :most), 1
            ) ORDER BY draw, id LIMIT :most
        """
        rows = np.fromiter(self._db.execute(query, {"split": split, "most": most}), "i8, f8")
        return Draw(rows["f0"].copy(), rows["f1"].copy())

    def draw_balanced(self, most: int) -> Draw:
        """Training rows with the classes taking turns, so that even a short prefix has the rare ones."""
        if self._schema.target == "numeric":
            return self.draw("train", most)
        kinds = range(len(self._schema.classes))
        classes = [self._first("split = 'train' AND target = ?", kind, most) for kind in kinds]
        order = np.argsort(np.concatenate([np.arange(len(rows)) for rows in classes]), kind="stable")[:most]
        target = np.repeat(np.arange(len(classes), dtype=float), [len(rows) for rows in classes])
        return Draw(np.concatenate(classes)[order], target[order])

    def drawn(self, split: Split, most: int = -1) -> Samples:
        return self.numbered(self._first("split = ?", split, most).tolist())

    def balanced(self, most: int) -> Samples:
        return self.numbered(self.draw_balanced(most).numbers.tolist())

    def shown(self, identifiers: Sequence[str]) -> Samples:
        """Rows to put before a person or a model. Test rows are refused."""
        numbers = [sample_number(identifier) for identifier in identifiers]
        for number in numbers:
            if self.split_of(number) == "test":
                raise InputError(f"{sample_id(number)} is a sealed test row. Pick a sample that get_examples shows.")
        return self.numbered(numbers)

    def split_of(self, number: int) -> Split:
        row = self._db.execute("SELECT split FROM samples WHERE id = ?", [number]).fetchone()
        if not row:
            raise InputError(f"There is no sample {sample_id(number)}. get_examples shows samples with their ids.")
        return row[0]

    def numbered(self, numbers: list[int]) -> Samples:
        return self._typed(self._select("samples.id, target, data", numbers))

    def _first(self, condition: str, value: object, most: int) -> np.ndarray:
        """Sample numbers in the order of the draw. As one text, they arrive several times faster than row by row."""
        query = f"SELECT group_concat(id) FROM (SELECT id FROM samples WHERE {condition} ORDER BY draw LIMIT ?)"
        return np.fromstring(self._db.execute(query, [value, most]).fetchone()[0] or "", int, sep=",")

    def _select(self, columns: str, numbers: list[int]) -> list[tuple]:
        query = f"SELECT {columns} FROM json_each(?) JOIN samples ON samples.id = value ORDER BY key"
        return self._db.execute(query, [json.dumps(numbers)]).fetchall()

    def _typed(self, rows: list[tuple]) -> Samples:
        columns = self._schema.columns
        records = [json.loads(data) for *_, data in rows]
        for name, row in product(self._schema.named("image"), records):
            # The picture that has taken the name may be a test row's, and has not this row's label.
            if (look := _look(row, name)) and file_version(row[name]) and not look.is_picture(row[name]):
                row[name] += REPLACED
        cells = np.array([[*map(row.get, columns)] for row in records], dtype=object)
        cells = cells.reshape(len(rows), len(columns))
        types = {"number": "float64", "date": "datetime64[us]"}
        index = pd.Index([sample_id(number) for number, *_ in rows], dtype=object)
        typed = {
            name: cells[:, place].astype(float)
            if kind == "number"
            else pd.array(cells[:, place], types.get(kind, "str"))
            for place, (name, kind) in enumerate(columns.items())
        }
        return Samples(pd.DataFrame(typed, index=index), np.array([target for _, target, _ in rows]))
