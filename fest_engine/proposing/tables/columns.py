"""A table's columns as features: numbers as they are, tests of categories, and parts of dates."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from fest_engine.data.cells import fold
from fest_engine.data.schema import Schema
from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.features.expressions.families.categories import compared_as
from fest_engine.features.feature import Proposal
from fest_engine.proposing.tables.screening import filled, gains, main_directions

COLUMN_REASON = "a column of the table"
MOST_NUMBERS = 100
MOST_CATEGORIES = 30
MOST_DATES = 4
MOST_VALUES = 12
LONGEST_LIST = 10
MOST_LISTS = 8
LONGEST_RANKING = 60
# In characters. Lists of long category values add up, and the parser has a limit.
LONGEST_SOURCE = 2000
LONGEST_VALUE = 150
FEWEST_ROWS = 4
FEWEST_SHARED = 3
SCREENING_ROWS = 4000
BY_LUCK = 0.005
# With the days after which each comes round again. The year would only say when a row was collected.
DATE_PARTS = {"month": 365, "day": 31, "weekday": 7, "hour": 1}
# So does any other part of the date that orders the rows, until it has come round this often.
FEWEST_CYCLES = 1.5


def named(schema: Schema, kind: str) -> list[str]:
    return [name for name, its_kind in schema.readable.items() if its_kind == kind]


def strongest_numbers(schema: Schema, view: pd.DataFrame, goal: np.ndarray, most: int) -> list[str]:
    """The number columns, or those that tell most about the goal if there are too many, in the table's order."""
    names = named(schema, "number")
    if len(names) <= most:
        return names
    values = filled(view[names][:SCREENING_ROWS].to_numpy(float).T)
    return [names[place] for place in sorted(np.argsort(-gains(values, goal[:SCREENING_ROWS]))[:most])]


def strongest_categories(schema: Schema, view: pd.DataFrame, goal: np.ndarray, most: int) -> list[str]:
    names = named(schema, "category")
    if len(names) <= most:
        return names
    outputs = main_directions(goal)

    def explained(name: str) -> float:
        codes = pd.factorize(view[name], use_na_sentinel=False)[0]
        sums = np.array([np.bincount(codes, output) for output in outputs.T])
        return float((sums**2 / np.bincount(codes)).sum() - 2 * codes.max())

    return sorted(names, key=explained, reverse=True)[:most]


def column_features(schema: Schema, view: pd.DataFrame, goal: np.ndarray) -> list[Proposal]:
    """`goal` has shape (rows, outputs). It only matters where there are too many columns or values to take all."""
    numbers = strongest_numbers(schema, view, goal, MOST_NUMBERS)
    # The best of thousands of columns looks good by luck alone.
    price = np.log(total) if (total := len(named(schema, "number"))) > len(numbers) else 0
    found = {quote_column(name): price for name in numbers}
    gaps = [name for name in numbers if view[name].isna().sum() >= FEWEST_ROWS]
    values, names = {}, {quote_column(name): name for name in numbers}
    for name in strongest_categories(schema, view, goal, MOST_CATEGORIES):
        cells = view[name].fillna("").str.strip()
        values[quote_column(name)] = set(map(compared_as, cells.unique())) - {b""}
        found |= _category_tests(quote_column(name), cells, goal)
        if LONGEST_LIST < len(common := common_values(cells)) <= LONGEST_RANKING:
            ranking = _ranking(quote_column(name), cells, common, goal)
            if len(ranking) <= LONGEST_SOURCE:
                found[ranking], names[ranking] = len(common) * float(np.log(1 + goal.shape[1])), name
        gaps += [name] * bool((cells == "").sum() >= FEWEST_ROWS)
    found |= _same_value_tests(values)
    gaps += [name for name in schema.named("text") if not schema.pair and (view[name] == "").sum() >= FEWEST_ROWS]
    dates = named(schema, "date")[:MOST_DATES]
    gaps += [name for name in dates if view[name].isna().sum() >= FEWEST_ROWS]
    for name in dates:
        found |= {f"{part}({quote_column(name)})": 0 for part in _recurring_parts(schema, view[name])}
    found |= {f"days_between({start}, {end})": 0 for start, end in combinations(map(quote_column, dates), 2)}
    found |= {f"missing({quote_column(name)})": 0 for name in gaps}
    return [
        Proposal(definition=source, name=names.get(source, ""), judged=False, reason=COLUMN_REASON, fitted_choices=cost)
        for source, cost in found.items()
    ]


