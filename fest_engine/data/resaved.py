"""Rows that a spreadsheet has saved again, without their seconds or their numbers' last digits."""

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import input_keys
from fest_engine.data.schema import Schema

ROUGH_DIGITS, MOST_DIGITS = 5, 15
# One reading can be another cut short by chance, but not most of those that are so alike.
FEWEST_ROWS, LEAST_SHARE = 10, 0.8


def rough_keys(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Nearly always equal for a row and its shortened copy."""
    dates = {name: frame[name].dt.floor("min") for name in schema.named("date")}
    numbers = {name: _rounded(frame[name].to_numpy(), ROUGH_DIGITS) for name in schema.named("number")}
    return input_keys(pd.DataFrame(dict(frame.items()) | dates | numbers), schema)


def restored(new: pd.DataFrame, known: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """`new`, with the known row's own values wherever one of the two is the other cut short."""
    if len(known) < FEWEST_ROWS:
        return new
    known = known[~pd.Index(input_keys(known, schema)).duplicated()]
    keys = pd.Index(rough_keys(known, schema))
    alone = ~keys.duplicated(keep=False)
    places = keys[alone].get_indexer(pd.Index(rough_keys(new, schema)))
    rows = np.flatnonzero(places >= 0)
    given, stored = new.iloc[rows], known[alone].iloc[places[rows]]
    names = schema.named("date") + schema.named("number")
    differs = input_keys(given, schema) != input_keys(stored, schema)
    if differs.sum() < FEWEST_ROWS:
        return new
    copies = differs & np.all([_is_cut_short(given[name], stored[name]) for name in names], axis=0)
    if copies.sum() < max(FEWEST_ROWS, LEAST_SHARE * differs.sum()):
        return new
    new = new.copy()
    for name in names:
        new.loc[new.index[rows[copies]], name] = stored[name].to_numpy()[copies]
    return new


def _is_cut_short(one: pd.Series, other: pd.Series) -> np.ndarray:
    """Either way round. The two are roughly equal, so where one is missing both are."""
    found = one.isna().to_numpy(copy=True)
    for long, short in ((one, other.to_numpy()), (other, one.to_numpy())):
        if long.dtype.kind == "M":
            found |= (long.to_numpy() == short) | (long.dt.floor("min").to_numpy() == short)
        else:
            # At the rough key's own length, any two that share it would pass.
            for digits in range(ROUGH_DIGITS + 1, MOST_DIGITS + 1):
                found |= np.isclose(_rounded(long.to_numpy(), digits), short, rtol=1e-14, atol=0)
    return found


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To significant digits, but a whole number keeps all of its own."""
    with np.errstate(divide="ignore"):
        scale = 10 ** np.clip(digits - np.ceil(np.log10(np.abs(values))), 0, 100)
    return np.round(values * scale) / scale
