"""Which rows of a new file a bank already holds."""

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import input_keys, rows_are_distinctive
from fest_engine.data.schema import Schema

NEW = -1
# In a table where inputs repeat more often than this, the same inputs with another label are another case.
REPEATS_BY_CHANCE = 0.01


def copies(known: pd.DataFrame, new: pd.DataFrame, schema: Schema) -> np.ndarray:
    """For each new row, whether a known row has the same inputs, where that is more than a coincidence."""
    keys = input_keys(known, schema)
    return np.isin(input_keys(new, schema), keys) & rows_are_distinctive(keys, schema)


def match_rows(
    known: pd.DataFrame, known_target: np.ndarray, new: pd.DataFrame, new_target: np.ndarray, schema: Schema
) -> np.ndarray:
    """For each new row, the position of the known row that it is, or NEW. No known row is matched twice."""
    found, keys = np.full(len(new), NEW), input_keys(known, schema)
    if not rows_are_distinctive(keys, schema):
        return found
    ours = pd.DataFrame({"key": keys, "target": known_target.astype(float), "row": range(len(known))})
    theirs = pd.DataFrame({"key": input_keys(new, schema), "target": new_target, "row": range(len(new))})
    corrections = schema.judgeable or ours["key"].duplicated().mean() <= REPEATS_BY_CHANCE
    for same in (["key", "target"], ["key"])[: 1 + corrections]:
        free = ours[~ours["row"].isin(found)], theirs[found == NEW]
        left, right = (rows.assign(turn=rows.groupby(same).cumcount()) for rows in free)
        pairs = left.merge(right, on=[*same, "turn"])
        found[pairs["row_y"]] = pairs["row_x"]
    return found
