"""Two conditions that matter only when both hold, which costs a tree leaves and which a scorecard cannot say."""

from typing import NamedTuple

import numpy as np

from fest_engine.models.cuts import cut_grid, plain_cut
from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import STEP_LUCK, main_directions

CUTS_TRIED = 11
REFINEMENTS = 4
FEWEST_ROWS = 12


class Condition(NamedTuple):
    term: Term
    cut: float
    over: bool

    @property
    def holds(self) -> np.ndarray:
        return (self.term.values > self.cut) == self.over

    @property
    def source(self) -> str:
        if self.term.yes_no:
            return f"{'not ' * (not self.over)}({self.term.source})"
        return f"({self.term.source}) {'>' if self.over else '<='} {self.cut}"


def conjunction(terms: list[Term], goal: np.ndarray) -> list[Term]:
    """The `and` of two conditions that explains most of the goal, unless it reads a single term."""
    grid = [
        Condition(term, float(cut), over)
        for term in terms
        for cut in cut_grid(term.values.astype(float), CUTS_TRIED, False)
        for over in (False, True)
    ]
    if not grid:
        return []
    output = main_directions(goal)[:, 0].astype(np.float32)
    holds = np.array([condition.holds for condition in grid], np.float32)
    explained = _explained((holds * output) @ holds.T, holds @ holds.T, len(output))
    one, other = (grid[place] for place in np.unravel_index(explained.argmax(), explained.shape))
    for _ in range(REFINEMENTS):
        one, other = other, _refined(one, other.holds, output)
    if one.term is other.term:
        return []
    price = one.term.price + other.term.price + 2 * (np.log(2 * len(terms)) + STEP_LUCK)
    source = " and ".join(sorted([one.source, other.source]))
    return [Term((source,), (), one.holds & other.holds, one.term.columns | other.term.columns, price)]


def _explained(sums: np.ndarray, counts: np.ndarray, rows: int) -> np.ndarray:
    """The variance of a centred goal that lies between some rows and the rest."""
    return (np.minimum(counts, rows - counts) >= FEWEST_ROWS) * sums**2 / np.maximum(counts * (rows - counts), 1)


def _refined(condition: Condition, among: np.ndarray, output: np.ndarray) -> Condition:
    """With its cut at the best place among the rows that meet the other condition."""
    values = condition.term.values[among].astype(float)
    order = np.argsort(-values if condition.over else values)
    explained = _explained(output[among][order].cumsum(), np.arange(len(order)) + 1, len(output))
    explained = explained[:-1] * (np.diff(values[order]) != 0)
    if not explained.any():
        return condition
    low, high = sorted(values[order[explained.argmax() :][:2]])
    return condition._replace(cut=plain_cut(low, high, False))
