"""Pairs of a better and a worse training sample."""

from itertools import zip_longest

import numpy as np

from fest_engine.data.schema import Schema
from fest_engine.features.statements import items, whole_sample
from fest_engine.loop.rows import WorkingRows
from fest_engine.proposing.base import Contrast, Example


def rows_per_contrast(rows: WorkingRows) -> int:
    return 1 if rows.schema.pair else 2


def contrasts(rows: WorkingRows, batch: range, errors: np.ndarray | None) -> list[Contrast]:
    """The pairs at these places of an endless cycle. Given each row's error, every other pair is among the worst."""
    if errors is None:
        pairs = _pair_up(rows, np.arange(len(rows.train)))
    else:
        by_error = _pair_up(rows, np.argsort(-errors, kind="stable"))
        worst = by_error[: (len(by_error) + 1) // 2]
        others = sorted(by_error[len(worst) :])
        pairs = [pair for both in zip_longest(worst, others) for pair in both if pair]
    chosen = [pairs[place % len(pairs)] for place in batch[: len(pairs)]]
    schema = rows.open_schema
    return [_contrast(rows, schema, better, worse) for better, worse in chosen]


def _pair_up(rows: WorkingRows, order: np.ndarray) -> list[tuple[int, int]]:
    target = rows.target[order]
    if rows.schema.pair:
        return [(row, row) for row in order.tolist()]
    if rows.schema.target == "numeric":
        low, high = np.quantile(target, [1 / 3, 2 / 3])
        target = np.where(target > low, np.where(target >= high, 1, -1), 0)
        order, target = order[target >= 0], target[target >= 0]
    queues = [order[target == kind].tolist() for kind in np.unique(target)[::-1]]
    if len(queues) == 2:
        return list(zip(*queues, strict=False))
    # Each class meets each of the others in turn.
    pairs, turn = [], 0
    while len(queues := [queue for queue in queues if queue]) > 1:
        first = turn % len(queues)
        second = (first + 1 + turn // len(queues) % (len(queues) - 1)) % len(queues)
        pairs.append((queues[first].pop(0), queues[second].pop(0)))
        turn += 1
    return pairs


def _contrast(rows: WorkingRows, schema: Schema, better: int, worse: int) -> Contrast:
    def example(row: int, side: int, label: str) -> Example:
        view = rows.train.views[side].iloc[[row]]
        (item,) = items(schema, view, whole_sample(schema) if schema.pair else list(schema.columns))
        return Example(view.index[0], label, item)

    if schema.pair:
        winner = 0 if rows.target[better] else 1
        return Contrast(example(better, winner, "won"), example(better, 1 - winner, "lost"))
    return Contrast(*(example(row, 0, schema.spell(rows.labels[row])) for row in (better, worse)))
