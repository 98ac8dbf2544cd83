"""Rows that share a value: categories in order, the means of their groups, and common or round numbers."""

from itertools import product
from math import lgamma

import numpy as np
import pandas as pd

from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.proposing.tables.columns import (
    FEWEST_ROWS,
    LONGEST_LIST,
    common_values,
    strongest_categories,
    tells_across_groups,
)
from fest_engine.proposing.tables.confirming import additive_errors
from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import gains, main_directions
from fest_engine.proposing.tables.table import Table

MOST_GROUPINGS = 4
GROUP_FINALISTS = 3
MANY_VALUES = 50
BEYOND_LUCK = 2
ROUND_DIGITS = 3


def rankings(table: Table, columns: list[Term], goal: np.ndarray) -> list[Term]:
    """A category's values from low to high, by what they add to the numbers. One cut then divides them well."""
    if not (names := strongest_categories(table.schema, table.view, goal, MOST_GROUPINGS)):
        return []
    errors = additive_errors(main_directions(goal)[:, :1])([column.values for column in columns])[:, 0]
    cells = {name: table.view[name].fillna("").str.strip() for name in names}
    counts = {name: common for name in names if 2 < len(common := common_values(cells[name])) <= LONGEST_LIST}
    added, found = dict.fromkeys(counts, np.zeros(len(errors))), {}
    # Twice over, so that each category is ordered given what the others add.
    for name in [*counts] * 2:
        left = pd.Series(errors - sum(added.values()) + added[name], table.view.index)
        effects = left.groupby(cells[name]).sum()[counts[name].index] / (counts[name] + FEWEST_ROWS)
        added[name] = cells[name].map(effects).fillna(0).to_numpy(float)
        found[name] = f"rank({quote_column(name)}, {', '.join(map(quote_text, effects.sort_values().index))})"
    return [table.term(source, lgamma(len(counts[name]) + 1)) for name, source in found.items()]


def group_comparisons(table: Table, columns: list[Term], errors: np.ndarray) -> list[Term]:
    """A number's mean in a row's category, and how the row compares with that mean."""
    categories = strongest_categories(table.schema, table.view, errors, MOST_GROUPINGS)
    found: dict[str, np.ndarray] = {}
    for column, category in product(columns, categories):
        source = f"group_mean({column.source}, {quote_column(category)})"
        mean, cells = table.values(source), table.view[category]
        # Where the groups' means differ by luck alone, these would be the number again, under a longer name.
        by_luck = min(0.5, BEYOND_LUCK * cells.nunique() / len(cells)) * column.values.var(dtype=float)
        if mean.var(dtype=float) <= by_luck:
            continue
        if tells_across_groups(mean, cells, table.truth):
            found[source] = mean
        found[f"{column.source} - {source}"] = column.values - mean
        if mean.min() > 0:
            found[f"{column.source} / {source}"] = column.values / mean
    return _strongest(table, found, errors)


def roundness(table: Table, columns: list[Term], errors: np.ndarray) -> list[Term]:
    """Whether a row's value is round, or common, which tells an estimated or default value from a measured one."""
    sources = []
    for column in (column for column in columns if len(np.unique(column.values)) > MANY_VALUES):
        units = 10.0 ** (np.floor(np.log10(column.spread)) - np.arange(ROUND_DIGITS))
        sources += [f"multiple_of({column.source}, {step:g})" for step in np.outer(units, (5, 1)).ravel()]
        sources.append(f"frequency({column.source})")
    found = {source: table.values(source) for source in sources}
    return _strongest(table, {source: values for source, values in found.items() if np.ptp(values)}, errors)


def _strongest(table: Table, found: dict[str, np.ndarray], errors: np.ndarray) -> list[Term]:
    if not found:
        return []
    sources, scores = list(found), gains(np.array(list(found.values())), errors)
    price = float(np.log(len(found)) + 2)
    best = np.argsort(-scores)[:GROUP_FINALISTS]
    return [table.term(sources[place], price) for place in best if scores[place] > price / 2]
