"""Which rows of a new file a bank already holds."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import Variety, input_keys
from fest_engine.data.schema import Schema

NEW = -1
# In a table where inputs repeat more often than this, the same inputs with another label are another case.
REPEATS_BY_CHANCE = 0.01


class Known(NamedTuple):
    """Some of a bank's rows."""

    numbers: np.ndarray
    frame: pd.DataFrame
    target: np.ndarray
    splits: np.ndarray
    groups: np.ndarray


def copies(known: pd.DataFrame, new: pd.DataFrame, schema: Schema) -> np.ndarray:
    """For each new row, whether a known row has the same inputs."""
    return np.isin(input_keys(new, schema), input_keys(known, schema))


def match_rows(known: Known, bank: Variety, new: pd.DataFrame, new_target: np.ndarray, schema: Schema) -> np.ndarray:
    """For each new row, the position of the known row that it is, or NEW. No known row is matched twice."""
    found, keys = np.full(len(new), NEW), input_keys(known.frame, schema)
    if not len(keys):
        return found
    ours = pd.DataFrame({"key": keys, "target": known.target, "row": range(len(keys))})
    theirs = pd.DataFrame({"key": input_keys(new, schema), "target": new_target, "row": range(len(new))})
    corrections = schema.judgeable or bank.rows - bank.distinct <= REPEATS_BY_CHANCE * bank.rows
    for same in (["key", "target"], ["key"])[: 1 + corrections]:
        free = ours[~ours["row"].isin(found)], theirs[found == NEW]
        left, right = (rows.assign(turn=rows.groupby(same).cumcount()) for rows in free)
        pairs = left.merge(right, on=[*same, "turn"])
        found[pairs["row_y"]] = pairs["row_x"]
    return found
