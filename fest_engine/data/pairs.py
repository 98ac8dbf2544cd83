"""Which of two wins, however the data says it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.data.cells import STRING, Column, find_column, fold, listed, matches, tidy
from fest_engine.data.folders import LABEL
from fest_engine.data.kinds import infer_kind
from fest_engine.data.schema import ColumnKind
from fest_engine.errors import InputError

Pair = tuple[str, str]

SIDES = [("a", "b"), ("1", "2"), ("first", "second"), ("left", "right")]
WINNER_AND_LOSER = [("chosen", "rejected"), ("winner", "loser")]
OPTIONS = ("option_a", "option_b")
TIE = r"(?i)^\s*(tie|tied|draw)\b[^\n]{0,12}$"
# These could be ordinary classes, so they do not show that the data is of pairs.
NO_WINNER = rf"{TIE}|^\s*(both|neither|equal|same|no preference)\b[^\n]{{0,12}}$"
NEARLY_ALL = 0.7
# In standard errors.
BEYOND_LUCK = 4
MANY_KNOWN = 0.2
KNOWN_SIDES = (
    "Held-out pairs share both sides with training pairs, so the scores are for new pairings of known entries. They "
    "can be far lower on new entries: evaluate a file of those."
)


def winner_first(names: Iterable[str]) -> Pair | None:
    """Two columns such as `chosen` and `rejected`, where there is no label."""
    folded = {fold(name): name for name in names}
    found = [(folded[won], folded[lost]) for won, lost in WINNER_AND_LOSER if {won, lost} <= folded.keys()]
    return found[0] if found and folded.keys().isdisjoint([LABEL, *OPTIONS]) else None


def in_either_order(raw: pd.DataFrame) -> pd.DataFrame:
    """With OPTIONS and a label in place of a winner's and a loser's column. A pair always gets the same order."""
    if not (pair := winner_first(raw.columns)):
        return raw
    won, lost = (raw[name] for name in pair)
    first = np.less(*(pd.util.hash_array(side.str.strip().to_numpy(object)) for side in (won, lost)))
    added = {OPTIONS[0]: won.where(first, lost), OPTIONS[1]: lost.where(first, won), LABEL: np.where(first, "a", "b")}
    return raw.drop(columns=list(pair)).assign(**added)


def winners(columns: dict[str, Column], label: Column, pair: Pair, classes: Sequence[str]) -> Column:
    """The labels, with a class in place of a winner's own text, and nothing in place of a tie."""
    given = tidy(label.cells)
    other = ~pc.is_in(pc.utf8_lower(given), pa.array([name.lower() for name in classes], STRING)).to_numpy(False)
    cells = pc.if_else(other & matches(given, NO_WINNER), "", label.cells)
    for side, name in zip(pair[::-1], classes, strict=True):
        repeats = pc.equal(given, tidy(columns[find_column(side, columns, "pair column")].cells)).to_numpy(False)
        cells = pc.if_else(other & repeats & matches(given, "."), name, cells)
    return replace(label, cells=cells.cast(STRING))


def named_pair(columns: dict[str, Column], label: str, ignored: list[str]) -> Pair | None:
    """The two columns that the labels name, as a and b do text_a and text_b, or that hold the labels' own text."""
    cells = columns[label].cells
    cells = cells.filter(matches(cells, r"\S"))
    decided = cells.filter(~matches(cells, TIE))
    keys = {fold(name).removesuffix(".") for name in decided.unique()[:20].to_pylist()}
    inputs = [name for name in columns if name != label and name not in ignored]
    # Labels such as 1 and 2 beside sentence1 and sentence2 are as likely to be plain classes.
    if len(keys) == 2 and not any(map(str.isdecimal, keys)):
        named = [[name for name in inputs if key in (fold(name), _parts(name)[-1], _letter(name))] for key in keys]
        found = [name for (name,) in named] if [*map(len, named)] == [1, 1] else []
    elif len(keys) > 10:
        equal = {name: pc.sum(pc.equal(columns[name].cells, columns[label].cells)).as_py() for name in inputs}
        found = sorted(inputs, key=equal.__getitem__)[-2:]
        shares = [equal[name] / len(cells) for name in found]
        if not (NEARLY_ALL <= sum(shares) <= 1.02 and min(shares) > 0.1):
            return None
    else:
        return None
    if len({*found}) != 2 or any(infer_kind(columns[name]) not in ("text", "image") for name in found):
        return None
    first, second = sorted(found, key=inputs.index)
    return first, second


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) or [""]


def _letter(name: str) -> str:
    """The a of A_text."""
    first, *rest = _parts(name)
    return first if first in SIDES[0] and len(rest) == 1 else ""


def _differences(names: Sequence[str]) -> list[set[str]]:
    """What each of two names has that the other lacks."""
    one, other = ({*_parts(name)} for name in names)
    return [one - other, other - one]


def first_wins(names: list[str], pair: Pair) -> str:
    """Which of two labels means that."""
    labels = _differences([name.removesuffix(".0") for name in names])
    # With `--pair text_b text_a`, the label "a" still means text_a.
    for sides in (_differences(pair), *([{first}, {second}] for first, second in SIDES)):
        meant = [[name for name, own in zip(names, labels, strict=True) if own & side] for side in sides]
        if len(meant[0]) == len(meant[1]) == 1 and meant[0] != meant[1]:
            return meant[0][0]
    raise InputError(
        f"It is not clear which of {listed(names)} means that {pair[0]!r} won. Give that label as the positive class."
    )


def kind_of_sides(columns: dict[str, Column], pair: Pair, kinds: dict[str, ColumnKind]) -> ColumnKind:
    found = {kinds.get(side) or infer_kind(columns[side]) for side in pair}
    if found <= {"number", "date"}:
        raise InputError(
            f"A pair compares two texts or two images, and {listed(pair)} are neither. Leave out the pair, and FEST "
            "tries their difference and ratio itself; or give both the kind text."
        )
    return "image" if found == {"image"} else "text"


def order_notes(target: np.ndarray, pair: Pair) -> list[str]:
    """For the training rows."""
    share = float(target.mean())
    if abs(share - 0.5) < max(0.05, BEYOND_LUCK * 0.5 / np.sqrt(len(target))):
        return []
    return [
        f"{pair[share < 0.5]!r} wins {max(share, 1 - share):.0%} of the time. The rules compare the two whatever their "
        "order, so they cannot use that, and their baseline is 50%."
    ]


def sides_recur(sides: pd.DataFrame, train: np.ndarray) -> bool:
    """Whether many held-out pairs are made of entries that were learned from, as in a tournament."""
    return bool(sides[~train].isin({*sides[train].to_numpy().ravel()}).all(axis=1).mean() > MANY_KNOWN)
