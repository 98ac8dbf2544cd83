"""Which rows belong to one customer, author or record."""

import numpy as np
import pandas as pd

from fest_engine.data.cells import Column, columns_of, find_column, optional_column, replace
from fest_engine.data.habits import as_usual
from fest_engine.data.kinds import FEW_VALUES, KEY_NAME, PERSON_NAME, REPEATING
from fest_engine.data.matching import MOST_STOCK_WORDS
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import words
from fest_engine.data.values import label_key

# Larger groups, such as shops or regions, would leave too few of them to fill three splits.
LARGEST_SHARE = 0.05
# A text that is a group has at most this share of different values. A short one in more rows than a thread has is a
# stock phrase, which new rows will have too.
SHARED, LONGEST_THREAD = 0.67, 10
ANYONE = r"^\s*(\[deleted\]|anonymous|guest)\s*$"
# No key has a tab, so an earlier id behind one is never taken for a group of the same number.
EARLIER = "\t"
REPLY = r"(?i)^\s*((re|fwd?|aw|wg)\s*:\s*)+"


def keys_of(column: Column) -> np.ndarray:
    """Equal for the spellings of one value."""
    encoded = column.cells.dictionary_encode()
    keys = [label_key(cell) for cell in replace(encoded.dictionary, f"{REPLY}|{ANYONE}", "").to_pylist()]
    return np.array(keys, object)[encoded.indices.to_numpy()]


def choose_id(columns: dict[str, Column], schema: Schema, notes: list[str]) -> None:
    """Fills in the schema's `id_column`, and says what that means for the scores."""
    if not (found := _possible_groups(columns, schema, list(schema.ignored))):
        return
    schema.id_column = name = next(iter(found))
    if name in schema.columns:
        notes.append(f"Rows with the same {name!r} stay in one split, so the scores are for new ones.")
        return
    remedy = " (keep it to use its values)" * bool(PERSON_NAME.search(name))
    schema.ignored[name] = f"it is an id, and rows that share it stay in one split{remedy}"
    if texts := [other for other in found if other in schema.columns]:
        notes.append(
            f"Rows with the same {texts[0]!r} lie in several splits, so the scores are for known ones. To score new "
            "ones, name it as the group and keep it."
        )


def later_id(columns: dict[str, Column], schema: Schema, kept: set[str]) -> str | None:
    """A column that repeats in later data as a group does. Beside texts, a few authors may have become a feature."""
    people = [name for name in schema.named("category") if schema.judgeable and PERSON_NAME.search(name)]
    outgrown = [
        name for name in people if name in columns.keys() - kept and len(columns[name].cells.unique()) > FEW_VALUES
    ]
    found = _possible_groups(columns, schema, [*schema.ignored, *outgrown])
    return next((name for name, repeats in found.items() if repeats), None)


def _possible_groups(columns: dict[str, Column], schema: Schema, spare: list[str]) -> dict[str, bool]:
    """The columns that could stand in for a group that nobody named, the best first, and whether each repeats.

    That is an id that repeats, then a text that repeats as a question does beside its answers, then a person's name.
    An id that does not repeat may still come back, in a later export of the same records.
    """
    found, texts = {}, schema.named("text")
    shared = texts if len(texts + schema.named("image")) > 1 and not schema.pair else []
    ids = [name for name in spare if KEY_NAME.search(name) or PERSON_NAME.search(name)]
    for name in (name for name in ids + shared if name in columns):
        keys = keys_of(columns[name])
        sizes = pd.Series(keys[keys != ""]).value_counts()
        repeats = len(sizes) < REPEATING * sizes.sum()
        # Dated rows are held out by time, as they will be predicted: the same customers, later.
        usable = not (repeats and schema.named("date")) and (name in ids or _is_shared(sizes))
        if usable and len(sizes) and sizes.max() <= max(1, LARGEST_SHARE * len(keys)):
            found[name] = (repeats, bool(KEY_NAME.search(name)), name in shared, len(sizes))
    return {name: found[name][0] for name in sorted(found, key=found.__getitem__, reverse=True)}


def _is_shared(sizes: pd.Series) -> bool:
    """`sizes` counts the rows of each text, the commonest first."""
    if not 0 < len(sizes) <= SHARED * sizes.sum():
        return False
    is_short = np.median([len(words(text)) for text in sizes.index[:20]]) <= MOST_STOCK_WORDS
    return not (is_short and sizes[:20].median() > LONGEST_THREAD)


def later_groups(raw: pd.DataFrame, schema: Schema, *, required: bool) -> np.ndarray:
    """Each row's group in later data. Only a group that the user named can be `required`."""
    if required and schema.group:
        find_column(schema.group, columns_of(raw), "group column")
    groups = _later_keys(raw, schema.group or schema.id_column, schema)
    return np.where(groups == "", earlier_ids(raw, schema), groups)


def earlier_ids(raw: pd.DataFrame, schema: Schema) -> np.ndarray:
    ids = _later_keys(raw, schema.earlier_id, schema)
    return np.where(ids == "", "", EARLIER + ids)


def _later_keys(raw: pd.DataFrame, name: str | None, schema: Schema) -> np.ndarray:
    if not (name and (column := optional_column(name, columns_of(raw)))):
        return np.full(len(raw), "", object)
    if schema.columns.get(name, "category") == "category" and (habit := schema.habits.get(name)):
        column = Column(name, as_usual(column.cells, habit), column.rows)
    return keys_of(column)


def in_groups(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which rows have one of these groups. An empty key is no group."""
    return pd.Series(groups).isin({*others} - {""}).to_numpy()
