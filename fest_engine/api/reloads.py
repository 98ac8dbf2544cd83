"""Knowing a file again by the order of its rows, in a table where single rows repeat by chance."""

from itertools import pairwise

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.duplicates import input_keys
from fest_engine.data.matching import SAME_VOTES, Known

# Sorted rows can start alike by chance, so this many have to differ from the row before.
FEWEST_CHANGES = 30
# Next week's labels for the same roster agree too, where one label is far the commonest.
SHARE_OF_CHANCE_DISAGREEMENT = 1 / 3


def loaded_before(bank: Bank, frame: pd.DataFrame, target: np.ndarray) -> Known:
    """The bank's rows that these start with: some of its loads, each in its own order."""
    variety = bank.lookup.variety()
    if variety.is_distinctive(bank.schema):
        return bank.samples.known([])
    added = (event.detail.get("samples", (0, 0)) for event in bank.history.events(action="added data"))
    starts = [1, *(first for first, count in added if count > FEWEST_CHANGES), variety.rows + 1]
    keys, edited, found = input_keys(frame, bank.schema), list(bank.edits.ever_relabelled()), list[int]()
    for first, end in pairwise(starts):
        load = list(range(first, min(end, first + len(frame) - len(found))))
        rows = slice(len(found), len(found) + len(load))
        goes_on = found[-1:] == [first - 1]
        if not (load and (goes_on or np.count_nonzero(np.diff(keys[rows])) >= FEWEST_CHANGES)):
            continue
        # A few rows settle most files.
        for count in (FEWEST_CHANGES, len(load)):
            known = bank.samples.known(load[:count])
            if (input_keys(known.frame, bank.schema) != keys[rows][:count]).any():
                break
        else:
            as_loaded = ~np.isin(load, edited)
            found += load * _are_the_same_labels(known.target[as_loaded], target[rows][as_loaded])
    return bank.samples.known(found)


def _are_the_same_labels(ours: np.ndarray, theirs: np.ndarray) -> bool:
    by_chance = (
        1 - (pd.Series(ours).value_counts(normalize=True) * pd.Series(theirs).value_counts(normalize=True)).sum()
    )
    most = min(1 - SAME_VOTES["fewer"], SHARE_OF_CHANCE_DISAGREEMENT * by_chance)
    return bool(np.count_nonzero(ours != theirs) <= most * len(ours))
