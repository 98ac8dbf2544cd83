"""Which rows belong to one customer, author or record."""

import numpy as np
import pandas as pd

from fest_engine.data.cells import Column, columns_of, find_column, squeeze
from fest_engine.data.kinds import KEY_NAME, REPEATING
from fest_engine.data.schema import Schema
from fest_engine.data.values import label_key

# Larger groups, such as shops or regions, would leave too few of them to fill three splits.
LARGEST_SHARE = 0.05


def keys_of(column: Column) -> np.ndarray:
    """Equal for the spellings of one value."""
    encoded = column.cells.dictionary_encode()
    return np.array([label_key(cell) for cell in encoded.dictionary.to_pylist()], object)[encoded.indices.to_numpy()]


def grouping_id(columns: dict[str, Column], schema: Schema) -> str | None:
    """The id that stands in for a group that nobody named.

    One that repeats comes first, and then a text that repeats beside others, as a question does beside its answers.
    An id that does not repeat may still come back, in a later export of the same records.
    """
    found, texts = {}, schema.named("text")
    shared = texts if len(texts + schema.named("image")) > 1 and not schema.pair else []
    for name in [*filter(KEY_NAME.search, schema.ignored), *shared]:
        keys = keys_of(columns[name])
        sizes = pd.Series(keys[keys != ""]).value_counts()
        repeats = len(sizes) < REPEATING * sizes.sum()
        # Dated rows are held out by time, as they will be predicted: the same customers, later.
        usable = not schema.named("date") if repeats else name not in shared
        if usable and len(sizes) and sizes.max() <= max(1, LARGEST_SHARE * len(keys)):
            found[name] = (repeats, name not in shared, len(sizes))
    return max(found, key=found.__getitem__, default=None)


def later_groups(raw: pd.DataFrame, schema: Schema, *, required: bool) -> np.ndarray:
    """Each row's group in later data. Only a group that the user named can be `required`."""
    name, columns = schema.group or schema.id_column, columns_of(raw)
    if name and ((required and schema.group) or squeeze(name) in map(squeeze, columns)):
        return keys_of(columns[find_column(name, columns, "group column")])
    return np.full(len(raw), "", object)


def in_groups(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which rows have one of these groups. An empty key is no group."""
    return pd.Series(groups).isin({*others} - {""}).to_numpy()
