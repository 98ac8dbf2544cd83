"""Inputs that give the label away. Everything here is given training rows only."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fest_engine.data.cells import listed
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import MARKS

SAMPLE = 20_000
TEXT_SAMPLE = 2_000
FEWEST_ROWS = 20
SAME = 0.98
"""How closely a column must follow the label, above chance, to be the label under another name."""
NEARLY = 0.85
NEARLY_AN_AMOUNT = 0.97
MOST_TERMS = 12
TAG = re.compile(rf"\[[^\[\]\n]{{1,30}}\]|<[^<>\n]{{1,30}}>|[#@]?\w[\w{MARKS}]*|[^\w\s]")


@dataclass
class Findings:
    leaks: dict[str, str] = field(default_factory=dict)
    """Columns to leave out, each with the reason."""
    suspects: dict[str, str] = field(default_factory=dict)
    """Columns and tags that may be a real rule, each with a sentence for the user."""


def find_leaks(
    frame: pd.DataFrame, target: np.ndarray, labels: np.ndarray, cases: np.ndarray, schema: Schema
) -> Findings:
    """`labels` numbers the labels as they were before any were merged into "the rest", and `cases` the groups."""
    found = Findings()
    if len(frame) < FEWEST_ROWS or np.ptp(target) == 0 or schema.pair:
        return found
    # Shuffled, so that a file sorted by its label does not make every column look telling.
    rows = np.random.default_rng(0).permutation(len(frame))[:SAMPLE]
    frame, target, labels, cases = frame.iloc[rows], target[rows], labels[rows], cases[rows]
    numeric = schema.target == "numeric"
    enough = NEARLY_AN_AMOUNT if numeric else NEARLY
    numbers = frame[schema.named("number")]
    values = dict(zip(numbers.columns, numbers.to_numpy().T, strict=True))
    values |= {name: pd.factorize(frame[name])[0].astype(float) for name in frame if schema.columns[name] != "number"}

    for name, column in values.items():
        if (strength := _decides(column, target, numeric, cases=np.arange(len(rows)))) < NEARLY:
            continue
        kind = schema.columns[name]
        if numeric and kind == "number":
            same = _same_amount(column, target)
        else:
            same = strength >= SAME and _same_classes(column, labels)
        if same:
            found.leaks[name] = "it is the label under another name"
        # Copies of a text or an image share their label without being a rule, and so do a group's rows.
        elif kind not in ("text", "image") and _decides(column, target, numeric, cases) >= enough:
            found.suspects[name] = f"Column {name!r} alone nearly decides the label."
    rest = {name: column for name, column in values.items() if name not in found.leaks}
    if numeric:
        parts = _addends({name: rest[name] for name in numbers.columns if name in rest}, target)
        found.leaks |= dict.fromkeys(parts, f"together, {listed(parts)} add up to the label")
    else:
        if schema.target == "binary":
            flags = _flags(rest, target == 1) or (_flags(rest, target == 0) if target.mean() > 0.5 else [])
            found.leaks |= dict.fromkeys(flags, f"the label says whether any of {listed(flags)} is set")
        for name in schema.named("text"):
            if name not in found.leaks:
                for tag, position in _tags(frame[name].iloc[:TEXT_SAMPLE], target[:TEXT_SAMPLE]).items():
                    found.suspects[tag] = f"{tag!r} in {name!r} nearly decides the label {schema.classes[position]!r}."
    found.suspects = {name: why for name, why in found.suspects.items() if name not in found.leaks}
    return found


def _decides(column: np.ndarray, target: np.ndarray, numeric: bool, cases: np.ndarray) -> float:
    """How alike the labels of neighbouring cases are once rows are sorted by the column: 0 by chance, 1 at most."""
    order = np.argsort(column, kind="stable")
    # One group alone has only its own rows to compare.
    steps = np.diff(target[order])[(np.diff(cases[order]) != 0) | (np.ptp(cases) == 0)]
    if numeric:
        return float(1 - np.mean(steps**2) / (2 * target.var()))
    counts = np.bincount(target.astype(int))
    unavoidable = np.count_nonzero(counts) - 1
    by_chance = (len(steps) + 1) * (1 - np.sum((counts / len(target)) ** 2)) - unavoidable
    return float(1 - (np.count_nonzero(steps) - unavoidable) / by_chance) if by_chance > 5 else 0.0


def _same_classes(column: np.ndarray, target: np.ndarray) -> bool:
    """Whether the label also tells the column, so that the column is no finer than the label."""
    commonest = pd.DataFrame({"label": target, "value": column}).value_counts(dropna=False).groupby("label").max()
    return bool(commonest.sum() >= SAME * len(target))


def _same_amount(column: np.ndarray, target: np.ndarray) -> bool:
    """The label in other units, rounded, or on a scale such as the logarithm."""
    both = pd.DataFrame({"column": column, "label": target})
    return bool(abs(both.corr().iloc[0, 1]) > 0.9995 or abs(both.corr("spearman").iloc[0, 1]) > 0.9999)


def _addends(columns: dict[str, np.ndarray], target: np.ndarray) -> list[str]:
    """Columns whose sum or difference is the label, found by matching pursuit."""
    if len(columns) < 2:
        return []
    names, matrix = list(columns), np.nan_to_num(np.column_stack(list(columns.values())))
    centred, goal = matrix - matrix.mean(axis=0), target - target.mean()
    lengths = np.linalg.norm(centred, axis=0) + 1e-12
    chosen: list[int] = []
    residual = goal
    for _ in range(min(MOST_TERMS, len(names), len(target) // 4)):
        chosen.append(int(np.argmax(np.abs(residual @ centred) / lengths)))
        weights = np.linalg.lstsq(centred[:, chosen], goal)[0]
        residual = goal - centred[:, chosen] @ weights
        signs = weights.round().clip(-1, 1)
        exact = np.abs(target - matrix[:, chosen] @ signs) <= 0.005 * target.std()
        if exact.mean() >= SAME and np.count_nonzero(signs) > 1:
            return [names[at] for at in sorted(np.array(chosen)[signs != 0])]
    return []


def _flags(columns: dict[str, np.ndarray], outcome: np.ndarray) -> list[str]:
    """Two-valued columns, each of which implies the outcome when set, that together cover nearly all of it."""
    flags = {}
    for name, column in columns.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if codes.max() == 1:
            is_set = codes == int(codes.mean() < 0.5)
            if is_set.sum() >= 3 and outcome[is_set].mean() >= SAME:
                flags[name] = is_set
    # Where the outcome is common, rare flags imply it by luck.
    if len(flags) < 2 or outcome.mean() > 0.8:
        return []
    return list(flags) if np.any(list(flags.values()), axis=0)[outcome].mean() >= 0.9 else []


def _tags(texts: pd.Series, target: np.ndarray) -> dict[str, int]:
    """For each class, the word or mark that it nearly always has and the others nearly never do."""
    counts: dict[int, Counter[str]] = {int(position): Counter() for position in np.unique(target)}
    for text, position in zip(texts, target, strict=True):
        counts[int(position)].update(set(TAG.findall(f"{text[:5_000]} {text[5_000:][-500:]}".lower())))
    everywhere, rows = sum(counts.values(), Counter[str]()), len(target)
    tags = {}
    for position, inside in counts.items():
        size = int((target == position).sum())
        correlations = {
            tag: (rows * count - size * everywhere[tag])
            / np.sqrt(float(size * (rows - size) * everywhere[tag] * (rows - everywhere[tag])))
            for tag, count in sorted(inside.items())
            if count >= max(5, size / 2) and everywhere[tag] < rows and size < rows
        }
        if correlations and correlations[best := max(correlations, key=correlations.__getitem__)] >= NEARLY:
            tags[best] = position
    # One class out of many with a word of its own is only a topic.
    return tags if len(tags) >= len(counts) - 1 else {}
