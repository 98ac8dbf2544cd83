"""A line about each column, for whoever proposes formulas."""

import numpy as np
import pandas as pd

from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.proposing.tables.columns import MOST_DATES, named, strongest_categories, strongest_numbers
from fest_engine.proposing.tables.table import Table

MOST_NUMBERS, MOST_CATEGORIES = 24, 6
MOST_GROUPS = MOST_VALUES = 4
LONGEST_VALUE, LONGEST_LINE = 24, 220


def column_summaries(table: Table) -> list[str]:
    """Each compares the classes, or the lowest and the highest third of a numeric label. A wide table is cut short."""
    schema, view = table.schema, table.view
    if schema.pair:
        return []
    groups = _groups(table)
    described = {
        name: _number(view[name], groups) for name in strongest_numbers(schema, view, table.truth, MOST_NUMBERS)
    }
    for name in strongest_categories(schema, view, table.truth, MOST_CATEGORIES):
        described[name] = _category(view[name].replace("", None), groups)
    described |= {
        name: f"date, {view[name].min()} to {view[name].max()}" for name in named(schema, "date")[:MOST_DATES]
    }
    lines = []
    for name, description in described.items():
        missing = (view[name].isna() | (view[name] == "")).mean()
        lines.append(
            f"{quote_column(name)}: {f'{missing:.0%} missing, ' if missing else ''}{description}"[:LONGEST_LINE]
        )
    others = sum(kind not in ("text", "image") for kind in schema.columns.values()) - len(lines)
    return lines + [f"{others:,} more columns are not shown."] * (others > 0)


def _groups(table: Table) -> dict[str, np.ndarray]:
    target = table.target
    if table.schema.target == "numeric":
        low, high = np.quantile(target, [1 / 3, 2 / 3])
        return {"low": target <= low, "high": target >= high}
    commonest = pd.Series(target).value_counts().index[:MOST_GROUPS]
    return {table.schema.spell(kind)[:LONGEST_VALUE]: target == kind for kind in sorted(commonest)}


def _number(cells: pd.Series, groups: dict[str, np.ndarray]) -> str:
    means = ", ".join(f"{label}: {cells[rows].mean():.4g}" for label, rows in groups.items())
    return f"number, {cells.min():.4g} to {cells.max():.4g}; mean by label {means}"


def _category(cells: pd.Series, groups: dict[str, np.ndarray]) -> str:
    counts = cells.value_counts()
    shares = "; ".join(
        quote_text(value[:LONGEST_VALUE])
        + " "
        + "/".join(f"{(cells[rows] == value).mean():.0%}" for rows in groups.values())
        for value in counts.index[:MOST_VALUES]
    )
    return f"category, {len(counts)} values; share of label {'/'.join(groups)}: {shares}"
