"""Knowing a file again by its ids or the order of its rows, in a table where single rows repeat by chance."""

from itertools import pairwise

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.bank.samples import Draw
from fest_engine.data.duplicates import input_keys
from fest_engine.data.matching import NEW, SAME_VOTES, Known, agree_beyond_chance, paired_by_id

# Sorted rows can start alike by chance, so this many have to differ from the row before.
FEWEST_CHANGES = 30
# Next week's labels for the same roster agree too, where one label is far the commonest. But they differ both ways,
# where corrections mostly go one way, as when frauds come to light.
OF_CHANCE, OF_CHANCE_BOTH_WAYS = 2 / 3, 1 / 5


def loaded_before(bank: Bank, frame: pd.DataFrame, target: np.ndarray, groups: np.ndarray) -> tuple[Known, np.ndarray]:
    """The bank's rows that come again in these, and for each of these its position among them, or NEW."""
    numbers, places = np.zeros(0, int), np.zeros(0, int)
    if not bank.lookup.variety().is_distinctive(bank.schema):
        numbers, places = _same_records(bank, frame, target, groups)
        if len(leading := _leading_loads(bank, frame, target)) > len(numbers):
            numbers, places = np.array(leading), np.arange(len(leading))
    matched = np.full(len(frame), NEW)
    matched[places] = np.arange(len(places))
    return bank.samples.known(numbers.tolist()), matched


def _same_records(
    bank: Bank, frame: pd.DataFrame, target: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their numbers in the bank and their places in the frame. An export that numbers its rows afresh has none."""
    known = bank.lookup.in_groups(groups)
    rows, places = paired_by_id(known.groups, groups)
    ours, theirs = input_keys(known.frame.iloc[rows], bank.schema), input_keys(frame.iloc[places], bank.schema)
    same = (ours == theirs) & (np.count_nonzero(np.diff(ours)) >= FEWEST_CHANGES and agree_beyond_chance(ours, theirs))
    as_loaded = same & ~np.isin(known.numbers[rows], list(bank.edits.ever_relabelled()))
    same &= _are_the_same_labels(known.target[rows[as_loaded]], target[places[as_loaded]])
    return known.numbers[rows[same]], places[same]


def _leading_loads(bank: Bank, frame: pd.DataFrame, target: np.ndarray) -> list[int]:
    """The bank's rows that these start with: some of its loads, each in its own order."""
    added = (event.detail.get("samples", (0, 0)) for event in bank.history.events(action="added data"))
    starts = [1, *(first for first, count in added if count > FEWEST_CHANGES), bank.samples.last_number() + 1]
    loads = [range(*ends) for ends in pairwise(starts)]
    keys, edited, found = input_keys(frame, bank.schema), list(bank.edits.ever_relabelled()), list[int]()
    while loads and len(found) < len(frame):
        alike = _with_the_same_inputs(bank, loads, keys[len(found) :])
        while alike:
            numbers, labels = (np.concatenate(parts) for parts in zip(*alike, strict=True))
            rows, as_loaded = len(found) + np.arange(len(numbers)), ~np.isin(numbers, edited)
            is_telling = np.count_nonzero(np.diff(keys[rows])) >= FEWEST_CHANGES
            if is_telling and _are_the_same_labels(labels[as_loaded], target[rows[as_loaded]]):
                found += numbers.tolist()
                break
            alike.pop()
        del loads[: len(alike) or 1]
    return found


def _with_the_same_inputs(bank: Bank, loads: list[range], keys: np.ndarray) -> list[Draw]:
    """The first loads, for as long as they have these keys."""
    alike: list[Draw] = []
    for load in loads:
        # A few rows settle most files.
        for count in (FEWEST_CHANGES, len(load)):
            known = bank.samples.known(list(load[: min(count, len(keys))]))
            if not len(keys) or (input_keys(known.frame, bank.schema) != keys[: len(known.numbers)]).any():
                return alike
        alike.append(Draw(known.numbers, known.target))
        keys = keys[len(load) :]
    return alike


def _are_the_same_labels(ours: np.ndarray, theirs: np.ndarray) -> bool:
    our_shares, their_shares = (pd.Series(labels).value_counts(normalize=True) for labels in (ours, theirs))
    by_chance, differing = 1 - (our_shares * their_shares).sum(), (ours != theirs).sum() / max(1, len(ours))
    one_way = our_shares.sub(their_shares, fill_value=0).abs().sum() / 2
    limits = (1 - SAME_VOTES["fewer"], OF_CHANCE * by_chance, one_way + OF_CHANCE_BOTH_WAYS * by_chance)
    return bool(differing <= min(limits))
