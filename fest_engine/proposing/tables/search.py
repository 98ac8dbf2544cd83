"""The formula search that needs no LLM."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fest_engine.features.expressions import Rows, parse, quote_column
from fest_engine.features.feature import Proposal
from fest_engine.models.problem import outcomes
from fest_engine.proposing.base import Brief
from fest_engine.proposing.tables.columns import named, strongest_categories, strongest_numbers
from fest_engine.proposing.tables.confirming import Candidate, confirm, small_tree
from fest_engine.proposing.tables.formulas import Term, grow, reshaped
from fest_engine.proposing.tables.screening import filled, gains, main_directions, ranks

SEARCH_ROWS = 2000
FEWEST_ROWS = 40
MOST_COLUMNS = 24
MOST_KNOWN = 20
MOST_GROUPINGS = 4
GROUP_FINALISTS = 3
REGIONS, SEARCHED_REGIONS = 4, 2
MOST_CONFIRMED = 16
SAME_ORDER = 0.995


class Table:
    """Training rows on which expressions are worked out."""

    def __init__(self, brief: Brief, count: int) -> None:
        self._columns, self.rows = brief.schema.readable, Rows(brief.views[0][:count])

    def values(self, source: str) -> np.ndarray:
        expression = parse(source, self._columns)
        return filled(expression.evaluate(self.rows, expression.fit(self.rows))[None])[0]

    def candidate(self, source: str, price: float) -> Candidate:
        return Candidate(parse(source, self._columns).source, self.values(source), price)


def search_formulas(brief: Brief, plain: list[Proposal]) -> list[Proposal]:
    """Formulas that help beyond the `plain` features and those in use, by more than their price."""
    schema, table = brief.schema, Table(brief, SEARCH_ROWS)
    truth, errors = outcomes(brief.target[:SEARCH_ROWS], schema), brief.residual[:SEARCH_ROWS]
    if len(truth) < FEWEST_ROWS or not np.ptp(truth, axis=0).any() or not named(schema, "number"):
        return []
    columns = _columns(brief, table, truth)
    if not columns:
        return []
    known = _known(brief, table, plain, truth)
    operands = columns + [term for column in columns for term in reshaped(column)]
    # The goals take turns to name a finalist: the label, the model's errors, and the label where a tree is unsure.
    lists = [_grouped(brief, table, columns, errors)]
    for rows, goal in _goals(known, truth, errors if brief.in_use else None):
        if brief.stop():
            return []
        terms = grow([term.on(rows) for term in columns], [term.on(rows) for term in operands], goal[rows])
        lists.append([table.candidate(term.source, term.price) for term in terms])
    in_turn = [found[turn] for turn in range(max(map(len, lists))) for found in lists if turn < len(found)]
    tried = {feature.definition for feature in brief.tried}
    finalists = _distinct([candidate for candidate in in_turn if candidate.source not in tried], known)
    return [
        Proposal(
            definition=candidate.source,
            judged=False,
            reason=f"in paired cross-validation it removed {share:.0%} of the {model}'s squared error",
            fitted_choices=round(candidate.price, 2),
        )
        for candidate, model, share in confirm(known, finalists, truth, brief.seed + brief.round, brief.stop)
    ]


def _columns(brief: Brief, table: Table, truth: np.ndarray) -> list[Term]:
    price = float(np.log(max(2, len(named(brief.schema, "number")))))
    sources = map(quote_column, strongest_numbers(brief.schema, table.rows.frame, truth, MOST_COLUMNS))
    values = {source: np.clip(table.values(source), -1e30, 1e30).astype(np.float32) for source in sources}
    return [Term((name,), (), column, frozenset([name]), price) for name, column in values.items() if np.ptp(column)]


def _known(brief: Brief, table: Table, plain: list[Proposal], truth: np.ndarray) -> list[np.ndarray]:
    """What a formula has to improve on."""
    in_use = [feature.definition for feature in brief.in_use if feature.kind != "judged"]
    others = np.array([table.values(proposal.definition) for proposal in plain if proposal.definition not in in_use])
    strongest = others[np.argsort(-gains(others, truth))[:MOST_KNOWN]] if len(others) else []
    return [*map(table.values, in_use), *strongest]


def _goals(
    known: list[np.ndarray], truth: np.ndarray, errors: np.ndarray | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    everyone = np.arange(len(truth))
    yield everyone, truth
    if errors is not None:
        yield everyone, errors
    # A formula that only matters under some condition shows in that region alone.
    goal = main_directions(truth)
    predicted = small_tree(known, goal, REGIONS)(everyone)
    region = np.unique(predicted, axis=0, return_inverse=True)[1]
    unexplained = np.bincount(region, ((goal - predicted) ** 2).sum(1))
    for place in np.argsort(-unexplained)[:SEARCHED_REGIONS]:
        if FEWEST_ROWS <= len(rows := everyone[region == place]) < len(everyone) and unexplained[place] > 1:
            yield rows, truth


def _grouped(brief: Brief, table: Table, columns: list[Term], errors: np.ndarray) -> list[Candidate]:
    """A number's mean in a row's category, and how the row compares with that mean."""
    categories = strongest_categories(brief.schema, table.rows.frame, errors, MOST_GROUPINGS)
    found: dict[str, np.ndarray] = {}
    for column, category in product(columns, categories):
        source = f"group_mean({column.source}, {quote_column(category)})"
        found[source] = mean = table.values(source)
        found[f"{column.source} - {source}"] = column.values - mean
        if mean.min() > 0:
            found[f"{column.source} / {source}"] = column.values / mean
    if not found:
        return []
    sources, scores = list(found), gains(np.array(list(found.values())), errors)
    price = float(np.log(len(found)) + 2)
    best = np.argsort(-scores)[:GROUP_FINALISTS]
    return [table.candidate(sources[place], price) for place in best if scores[place] > price / 2]


def _distinct(candidates: list[Candidate], known: list[np.ndarray]) -> list[Candidate]:
    """Without those that put the rows in the same order as a known feature or an earlier candidate."""
    orders, kept = list(ranks(np.array(known))), []
    for candidate in candidates:
        order = ranks(candidate.values)
        if order.any() and np.abs(np.array(orders) @ order).max() < SAME_ORDER:
            orders.append(order)
            kept.append(candidate)
    return kept[:MOST_CONFIRMED]
