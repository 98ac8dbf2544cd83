"""Dividing rows among train, validation and test."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import Variety, input_keys
from fest_engine.data.looks import REPLACED
from fest_engine.data.matching import Known, relate_new
from fest_engine.data.schema import Schema

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SHARES = {TEST: 0.15, VALIDATION: 0.20}
MOST_HELD_OUT = 5_000
NUMERIC_STRATA = 10
# A split that has fallen behind takes at most this many times its share of an addition, so that some is learned.
CATCHING_UP = 2


class Held(NamedTuple):
    """What new rows have to know of a bank."""

    kin: Known
    counts: dict[str, int]
    variety: Variety
    first_held_out_date: np.datetime64
    has_given_splits: bool
    """Otherwise FEST has kept relatives together so far, and no later split column parts them."""


def split_rows(
    units: np.ndarray, strata: np.ndarray, dates: np.ndarray | None, given: np.ndarray, seed: int
) -> np.ndarray:
    """Keeps the splits in `given` and chooses the blank ones. A split that nobody was given comes out of train.

    Rows with one number in `units` stay together.
    """
    splits = given.astype(object)
    blank = given == ""
    _follow_relatives(splits, units, (TRAIN, VALIDATION))
    pool = int((given != TEST).sum()) / (1 - SHARES[TEST]) if TEST in given else len(given)
    wanted = [name for name in SHARES if name not in given or (name == VALIDATION and blank.any())]
    quotas = {name: _quota(name, pool) - int((splits == name).sum()) for name in wanted}
    if sum(quota for name, quota in quotas.items() if name not in given) > blank.sum():
        splits[splits == TRAIN] = ""
    _fill(splits, units, strata, dates, quotas, seed, never_empty=True)
    return splits.astype(str)


def assign_new(
    held: Held,
    new: pd.DataFrame,
    groups: np.ndarray,
    given: np.ndarray,
    evaluated: np.ndarray,
    schema: Schema,
    seed: int,
) -> tuple[np.ndarray, list[str]]:
    """Splits for rows added later, and notes. A row with none `given` joins its duplicates or its group; the rest
    restore the usual shares.

    `evaluated` rows have been looked at, so they are not chosen for the test split. Dated rows differ in both ways:
    the latest of each addition are held out whatever came before, or every score would be about the past.
    """
    splits, added = np.append(held.kin.splits, given.astype(object)), slice(len(held.kin.splits), None)
    unmet = np.setdiff1d(input_keys(new, schema), input_keys(held.kin.frame, schema))
    whole = Variety(held.variety.rows + len(new), held.variety.distinct + len(unmet))
    # The picture that has taken an image's place may be that image, cropped.
    paths = {name: held.kin.frame[name].str.removesuffix(REPLACED) for name in schema.named("image")}
    related = relate_new(held.kin._replace(frame=held.kin.frame.assign(**paths)), whole, new, groups, schema)
    if not held.has_given_splits:
        splits[added][np.isin(related.wide[added], related.wide[: added.start])] = ""
    # A copy of a test row may also resemble a training row.
    for units in related:
        _follow_relatives(splits, units, (TRAIN, VALIDATION, TEST))
    notes = overlap_notes(related.wide[splits != ""], splits[splits != ""]) if (given != "").any() else []
    if overruled := int(((given != "") & (given != splits[added])).sum()):
        notes.append(f"{overruled:,} row(s) went to the split of their group or near-duplicate, not to the one given.")
    splits, units = splits[added], related.wide[added]
    dates = new[schema.date].to_numpy() if schema.date in new else None
    recent = np.ones(len(new), bool)
    if dates is not None and not np.isnat(held.first_held_out_date):
        recent = np.isin(units, units[dates >= held.first_held_out_date])
        splits[(splits == "") & ~recent] = TRAIN
    looked_at = np.isin(units, units[evaluated]) & (dates is None)
    for name, share in SHARES.items():
        if dates is not None:
            # Counted on from the bank's rows, so that rows which come one at a time get their share too.
            quota = min(
                round(share * (held.variety.rows + recent.sum())) - round(share * held.variety.rows), MOST_HELD_OUT
            )
        else:
            quota = min(_quota(name, whole.rows) - held.counts.get(name, 0), math.ceil(CATCHING_UP * share * len(new)))
        dealt = np.where((name == TEST) & (splits == "") & looked_at, TRAIN, splits)
        quotas = {name: quota - int((splits == name).sum())}
        _fill(dealt, units, np.zeros(len(new)), dates, quotas, seed, never_empty=False)
        splits[dealt == name] = name
    return np.where(splits == "", TRAIN, splits).astype(str), notes


def overlap_notes(units: np.ndarray, splits: np.ndarray) -> list[str]:
    shared = int(np.isin(units[splits == TEST], units[splits != TEST]).sum())
    note = (
        f"{shared:,} test row(s) have a near-duplicate or their group in another split, as given. That can flatter "
        "the test score; without the split column, FEST keeps such rows together."
    )
    return [note] * bool(shared)


def strata_of(target: np.ndarray, schema: Schema) -> np.ndarray:
    if schema.target != "numeric":
        return target
    return np.searchsorted(np.quantile(target, np.linspace(0, 1, NUMERIC_STRATA + 1)[1:-1]), target)


def _quota(name: str, rows: float) -> int:
    return min(round(SHARES[name] * rows), MOST_HELD_OUT)


def _follow_relatives(splits: np.ndarray, units: np.ndarray, names: tuple[str, ...]) -> None:
    for name in names:
        splits[(splits == "") & np.isin(units, units[splits == name])] = name


def _fill(
    splits: np.ndarray,
    units: np.ndarray,
    strata: np.ndarray,
    dates: np.ndarray | None,
    quotas: dict[str, int],
    seed: int,
    *,
    never_empty: bool,
) -> None:
    """Lines up the units that have no split, and deals from the front: test, validation, and the rest to train."""
    free = np.flatnonzero(splits == "")
    if not len(free):
        return
    _, first, unit, sizes = np.unique(units[free], return_index=True, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # Spreading each stratum evenly along the line gives every stretch of it the same mix.
    by_stratum = pd.Series(sizes[order]).groupby(strata[free][first][order])
    place = (by_stratum.cumsum() - sizes[order] / 2) / by_stratum.transform("sum")
    order = order[np.argsort(place.to_numpy(), kind="stable")]
    if dates is not None:
        latest = pd.Series(dates[free]).groupby(unit).max().iloc[order]
        order = latest.sort_values(ascending=False, kind="stable").index.to_numpy()

    chosen = np.full(len(sizes), TRAIN, object)
    for name, quota in quotas.items():
        if dates is None:
            # A unit larger than the whole split waits at the back, where train is.
            order = order[np.argsort(sizes[order] > max(quota, sizes.min()), kind="stable")]
        count = int((np.cumsum(sizes[order]) - sizes[order] / 2 < quota).sum())
        if never_empty and not (splits == name).any():
            count = max(1, min(count, len(order) - 1 - (name == TEST)))
        chosen[order[:count]], order = name, order[count:]
    splits[free] = chosen[unit]
