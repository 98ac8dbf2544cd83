"""The formula search that needs no LLM."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fest_engine.features.expressions import quote_column
from fest_engine.features.feature import Proposal
from fest_engine.proposing.base import Brief
from fest_engine.proposing.tables.columns import named, strongest_categories, strongest_numbers
from fest_engine.proposing.tables.confirming import Candidate, confirm, small_tree
from fest_engine.proposing.tables.formulas import Term, grow, reshaped
from fest_engine.proposing.tables.screening import SAME_ORDER, gains, main_directions, ranks
from fest_engine.proposing.tables.table import Table

SEARCH_ROWS = 2000
FEWEST_ROWS = 40
MOST_COLUMNS = 24
MOST_KNOWN = 20
MOST_GROUPINGS = 4
GROUP_FINALISTS = 3
REGIONS, SEARCHED_REGIONS = 4, 2
MOST_CONFIRMED = 16


def search_formulas(brief: Brief, plain: list[Proposal]) -> list[Proposal]:
    """Formulas that help beyond the `plain` features and those in use, by more than their price."""
    table = Table(brief.schema, brief.views[0][:SEARCH_ROWS], brief.target[:SEARCH_ROWS])
    truth, errors = table.truth, brief.residual[:SEARCH_ROWS]
    if len(truth) < FEWEST_ROWS or not np.ptp(truth, axis=0).any() or not (columns := _columns(table)):
        return []
    known = _known(brief, table, plain)
    operands = columns + [term for column in columns for term in reshaped(column)]
    # The goals take turns to name a finalist: the label, the model's errors, and the label where a tree is unsure.
    lists = [_grouped(table, columns, errors)]
    for rows, goal in _goals(known, truth, errors if brief.in_use else None):
        if brief.stop():
            return []
        terms = grow([term.on(rows) for term in columns], [term.on(rows) for term in operands], goal[rows])
        lists.append([_candidate(table, term.source, term.price) for term in terms])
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


def _candidate(table: Table, source: str, price: float) -> Candidate:
    return Candidate(table.parse(source).source, table.values(source), price)


def _columns(table: Table) -> list[Term]:
    price = float(np.log(max(2, len(named(table.schema, "number")))))
    sources = map(quote_column, strongest_numbers(table.schema, table.view, table.truth, MOST_COLUMNS))
    values = {source: table.values(source).astype(np.float32) for source in sources}
    return [Term((name,), (), column, frozenset([name]), price) for name, column in values.items() if np.ptp(column)]


def _known(brief: Brief, table: Table, plain: list[Proposal]) -> list[np.ndarray]:
    """What a formula has to improve on."""
    earned = [f for f in brief.tried if f.status == "active" and f.kind == "formula" and len(f.columns) > 1]
    in_use = list(dict.fromkeys(f.definition for f in brief.in_use + earned[-MOST_KNOWN:] if f.kind != "judged"))
    others = np.array([table.values(proposal.definition) for proposal in plain if proposal.definition not in in_use])
    strongest = others[np.argsort(-gains(others, table.truth))[:MOST_KNOWN]] if len(others) else others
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


def _grouped(table: Table, columns: list[Term], errors: np.ndarray) -> list[Candidate]:
    """A number's mean in a row's category, and how the row compares with that mean."""
    categories = strongest_categories(table.schema, table.view, errors, MOST_GROUPINGS)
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
    return [_candidate(table, sources[place], price) for place in best if scores[place] > price / 2]


def _distinct(candidates: list[Candidate], known: list[np.ndarray]) -> list[Candidate]:
    """Without those that put the rows in the same order as a known feature or an earlier candidate."""
    orders, kept = list(ranks(np.array(known))), []
    for candidate in candidates:
        order = ranks(candidate.values)
        if order.any() and np.abs(np.array(orders) @ order).max() < SAME_ORDER:
            orders.append(order)
            kept.append(candidate)
    return kept[:MOST_CONFIRMED]
