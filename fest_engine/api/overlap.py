"""Which rows of a file to evaluate are not new to the bank."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fest_engine.api.reloads import loaded_before
from fest_engine.bank import Bank
from fest_engine.data.groups import in_groups
from fest_engine.data.matching import relate_new
from fest_engine.data.splits import TEST

# Up to this share of a new file's rows resemble a test row without having come from it.
BY_CHANCE = 0.05


class Overlap(NamedTuple):
    fitted: np.ndarray
    """Which rows copy or nearly copy one that the model was fitted on."""
    sealed: int
    """How many do so with a test row."""
    remarks: str


def find_overlap(bank: Bank, last_sample: int, frame: pd.DataFrame, target: np.ndarray, groups: np.ndarray) -> Overlap:
    kin = bank.lookup.kin_of(bank.lookup.keys_of(frame, groups))
    in_test, count = kin.splits == TEST, len(kin.splits)
    in_fit = ~in_test & (kin.numbers <= last_sample)
    # Rows that only share a group are scored all the same, since many exports number their rows afresh.
    ungrouped = kin._replace(groups=np.full(count, "", object))
    # A new text against a known one is a new contest, so a pair's two texts are compared as one.
    unpaired = bank.schema.model_copy(update={"pair": None})
    related = relate_new(ungrouped, bank.lookup.variety(), frame, np.full(len(frame), "", object), unpaired)
    (copies_fitted, like_fitted), (copies_sealed, like_sealed) = (
        [np.isin(units[count:], units[:count][rows]) for units in related] for rows in (in_fit, in_test)
    )
    known, matched = loaded_before(bank, frame, target, groups)
    copies_sealed |= np.isin(matched, np.flatnonzero(known.splits == TEST))
    copies_fitted |= np.isin(matched, np.flatnonzero((known.splits != TEST) & (known.numbers <= last_sample)))
    fitted = copies_fitted | (like_fitted & ~copies_sealed)
    resembling = int((like_sealed & ~copies_sealed & ~fitted).sum())
    sealed = int(copies_sealed.sum()) + (resembling if resembling > BY_CHANCE * (~fitted).sum() else 0)
    group = bank.schema.group or bank.schema.id_column
    said = f" Left out {fitted.sum():,} row(s) that the model was fitted on, or near-copies." * bool(fitted.any())
    said += f" {sealed:,} of its rows copy sealed test rows, so it counts as a use of those." * bool(sealed)
    if shared := in_groups(groups[~fitted], kin.groups[in_fit]).sum():
        said += f" {shared:,} of the rows share their {group!r} with rows that the model was fitted on"
        said += "; if they are the same cases, that flatters the score."
    return Overlap(fitted, sealed, said)
