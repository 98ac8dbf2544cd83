"""Distances from a point, for a label that peaks at one place, as house prices do on a map."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import gains, halve, main_directions

SPREAD_RATIO = 2
CENTRES = 40
FINALISTS = 6
MIDDLES = np.linspace(0.3, 0.7, 9)


def distances(columns: list[Term], errors: np.ndarray) -> list[Term]:
    """Over two columns of a similar spread, from the rows that are missed most, those that explain the errors best."""
    pairs = np.array(
        [
            (first, second)
            for (first, one), (second, other) in combinations(enumerate(columns), 2)
            if one.is_quantity and other.is_quantity and 1 / SPREAD_RATIO < one.spread / other.spread < SPREAD_RATIO
        ]
    )
    if not len(pairs):
        return []
    values = np.array([column.values for column in columns])
    centres = np.argsort(-np.abs(main_directions(errors)[:, 0]))[:CENTRES]
    axes, rows = np.repeat(pairs, len(centres), axis=0), np.tile(centres, len(pairs))

    def compute(alive: np.ndarray, count: int) -> np.ndarray:
        return np.hypot(*(values[axis, :count] - values[axis, rows[alive], None] for axis in axes[alive].T))

    price = 2 * columns[0].price + float(np.log(CENTRES))
    # A distance that tells no more than one of its two columns is only that column, blurred.
    alone = gains(values, errors)[axes].max(1).clip(0)
    best, merits = halve(compute, lambda alive, gained: gained - alone[alive], len(rows), errors, FINALISTS)
    chosen = best[merits > price / 2]
    return [_distance([columns[axis] for axis in axes[place]], int(rows[place]), price) for place in chosen]


def deviations(terms: list[Term]) -> list[Term]:
    """How far a quantity is from a point in its middle range, so that one split catches too little and too much."""
    return [
        Term((f"abs({offset.source})",), (), np.abs(offset.values), term.columns, term.price + np.log(len(MIDDLES)) + 1)
        for term in terms
        if term.is_quantity
        for offset in (_offset(term, middle) for middle in np.quantile(term.values, MIDDLES))
    ]


def _distance(axes: list[Term], row: int, price: float) -> Term:
    one, other = (_offset(axis, axis.values[row]) for axis in axes)
    source = f"sqrt(square({one.source}) + square({other.source}))"
    return Term((source,), (), np.hypot(one.values, other.values), one.columns | other.columns, price)


def _offset(term: Term, point: float) -> Term:
    """The term less the point, which is rounded to the second digit of the term's spread."""
    point = round(float(point), 1 - int(np.floor(np.log10(term.spread))))
    source = f"({term.source}) {'+' if point < 0 else '-'} {abs(point)}"
    return replace(term, above=(source,), below=(), values=term.values - point)
