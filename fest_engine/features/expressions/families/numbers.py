"""Arithmetic, comparisons and logic."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from fest_engine.features.expressions.function import Family, Function, Parameter, Values, finite
from fest_engine.features.expressions.rows import Cells
from fest_engine.features.expressions.sql import sql_number

# In steps. Decimal fractions are inexact in binary, so 0.3 is not quite three times 0.1.
NEARLY_WHOLE = 1e-6


def _operation(name: str, arity: int, compute: Callable[..., Any], sql: str, **traits: Any) -> Function:
    def guarded(*arguments: Values) -> Values:
        with np.errstate(all="ignore"):
            return finite(compute(*arguments))

    def as_sql(*arguments: str) -> str:
        return sql.format(*arguments, all=", ".join(arguments))

    number: Parameter = "number"
    return Function(name, (number,) * arity, guarded, as_sql, **traits)


def _if_both_known(compute: Callable[[Values, Values], Any]) -> Callable[[Values, Values], Values]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compute(a, b))


def _not(x: Values) -> Values:
    return 1 - np.abs(np.sign(x))


def _and(a: Values, b: Values) -> Values:
    """One no settles it, even when the other side is unknown."""
    return np.where((a == 0) | (b == 0), 0, np.abs(np.sign(a) * np.sign(b)))


def _or(a: Values, b: Values) -> Values:
    return _not(_and(_not(a), _not(b)))


def _multiple_of(x: Values, step: Values) -> Values:
    left_over = np.abs(x / step - np.round(x / step))
    return np.where(np.isnan(left_over), np.nan, left_over < NEARLY_WHOLE)


def _missing(x: Values | Cells) -> Any:
    return x.missing if isinstance(x, Cells) else np.isnan(x)


def _count_values(x: Values, target: object) -> list[Any]:
    """Each value that occurs more than once, and how often."""
    values, counts = np.unique(x[np.isfinite(x)], return_counts=True)
    return np.column_stack([values, counts])[counts > 1].tolist()


def _frequency(repeated: list[Any], x: Values) -> Values:
    counts = dict(repeated)
    return np.where(np.isnan(x), np.nan, [counts.get(value, 1) for value in x.tolist()])


def _frequency_sql(repeated: list[Any], x: str) -> str:
    cases = "".join(f" WHEN {sql_number(value)} THEN {sql_number(count)}" for value, count in repeated)
    other = f"CASE WHEN {x} IS NOT NULL THEN 1.0 END"
    return f"CASE {x}{cases} ELSE {other} END" if cases else other


COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}

_OPERATIONS = [
    _operation("+", 2, np.add, "({} + {})", keeps_infinity=True),
    _operation("-", 2, np.subtract, "({} - {})", keeps_infinity=True),
    _operation("*", 2, np.multiply, "({} * {})", keeps_infinity=True),
    # SQLite would round a quotient of two counts down.
    _operation("/", 2, np.divide, "({} * 1.0 / {})"),
    _operation("^", 2, _if_both_known(np.power), "pow({}, {})"),
    _operation("unary -", 1, np.negative, "(-{})", keeps_infinity=True),
    _operation("sqrt", 1, np.sqrt, "sqrt({})", keeps_infinity=True),
    _operation("square", 1, np.square, "pow({}, 2)", keeps_infinity=True),
    _operation("cube", 1, lambda x: np.power(x, 3), "pow({}, 3)", keeps_infinity=True),
    _operation("sin", 1, np.sin, "sin({})", keeps_infinity=True),
    _operation("cos", 1, np.cos, "cos({})", keeps_infinity=True),
    _operation("tan", 1, np.tan, "tan({})", keeps_infinity=True),
    _operation("exp", 1, np.exp, "exp({})"),
    _operation("log", 1, np.log, "ln({})", keeps_infinity=True),
    _operation("reciprocal", 1, lambda x: 1 / x, "(1.0 / {})"),
    _operation("sigmoid", 1, lambda x: 1 / (1 + np.exp(-x)), "(1.0 / (1.0 + exp(-{})))"),
    _operation("abs", 1, np.abs, "abs({})", keeps_infinity=True),
    _operation("min", 2, lambda *xs: reduce(np.minimum, xs), "min({all})", repeats=True),
    _operation("max", 2, lambda *xs: reduce(np.maximum, xs), "max({all})", repeats=True),
    _operation(
        "multiple_of",
        2,
        _multiple_of,
        f"(SELECT abs(steps - round(steps)) < {NEARLY_WHOLE} FROM (SELECT {{}} * 1.0 / {{}} AS steps))",
        yes_no=True,
    ),
    *(
        _operation(symbol, 2, _if_both_known(compare), f"({{}} {symbol} {{}})", yes_no=True)
        for symbol, compare in COMPARISONS.items()
    ),
    _operation("and", 2, _and, "({} AND {})", yes_no=True),
    _operation("or", 2, _or, "({} OR {})", yes_no=True),
    _operation("not", 1, _not, "(NOT {})", yes_no=True),
]

OPERATIONS: dict[str, Callable[..., Values]] = {function.name: function.compute for function in _OPERATIONS}
"""By name or symbol, on arrays of any shapes that broadcast. Arguments and results are finite or NaN."""

FAMILY = Family(
    "number",
    "numbers: + - * / ^ < <= > >= == != and or not; sqrt square cube exp log reciprocal sigmoid abs sin cos tan (x); "
    "min max (x, y); multiple_of(x, step); missing(x); frequency(x); `any column name`",
    [
        *_OPERATIONS,
        Function("missing", ("any",), _missing, "({} IS NULL)".format, "{0} is missing", yes_no=True),
        Function("frequency", ("number",), _frequency, _frequency_sql, "rows with the same {0}", fit=_count_values),
    ],
)
