"""Growing formulas one operation at a time, thousands at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fest_engine.features.expressions import OPERATIONS
from fest_engine.proposing.tables.screening import FIRST_ROWS, halve

ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
RESHAPINGS = ("log", "sqrt", "square")
LEVELS = 4
MOST_OPERATIONS = 6
BEAM = 3
SHORT_FINALISTS = 3
# However many rows there are, an operation has to add this share of a formula's gain to be worth reading.
SHARE_PER_OPERATION = 0.03
# A table does not give its units. Terms that differ more than this in size or in spread hardly share one.
SIZE_RATIO, SPREAD_RATIO = 5, 4
NEARLY_ALL = 0.98
MOST_CODES = 4
LEAST_VARIATION = 0.025


@dataclass(frozen=True, eq=False)
class Term:
    """A product over a product, which prints the way people write it. A sum is a single factor."""

    above: tuple[str, ...]
    below: tuple[str, ...]
    values: np.ndarray
    columns: frozenset[str]
    price: float
    """In nats: the logarithm of the number of terms that it was picked from."""
    form: str = "x"
    """The term without its columns. Only terms of one form are added up: `a * b - c * d`, but not `a * b - c`."""
    operations: int = 0
    yes_no: bool = False

    @property
    def source(self) -> str:
        if len(self.above) == 1 and not self.below:
            return self.above[0]
        above, below = (" * ".join(f"({factor})" for factor in side) for side in (self.above, self.below))
        return f"{above} / ({below})" if below else above

    @cached_property
    def size_and_spread(self) -> tuple[float, float]:
        known = self.values[np.isfinite(self.values)].astype(float)
        return (float(np.sqrt(np.mean(known**2))), float(known.std())) if len(known) else (0, 0)

    @property
    def spread(self) -> float:
        return self.size_and_spread[1]

    @cached_property
    def is_quantity(self) -> bool:
        """A few different values are more likely codes or answers, which are not added to a quantity or divided by."""
        return len(np.unique(self.values[:FIRST_ROWS])) > MOST_CODES

    @property
    def can_scale(self) -> bool:
        """A factor that hardly varies, such as a temperature in kelvins, only disguises the other one."""
        size, spread = self.size_and_spread
        return spread > LEAST_VARIATION * size

    @cached_property
    def can_divide(self) -> bool:
        return self.is_quantity and bool(max((self.values > 0).mean(), (self.values < 0).mean()) >= NEARLY_ALL)

    def joined(self, symbol: str, other: Term) -> Term:
        above, below = {
            "*": (self.above + other.above, self.below + other.below),
            "/": (self.above + other.below, self.below + other.above),
        }.get(symbol, ((f"({self.source}) {symbol} ({other.source})",), ()))
        return Term(
            above,
            below,
            ARITHMETIC[symbol](self.values, other.values),
            self.columns | other.columns,
            self.price + other.price + np.log(len(ARITHMETIC)),
            self.form if symbol in "+-" else f"({self.form}{symbol}{other.form})",
            self.operations + other.operations + 1,
        )

    def on(self, rows: np.ndarray) -> Term:
        return replace(self, values=self.values[rows])


def reshaped(column: Term) -> list[Term]:
    """Gentler and steeper versions of a column. Alone they change nothing for a tree, but in a product they do."""
    if column.values.min() < 0 or len(np.unique(column.values)) < 3:
        return []
    return [
        replace(
            column,
            above=(f"{name}({column.source})",),
            values=OPERATIONS[name](column.values).astype(np.float32),
            price=column.price + np.log(len(RESHAPINGS) + 1),
            form=name,
            operations=column.operations + 1,
        )
        for name in RESHAPINGS
        if name != "log" or column.values.min() > 0
    ]


def joins(lefts: list[Term], rights: list[Term]) -> list[Term]:
    """Every way to join one of each that is worth a look."""
    with np.errstate(all="ignore"):
        return [
            lefts[first].joined(symbol, rights[second])
            for symbol in ARITHMETIC
            for first, second in _pairs(lefts, symbol, rights)
        ]


def grow(columns: list[Term], operands: list[Term], goal: np.ndarray) -> list[Term]:
    """A few short formulas that tell most about the goal, and each longer one that beats all shorter ones."""
    # A logarithm that changes its sign would turn a product upside down.
    operands = [term for term in operands if term.form != "log" or term.values.min() >= 0]
    finalists: list[Term] = []
    beam, record = columns, 0.0
    for level in range(LEVELS):
        with np.errstate(all="ignore"):
            found = [best for symbol in ARITHMETIC for best in _best_joins(beam, symbol, operands, goal)]
        if not found:
            break
        found.sort(key=lambda entry: -entry[0])
        beam = [term for _, term in found]
        finalists += [term for merit, term in found[: 1 if level else SHORT_FINALISTS] if merit > record]
        # One level without progress is allowed: `a * b / c` can be worse than `a * b` on the way to `a * b / (c * d)`.
        if level > 1 and found[0][0] <= record:
            break
        record = max(record, found[0][0])
        operands = operands if level else operands + beam
    return finalists[::-1]


def _pairs(lefts: list[Term], symbol: str, rights: list[Term]) -> list[tuple[int, int]]:
    pairs, seen = [], set()
    for first, left in enumerate(lefts):
        for second, right in enumerate(rights):
            # The other way round gives the same order of rows, or its reverse.
            if _may_join(left, symbol, right) and (right.above, right.below, left.above, left.below) not in seen:
                seen.add((left.above, left.below, right.above, right.below))
                pairs.append((first, second))
    return pairs


def _best_joins(lefts: list[Term], symbol: str, rights: list[Term], goal: np.ndarray) -> list[tuple[float, Term]]:
    if not (pairs := _pairs(lefts, symbol, rights)):
        return []
    firsts, seconds = np.array(pairs).T
    left_values, right_values = (np.array([term.values for term in side]) for side in (lefts, rights))
    left_costs, right_costs = (np.array([(term.price, term.operations) for term in side]) for side in (lefts, rights))
    prices, operations = (left_costs[firsts] + right_costs[seconds] + [np.log(len(ARITHMETIC)), 1]).T

    def compute(alive: np.ndarray, count: int) -> np.ndarray:
        return ARITHMETIC[symbol](left_values[firsts[alive], :count], right_values[seconds[alive], :count])

    def merit(alive: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return gains * (1 - SHARE_PER_OPERATION) ** operations[alive] - prices[alive]

    best: dict[frozenset[str], tuple[float, Term]] = {}
    for place, value in zip(*halve(compute, merit, len(pairs), goal, 4 * BEAM), strict=True):
        left, right = lefts[firsts[place]], rights[seconds[place]]
        if len(best) < BEAM and left.columns | right.columns not in best:
            best[left.columns | right.columns] = (float(value), left.joined(symbol, right))
    return list(best.values())


def _may_join(left: Term, symbol: str, right: Term) -> bool:
    if left.columns & right.columns or left.operations + right.operations >= MOST_OPERATIONS:
        return False
    if symbol in "+-":
        measures = zip(left.size_and_spread, right.size_and_spread, (SIZE_RATIO, SPREAD_RATIO), strict=True)
        alike = left.form == right.form and left.is_quantity == right.is_quantity
        return alike and all(one / ratio < other < one * ratio for one, other, ratio in measures)
    return left.can_scale and right.can_scale and (symbol == "*" or right.can_divide)
