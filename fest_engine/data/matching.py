"""Which rows of a new file a bank already holds."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fest_engine.data.duplicates import Excerpt, Units, Variety, input_keys, related_rows
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import words

NEW = -1
# In a table where inputs repeat more often than this, the same inputs with another label are another case.
REPEATS_BY_CHANCE = 0.01
MOST_STOCK_WORDS = 5
DISPUTED_SHARE, FEWEST_VOTES = 0.05, 1.5
# The share of labels that must agree. A file with as many rows as the bank is likelier to be a corrected copy.
SAME_VOTES = {"fewer": 0.97, "as many": 0.85}
# A file repeats the bank if this share of its rows, or of the bank's, comes again. Against its ids, it takes many rows.
REPEATED_SHARE, FEW_ROWS = 0.7, 20


class Known(NamedTuple):
    """Some of a bank's rows."""

    numbers: np.ndarray
    frame: pd.DataFrame
    target: np.ndarray
    splits: np.ndarray
    groups: np.ndarray


def relate_new(kin: Known, whole: Variety, new: pd.DataFrame, groups: np.ndarray, schema: Schema) -> Units:
    """For the known rows, and then the new ones."""
    frame, splits = pd.concat([kin.frame, new], ignore_index=True), np.append(kin.splits, np.full(len(new), "", object))
    return related_rows(frame, np.append(kin.groups, groups), schema, Excerpt(splits, whole))


def match_rows(
    known: Known, bank: Variety, new: pd.DataFrame, target: np.ndarray, groups: np.ndarray, schema: Schema
) -> np.ndarray:
    """For each new row, the position of the known row that it is, or NEW. No known row is matched twice."""
    found, keys = np.full(len(new), NEW), input_keys(known.frame, schema)
    if not len(keys):
        return found
    ours = pd.DataFrame({"key": keys, "target": known.target, "group": known.groups, "row": range(len(keys))})
    theirs = pd.DataFrame({"key": input_keys(new, schema), "target": target, "group": groups, "row": range(len(new))})

    if schema.judgeable and _are_other_votes(ours, theirs):
        return found

    def match(rows: np.ndarray, *same: str, corrections: bool, among: pd.DataFrame = ours) -> None:
        for columns in ([*same, "target"], [*same])[: 1 + corrections]:
            free = among[~among["row"].isin(found)], theirs[rows & (found == NEW)]
            left, right = (part.assign(turn=part.groupby(columns).cumcount()) for part in free)
            pairs = left.merge(right, on=[*columns, "turn"])
            found[pairs["row_y"]] = pairs["row_x"]

    seldom_repeats = schema.judgeable or bank.rows - bank.distinct <= REPEATS_BY_CHANCE * bank.rows
    identified = (groups != "") & (known.groups != "").any()
    match(identified, "key", "group", corrections=seldom_repeats or bool(schema.id_column))
    # A stock answer, or a row with another id, is a new case, unless the file is the bank's own rows again.
    particular = ~_is_stock(new, schema)
    # Rows from before the bank had a group have none.
    match(particular & identified, "key", corrections=seldom_repeats, among=ours[ours["group"] == ""])
    met = theirs["key"].isin(keys)[particular if particular.any() else ~identified]
    enough = max(REPEATED_SHARE * len(met) * min(1, bank.rows / len(new)), FEW_ROWS * identified.any())
    repeats_the_bank = met.sum() > enough
    match((particular & ~identified) | repeats_the_bank, "key", corrections=seldom_repeats)
    return found


def paired_by_id(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Shape (2, n): the places, in our order, of the ids that are once in each."""
    left, right = (pd.Series(ids).drop_duplicates(keep=False).reset_index() for ids in (ours, theirs))
    return left.merge(right, on=0)[["index_x", "index_y"]].to_numpy(int).T


def agree_beyond_chance(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Far more often than each does with the next one's, since two sorted files agree a lot in any case."""
    return bool(len(ours) and (ours != theirs).sum() <= (1 - REPEATED_SHARE) * (ours != np.roll(theirs, 1)).sum())


def _are_other_votes(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Where a bank holds several people's labels for a sample, only nearly the same labels are the same votes."""
    labels = ours.groupby(["key", "group"])["target"]
    if labels.size().mean() < FEWEST_VOTES or (labels.nunique() > 1).mean() <= DISPUTED_SHARE:
        return False

    def in_both(*same: str) -> int:
        return (
            pd.concat([part.value_counts([*same]) for part in (ours, theirs)], axis=1, join="inner").min(axis=1).sum()
        )

    rows = in_both("key")
    return in_both("key", "target") < rows * SAME_VOTES["fewer" if rows < len(ours) else "as many"]


def _is_stock(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Which rows say so little, such as "OK" or nothing, that anyone could have said the same."""
    if not (names := schema.named("text")) or schema.named("image"):
        return np.zeros(len(frame), bool)
    return np.array([len(words(" ".join(row)[:500])) <= MOST_STOCK_WORDS for row in frame[names].to_numpy()])
