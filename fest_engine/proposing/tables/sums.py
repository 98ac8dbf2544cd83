"""Weighted sums: the slanting boundaries and steady trends that a tree can only follow in steps."""

from itertools import combinations

import numpy as np
import pandas as pd

from fest_engine.proposing.tables.confirming import LEAVES, grow_tree
from fest_engine.proposing.tables.formulas import Term, joins
from fest_engine.proposing.tables.screening import gains, main_directions, nats, ranks

MOST_TERMS = 4
# A term has to remove this share of the error that the terms before it leave.
LEAST_SHARE = 0.015
WEIGHT_NATS = 1.5
TAILS = (0.002, 0.998)
# A weight this close to 1 is left out, since `a - b` is easier to read than `a - 1.1 * b`.
NEARLY_ONE = 0.1
# What a column may count for beside a product, by their spreads.
SHARES = np.geomspace(0.3, 2, 9)
LEFT_OUT, GROUPS = 2, 24
# A column with this rank correlation says much the same as the one left out.
ALIKE = 0.9


def weighted_sums(operands: list[Term], goal: np.ndarray, groups: np.ndarray | None = None) -> list[Term]:
    """The longest sum whose every operand pays its price, and the best sum of two.

    With `groups`, a number for each row, they only explain the differences within a group.
    """
    groups = np.zeros(len(goal)) if groups is None else groups
    values = np.array([term.values for term in operands], float)
    values = np.clip(values, *np.quantile(values, TAILS, axis=1, keepdims=True, method="nearest"))
    sizes = np.maximum(values.std(1), 1e-30)
    values = _within(values.T / sizes, groups).T
    products = values @ values.T / len(goal)
    overlaps = values @ main_directions(_within(goal, groups))[:, 0] / len(goal)
    prices = np.array([term.price + WEIGHT_NATS for term in operands])
    shared = np.array([[bool(one.columns & other.columns) for other in operands] for one in operands])

    def best_addition(chosen: list[int]) -> int | None:
        known = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen])
        novelty = products.diagonal() - (known * products[chosen]).sum(0)
        before = 1 - overlaps[chosen] @ np.linalg.solve(products[np.ix_(chosen, chosen)], overlaps[chosen])
        removed = (overlaps - overlaps[chosen] @ known) ** 2 / np.maximum(novelty, 1e-3)
        profits = nats(len(goal), before, before - removed) - prices
        profits[shared[chosen].any(0) | (removed < LEAST_SHARE * before) | (novelty < 1e-3)] = 0
        return int(profits.argmax()) if profits.max() > 0 else None

    found: list[Term] = []
    chosen: list[int] = []
    while len(chosen) < MOST_TERMS and (added := best_addition(chosen)) is not None:
        chosen.append(added)
        # An early choice stood in for the later ones too, so each is made again.
        for place in list(chosen):
            chosen.remove(place)
            chosen.append(place if (better := best_addition(chosen)) is None else better)
        if len(chosen) > 1:
            weights = np.linalg.solve(products[np.ix_(chosen, chosen)], overlaps[chosen])
            order = np.argsort(-np.abs(weights))
            found.append(_written([operands[chosen[place]] for place in order], (weights / sizes[chosen])[order]))
    return found[1:][-1:] + found[:1]


def sums_of_weaker(columns: list[Term], operands: list[Term], goal: np.ndarray) -> list[Term]:
    """A tree spends its leaves on the strongest columns. These gather, for a single split, what the others add."""
    values, outputs = np.column_stack([column.values for column in columns]), main_directions(goal)
    strongest = np.argsort(-grow_tree(values, outputs, LEAVES).feature_importances_)[:LEFT_OUT]
    found = []
    for count, place in enumerate(strongest, 1):
        order = ranks(columns[place].values)
        operands = [term for term in operands if abs(ranks(term.values) @ order) < ALIKE]
        if operands:
            strong = values[:, strongest[:count]]
            found += weighted_sums(operands, goal, grow_tree(strong, outputs, GROUPS).apply(strong))
    return found


def _within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values - pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()


def slants(terms: list[Term]) -> list[Term]:
    """The sum and the difference of each two, weighted so that both count the same."""
    return [
        _written([one, other], np.array([1 / one.spread, sign / other.spread]))
        for one, other in combinations(terms, 2)
        for sign in (1, -1)
        if one.spread and other.spread
    ]


def product_plus_column(columns: list[Term], goal: np.ndarray) -> list[Term]:
    """The best such as `a * b + 4 * c`. Its weight is tried out, since a product's tail misleads least squares."""
    products = [term for term in joins(columns, columns) if term.form != "x" and np.isfinite(term.values).all()]
    sums = [
        _written([product, column], np.array([1 / product.spread, sign * share / column.spread]))
        for product in products
        for column in columns
        if column.is_quantity and product.spread and not column.columns & product.columns
        for share in SHARES
        for sign in (1, -1)
    ]
    return [sums[gains(np.array([term.values for term in sums]), goal).argmax()]] if sums else []


def _written(terms: list[Term], weights: np.ndarray) -> Term:
    """With a weight of 1 for the first term, and two digits for the others."""
    source, values = f"({terms[0].source})", terms[0].values.astype(float)
    for term, weight in zip(terms[1:], weights[1:] / weights[0], strict=True):
        size = 1 if abs(abs(weight) - 1) < NEARLY_ONE else float(f"{abs(weight):.2g}")
        source += f" {'+' if weight > 0 else '-'} {f'{size} * ' * (size != 1)}({term.source})"
        values = values + np.sign(weight) * size * term.values
    return Term(
        (source,),
        (),
        values,
        frozenset().union(*(term.columns for term in terms)),
        sum(term.price + WEIGHT_NATS for term in terms) - WEIGHT_NATS,
        operations=2 * len(terms) - 2,
    )
