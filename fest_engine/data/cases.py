"""Rows that are not independent: one customer's, or copies of one row."""

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import ENOUGH_TEXTS, contents, in_one_order, is_commonplace, row_keys, sharing_any
from fest_engine.data.schema import Schema

# Under this many rows a case, intervals are too narrow by less than a tenth.
NOTICEABLE_SIZE = 1.2
SAME_LABEL = 0.99
MANY_VALUES = 20
# The columns' values could make this many times more rows than there are.
ROOM_TO_DIFFER = 1000


def repeats_are_copies(frame: pd.DataFrame, target: np.ndarray, schema: Schema) -> bool:
    """Whether many rows repeat, label and all, where chance would not: as after oversampling or a join.

    A pair that is there both ways round counts too.
    """
    frame = contents(frame, schema)
    if schema.pair:
        target = np.where(frame[schema.pair[0]] < frame[schema.pair[1]], target, 1 - target)
    particular = ~is_commonplace(keys := row_keys(in_one_order(frame, schema)))
    frame, target, (codes, distinct) = frame[particular], target[particular], pd.factorize(keys[particular])
    if len(distinct) < ENOUGH_TEXTS or len(frame) < NOTICEABLE_SIZE * len(distinct):
        return False
    disagreeing = len(pd.DataFrame({"row": codes, "label": target}).drop_duplicates()) - len(distinct)
    if disagreeing > (1 - SAME_LABEL) * (np.bincount(codes) > 1).sum():
        return False
    sizes = frame.nunique(dropna=False)
    finely_measured = (sizes[schema.named("number")] >= MANY_VALUES).any()
    return schema.judgeable or bool(finely_measured and np.log(sizes).sum() > np.log(ROOM_TO_DIFFER * len(distinct)))


def cases_of(groups: np.ndarray, copied: pd.DataFrame | None, schema: Schema) -> np.ndarray | None:
    """A number from 0 for each row, equal within a case. None where the rows are as good as independent.

    `copied` holds their cells, if equal rows are one case.
    """
    if not len(groups):
        return None
    copies = [] if copied is None else [row_keys(in_one_order(contents(copied, schema), schema))]
    cases = sharing_any(groups, *copies)
    return cases if usual_size(cases) >= NOTICEABLE_SIZE else None


def usual_size(cases: np.ndarray) -> float:
    """Of the case that a row is in, on average."""
    return float((np.bincount(cases) ** 2).sum() / len(cases))
