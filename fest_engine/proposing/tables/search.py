"""The formula search that needs no LLM."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from scipy.stats import skew

from fest_engine.features.expressions import quote_column
from fest_engine.features.feature import Proposal
from fest_engine.proposing.base import Brief
from fest_engine.proposing.tables.columns import LONGEST_LIST, LONGEST_SOURCE, MOST_NUMBERS, named, strongest_numbers
from fest_engine.proposing.tables.conditions import conjunction
from fest_engine.proposing.tables.confirming import confirm, forest_share, grow_tree
from fest_engine.proposing.tables.distances import deviations, distances
from fest_engine.proposing.tables.formulas import Term, grow, joins, reshaped
from fest_engine.proposing.tables.groups import group_comparisons, rankings, roundness
from fest_engine.proposing.tables.screening import SAME_ORDER, gains, main_directions, ranks
from fest_engine.proposing.tables.splits import better_splits
from fest_engine.proposing.tables.sums import product_plus_column, slants, sums_of_weaker, weighted_sums
from fest_engine.proposing.tables.table import Table

SEARCH_ROWS = 2000
FEWEST_ROWS = 40
MOST_COLUMNS = 24
MOST_SLANTED = 12
MOST_FACTORS = 4
MOST_KNOWN = 20
REGIONS, SEARCHED_REGIONS = 4, 2
MOST_FINALISTS = 24
# Short formulas that clearly help are what a longer one has to beat. Lesser ones fill what room is then left.
MOST_CLEAR, ROOM = 4, 10
LONG_TAIL = 1


def search_formulas(brief: Brief, plain: list[Proposal]) -> list[Proposal]:
    """Formulas that help beyond the `plain` features and those in use, by more than their price."""
    table = Table(brief.schema, brief.views[0][:SEARCH_ROWS], brief.target[:SEARCH_ROWS])
    if len(table.truth) < FEWEST_ROWS or not np.ptp(table.truth, axis=0).any() or not (columns := _columns(table)):
        return []
    return _Search(brief, table, columns, plain).proposals()


class _Search:
    def __init__(self, brief: Brief, table: Table, columns: list[Term], plain: list[Proposal]) -> None:
        self._brief, self._table, self._columns = brief, table, columns
        self._truth, self._errors, self._seed = table.truth, brief.residual[:SEARCH_ROWS], brief.seed + brief.round
        # Causes tend to multiply where a label has a long tail, as prices do, so they add up in its logarithm.
        long_tail = self._truth.min() > 0 and skew(self._truth[:, 0]) > LONG_TAIL
        self._trend = np.log(self._truth) if long_tail else self._truth
        self._tried = {feature.definition for feature in brief.tried}
        sources = [proposal.definition for proposal in plain]
        active = [f for f in brief.tried if f.status == "active" and f.kind == "formula" and f.fitted_choices]
        self._earned = [feature.definition for feature in active if feature.definition not in sources]
        self._known = self._to_improve_on(sources)
        self._operands = columns + [term for column in columns for term in reshaped(column)]
        self._ranked = rankings(table, columns, self._trend)
        self._distances = distances(columns, self._errors)

    def proposals(self) -> list[Proposal]:
        known, room = self._known, ROOM - len(self._earned)
        pool = self._short_formulas() if room > 0 else []
        clear = self._splitting(known, pool, min(MOST_CLEAR, room), strictly=True)
        in_turn = [term for turn in zip_longest(*self._ideas(known + clear)) for term in turn if term]
        # Of two that order the rows alike, such as `a * b` and `log(a) + log(b)`, the cheaper one stays.
        finalists = self._new(sorted(in_turn[:MOST_FINALISTS], key=lambda term: term.price), known + clear)
        confirmed = self._confirmed(known + clear, finalists)
        if not clear:
            return list(confirmed.values())
        simple = [term for term in clear if term.operations == 1]
        pool += joins(simple, self._columns) + deviations(simple)
        room -= len(clear) + len(confirmed)
        # The strongest of hundreds of columns owe much to luck, and a lenient test would let their formulas through.
        room *= len(named(self._table.schema, "number")) <= MOST_NUMBERS
        short = clear + self._splitting([*known, *clear, *confirmed], pool, room, strictly=False)
        if not (share := forest_share(known, short, self._truth, self._seed)):
            return list((confirmed | self._confirmed(known, clear)).values())
        together = f", with {len(short) - 1} more," * (len(short) > 1)
        reason = f"in paired cross-validation it removed{together} {share:.0%} of a forest's squared error"
        return [*confirmed.values(), *(_proposal(term, reason) for term in short)]

    def _confirmed(self, known: list[Term], finalists: list[Term]) -> dict[Term, Proposal]:
        return {
            term: _proposal(term, f"in paired cross-validation it removed {share:.0%} of the {model}'s squared error")
            for term, model, share in confirm(known, finalists, self._truth, self._seed, self._brief.stop)
        }

    def _to_improve_on(self, plain: list[str]) -> list[Term]:
        in_use = [feature.definition for feature in self._brief.in_use if feature.kind != "judged"]
        sources = list(dict.fromkeys(in_use + self._earned[-MOST_KNOWN:]))
        prices = {feature.definition: feature.fitted_choices for feature in self._brief.tried}
        others = [self._table.term(source, prices.get(source, 0)) for source in plain if source not in sources]
        strongest = _strongest(others, self._truth, MOST_KNOWN)
        return [self._table.term(source, prices.get(source, 0)) for source in sources] + strongest

    def _parts(self, known: list[Term]) -> list[Term]:
        """Those fit to be part of a formula. A count of rows is not: it grows when it is fitted on all rows."""
        banned = {feature.definition for feature in self._brief.tried if feature.status == "banned"}
        short = [term for term in known if term.operations <= 1 and term.source not in banned]
        parsed = {term: self._table.parse(term.source) for term in short}
        return [term for term in short if not parsed[term].learns and len(parsed[term].ranked_values) <= LONGEST_LIST]

    def _addends(self) -> list[Term]:
        ranked = {column for term in self._ranked for column in term.columns}
        tests = [term for term in self._parts(self._known) if term.operations and not term.is_quantity]
        tests = [
            replace(term, price=term.price + self._columns[0].price) for term in tests if not term.columns & ranked
        ]
        return [term for term in self._operands if term.form in ("x", "log")] + self._ranked + tests

    def _short_formulas(self) -> list[Term]:
        quantities = [column for column in self._columns if column.is_quantity]
        slanted = slants(_strongest(quantities + self._ranked, self._truth, MOST_SLANTED))
        weaker = sums_of_weaker(self._columns, self._addends(), self._trend)
        pairs = joins(self._columns, self._columns)
        return pairs + self._ranked + slanted + weaker + self._distances + deviations(self._columns)

    def _splitting(self, known: list[Term], pool: list[Term], most: int, *, strictly: bool) -> list[Term]:
        if not pool or most <= 0 or self._brief.stop():
            return []
        return self._new(better_splits(known, pool, self._truth, self._seed, most, strictly), known)

    def _ideas(self, known: list[Term]) -> Iterator[list[Term]]:
        """A list from each way of looking, the best first."""
        table, columns, truth, errors = self._table, self._columns, self._truth, self._errors
        yield from (group_comparisons(table, columns, errors), roundness(table, columns, errors))
        yield from (self._ranked, self._distances[:2])
        for goal in (truth, errors):
            yield conjunction(self._parts(known), goal)
        yield product_plus_column(_strongest(columns, truth, MOST_FACTORS), truth)
        # A long sum hides what a scorecard shows, so it has to tell as much alone as the whole model does.
        to_beat = gains((truth - errors).T, truth).max()
        for term in weighted_sums(self._addends(), self._trend):
            if len(term.columns) == 2 or gains(term.values[None], truth)[0] > to_beat:
                yield [term]
        for rows, goal in _goals(known, truth, errors if self._brief.in_use else None):
            if not self._brief.stop():
                yield grow([term.on(rows) for term in columns], [term.on(rows) for term in self._operands], goal[rows])

    def _new(self, candidates: list[Term], known: list[Term]) -> list[Term]:
        """On all rows, and without those that were tried or that order the rows as an earlier one does."""
        orders, kept = list(ranks(np.array([term.values for term in known]))), []
        for candidate in (
            self._table.term(term.source, term.price) for term in candidates if len(term.source) <= LONGEST_SOURCE
        ):
            order = ranks(candidate.values)
            if candidate.source not in self._tried and order.any() and np.abs(orders @ order).max() < SAME_ORDER:
                orders.append(order)
                kept.append(candidate)
        return kept


def _proposal(term: Term, reason: str) -> Proposal:
    return Proposal(definition=term.source, judged=False, reason=reason, fitted_choices=round(term.price, 2))


def _columns(table: Table) -> list[Term]:
    price = float(np.log(max(2, len(named(table.schema, "number")))))
    names = strongest_numbers(table.schema, table.view, table.truth, MOST_COLUMNS)
    return [term for name in names if np.ptp((term := table.term(quote_column(name), price)).values)]


def _strongest(terms: list[Term], truth: np.ndarray, most: int) -> list[Term]:
    """In their own order."""
    if len(terms) <= most:
        return terms
    return [terms[place] for place in sorted(np.argsort(-gains(np.array([t.values for t in terms]), truth))[:most])]


def _goals(known: list[Term], truth: np.ndarray, errors: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    everyone = np.arange(len(truth))
    yield everyone, truth
    if errors is not None:
        yield everyone, errors
    # A formula that only matters under some condition shows in that region alone.
    goal, values = main_directions(truth), np.column_stack([term.values for term in known])
    tree = grow_tree(values, goal, REGIONS)
    region = tree.apply(values)
    unexplained = np.bincount(region, tree.tree_.impurity[region] * goal.shape[1])
    for place in np.argsort(-unexplained)[:SEARCHED_REGIONS]:
        if FEWEST_ROWS <= len(rows := everyone[region == place]) < len(everyone) and unexplained[place] > 1:
            yield rows, truth
