"""The rows of added data that a bank holds already, and the labels of its own that they correct."""

from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from fest_engine.api.reloads import loaded_before
from fest_engine.bank import Bank
from fest_engine.bank.samples import sample_id
from fest_engine.data.matching import NEW, Known, match_rows
from fest_engine.data.schema import IMAGE, TEXT
from fest_engine.data.splits import TEST

MOST_CORRECTIONS_NAMED = 6

Labels = dict[int, tuple[float, float]]
"""By sample: its label in the bank, and in the added data."""


class KnownRows(NamedTuple):
    is_known: np.ndarray
    labels: Labels
    corrected: Labels
    notes: list[str]


def find_known(
    bank: Bank, frame: pd.DataFrame, target: np.ndarray, groups: np.ndarray, *, is_folder: bool
) -> KnownRows:
    """A row of the bank that had no group joins the one that it comes back with."""
    known, matched = loaded_before(bank, frame, target, groups)
    if not len(known.numbers):
        known = bank.lookup.copies_of(frame)
        matched = match_rows(known, bank.lookup.variety(), frame, target, groups, bank.schema)
    joining = (groups != "") & np.isin(matched, np.flatnonzero(known.groups == ""))
    bank.lookup.regroup(known.numbers[matched[joining]], groups[joining])

    is_known = matched != NEW
    pairs = zip(matched[is_known], target[is_known].tolist(), strict=True)
    labels = {int(known.numbers[row]): (float(known.target[row]), label) for row, label in pairs}
    if is_folder:
        same = bank.lookup.with_images(frame[IMAGE])
        labels = _of_same_files(same, frame, target) | labels
        # An image that has left its caption behind is no further row.
        is_known |= np.asarray(frame[IMAGE].isin({*same.frame[IMAGE]} - {""}) & (frame.get(TEXT, "") == ""))
    differing = {sample: (was, now) for sample, (was, now) in labels.items() if was != now}
    # A label that was corrected with edit_bank stays, or loading an old export would quietly undo the correction.
    edited = {sample for edit in bank.edits.in_force() for sample in edit.labels}
    corrected = {sample: both for sample, both in differing.items() if sample not in edited}
    notes = _correction_notes(bank, corrected)
    if kept := len(differing) - len(corrected):
        notes.insert(0, f"Kept {kept} label(s) as corrected with edit_bank, although this data says otherwise.")
    return KnownRows(is_known, labels, corrected, notes)


def _of_same_files(same: Known, frame: pd.DataFrame, target: np.ndarray) -> Labels:
    """A file lies in one sub-folder, whatever its caption says by now."""
    now = dict(zip(frame[IMAGE], target.tolist(), strict=True))
    rows = zip(same.numbers.tolist(), same.frame[IMAGE], same.target.tolist(), strict=True)
    return {sample: (was, now[path]) for sample, path, was in rows if path and path in now}


def _correction_notes(bank: Bank, corrected: Labels) -> list[str]:
    shown = islice((sample for sample in corrected if bank.samples.split_of(sample) != TEST), MOST_CORRECTIONS_NAMED)
    named = ["{} from {} to {}".format(sample_id(n), *map(bank.schema.spell, corrected[n])) for n in shown]
    others = f" and {len(corrected) - len(named):,} more" * (len(corrected) > len(named))
    return [f"Corrected {', '.join(named)}{others}. edit_bank can set a label back."] * bool(named)
