"""Dividing rows among train, validation and test."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import related_rows
from fest_engine.data.schema import Schema

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SHARES = {TEST: 0.15, VALIDATION: 0.20}
MOST_HELD_OUT = 5_000
NUMERIC_STRATA = 10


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
    quotas = {name: _quota(name, pool, splits) for name in wanted}
    if sum(quota for name, quota in quotas.items() if name not in given) > blank.sum():
        splits[splits == TRAIN] = ""
    _fill(splits, units, strata, dates, quotas, seed)
    return splits.astype(str)


def assign_new(
    existing_frame: pd.DataFrame,
    existing_splits: np.ndarray,
    existing_groups: np.ndarray,
    new_frame: pd.DataFrame,
    new_groups: np.ndarray,
    schema: Schema,
    seed: int,
) -> np.ndarray:
    """Splits for rows added later. Each joins its duplicates or its group; the rest restore the usual shares."""
    frame = pd.concat([existing_frame, new_frame], ignore_index=True)
    groups = np.concatenate([np.asarray(existing_groups, object), np.asarray(new_groups, object)])
    units = related_rows(frame, groups, schema)
    splits = np.concatenate([np.asarray(existing_splits, object), np.full(len(new_frame), "", object)])
    _follow_relatives(splits, units, (TRAIN, VALIDATION, TEST))
    dates = frame[schema.date].to_numpy() if schema.date in frame else None
    if dates is not None:
        held_out = dates[np.isin(splits, list(SHARES)) & ~np.isnat(dates)]
        if len(held_out):
            late = np.unique(units[dates >= held_out.min()])
            splits[(splits == "") & ~np.isin(units, late)] = TRAIN
    quotas = {name: _quota(name, len(frame), splits) for name in SHARES}
    _fill(splits, units, np.zeros(len(frame)), dates, quotas, seed)
    return splits[len(existing_frame) :].astype(str)


def strata_of(target: np.ndarray, schema: Schema) -> np.ndarray:
    if schema.target != "numeric":
        return target
    return np.searchsorted(np.quantile(target, np.linspace(0, 1, NUMERIC_STRATA + 1)[1:-1]), target)


def _quota(name: str, rows: float, splits: np.ndarray) -> int:
    return min(round(SHARES[name] * rows), MOST_HELD_OUT) - int((splits == name).sum())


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
        if not (splits == name).any():
            count = max(1, min(count, len(order) - 1 - (name == TEST)))
        chosen[order[:count]], order = name, order[count:]
    splits[free] = chosen[unit]