def common_values(cells: pd.Series) -> pd.Series:
    """The number of rows with each value that is worth naming, the commonest first."""
    counts = cells[cells != ""].value_counts()
    return counts[(counts >= FEWEST_ROWS) & (counts.index.str.len() <= LONGEST_VALUE)]


def _recurring_parts(schema: Schema, dates: pd.Series) -> list[str]:
    """Otherwise a change in August is learned as a season, and the old rule comes back in January."""
    if dates.name != schema.date:
        return list(DATE_PARTS)
    days = (dates.quantile(0.99) - dates.quantile(0.01)) / pd.Timedelta(days=1)
    return [part for part, cycle in DATE_PARTS.items() if days >= FEWEST_CYCLES * cycle]


def tells_across_groups(statistic: np.ndarray, cells: pd.Series, goal: np.ndarray) -> bool:
    """Whether a figure that a category's rows share goes with the goal from one category to the next.

    Any such figure, even of noise, tells the categories apart, and so looks strong when rows are counted.
    """
    means = pd.DataFrame(np.column_stack([statistic, main_directions(goal)])).groupby(cells.to_numpy()).mean()
    ranks, outputs = means.pop(0).rank(), means.loc[:, means.nunique() > 1]
    return ranks.nunique() > 1 and any(pearsonr(ranks, outputs[one]).pvalue < BY_LUCK for one in outputs)


def _same_value_tests(values: dict[str, set[bytes]]) -> dict[str, float]:
    """For columns that draw on one list, such as the countries billed and shipped to."""
    alike = [
        f"same({one}, {other})"
        for one, other in combinations(values, 2)
        if len(values[one] & values[other]) > max(FEWEST_SHARED, len(values[one] | values[other]) / 2)
    ]
    return dict.fromkeys(alike[:MOST_VALUES], float(np.log(max(1, len(alike)))))


def _category_tests(column: str, cells: pd.Series, goal: np.ndarray) -> dict[str, float]:
    """Each with its price: tests of the commonest values, and of the sets of values at either end of the goal."""
    common, different = common_values(cells), cells[cells != ""].nunique()
    tests = {f"{column} == {quote_text(value)}": 0.0 for value in common.index[: 1 if different == 2 else MOST_VALUES]}
    if different > MOST_VALUES and tells_across_groups(cells.map(cells.value_counts()).to_numpy(float), cells, goal):
        # It can single out a value by the accident of its count, and naming that value must not cost more.
        tests[f"group_count({column})"] = float(np.log(different)) + 1
    if len(common) < 4:
        return tests
    for output in main_directions(goal).T:
        sums, order = _by_effect(cells, common, output)
        for end in (order[: len(order) // 2], order[::-1][: len(order) // 2]):
            # Where one list cannot hold all the telling values, others follow it.
            for start in range(0, min(len(end), MOST_LISTS * LONGEST_LIST), LONGEST_LIST):
                some = end[start : start + LONGEST_LIST]
                inside = common[some].cumsum().to_numpy()
                size = int(np.argmax(sums[some].cumsum().to_numpy() ** 2 / (inside * (len(cells) - inside)))) + 1
                tests.setdefault(_among(column, sorted(some[:size])), size * float(np.log(len(common) / size)))
                if size < LONGEST_LIST:
                    break
    return tests


def _ranking(column: str, cells: pd.Series, common: pd.Series, goal: np.ndarray) -> str:
    """One feature for all the values, so that each rule is a list of them. Values of one class are neighbours."""
    # Spellings of one value get one place, that of the commonest.
    common = common[~common.index.map(fold).duplicated()]
    order = _by_effect(cells, common, main_directions(goal)[:, 0])[1]
    if goal.shape[1] > 1:
        likeliest = pd.DataFrame(goal, cells.index).groupby(cells).mean().idxmax(axis=1)
        order = likeliest.loc[order].sort_values(kind="stable").index
    return f"rank({column}, {', '.join(map(quote_text, order))})"


def _by_effect(cells: pd.Series, common: pd.Series, output: np.ndarray) -> tuple[pd.Series, pd.Index]:
    """Each common value's sum of the centred output, and those values from the lowest effect to the highest."""
    sums = pd.Series(output, cells.index).groupby(cells).sum()[common.index]
    return sums, (sums / (common + FEWEST_ROWS)).sort_values().index


def _among(column: str, values: list[str]) -> str:
    quoted = ", ".join(map(quote_text, values))
    return f"one_of({column}, {quoted})" if values[1:] else f"{column} == {quoted}"
