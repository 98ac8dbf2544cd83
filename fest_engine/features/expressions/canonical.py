"""One spelling for formulas that are the same but for order and grouping.

Nothing is cancelled: `a * b / b` is unknown where `b` is 0 or missing, so it is not `a`.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from fest_engine.features.expressions.printing import write
from fest_engine.features.expressions.tree import Call, Node, Number, Text

POWERS = {"square": 2, "cube": 3}
MIRRORED = {">": "<", ">=": "<="}
REGROUPABLE = {"and", "or", "min", "max"}
SYMMETRIC = {"==", "!="}
EVEN = {"abs", "cos"}


@dataclass(frozen=True)
class _Product:
    """A sign, and factors above and below the line with their powers."""

    sign: int = 1
    above: Counter[str] = field(default_factory=Counter)
    below: Counter[str] = field(default_factory=Counter)

    def times(self, other: _Product) -> _Product:
        return _Product(self.sign * other.sign, self.above + other.above, self.below + other.below)

    def power(self, exponent: int) -> _Product:
        above, below = (Counter({name: n * exponent for name, n in side.items()}) for side in (self.above, self.below))
        return _Product(self.sign if exponent % 2 else 1, above, below)

    def inverse(self) -> _Product:
        # The divisor's own divisor stays below a line, where its zeros give unknown.
        return _Product(self.sign, below=Counter([f"({self.unsigned})"]) if self.below else self.above)

    @property
    def unsigned(self) -> str:
        above, below = (
            "*".join(name if n == 1 else f"{name}^{n}" for name, n in sorted(side.items()))
            for side in (self.above, self.below)
        )
        return (above or "1") + (f"/({below})" if below else "")


def canonical(node: Node) -> str:
    product = _product(node)
    return "-" * (product.sign < 0) + product.unsigned


def _factor(name: str, sign: int = 1) -> _Product:
    return _Product(sign, Counter([name]))


def _product(node: Node) -> _Product:
    if not isinstance(node, Call):
        return _Product() if isinstance(node, Number) and node.value == 1 else _factor(write(node))
    name, first, last = node.function.name, node.arguments[0], node.arguments[-1]
    if name in ("+", "-"):
        return _sum(node)
    if name == "unary -":
        return _Product(-1).times(_product(first))
    if name == "*":
        return _product(first).times(_product(last))
    if name == "/":
        return _product(first).times(_product(last).inverse())
    if name == "reciprocal":
        return _product(first).inverse()
    if name in POWERS:
        return _product(first).power(POWERS[name])
    if name == "^" and isinstance(last, Number) and last.value in range(1, 10):
        return _product(first).power(int(last.value))
    return _factor(_call(node))


def _sum(node: Call) -> _Product:
    """Turned so that `a - b` and `b - a` differ only in their sign."""
    terms = _terms(node, 1)
    forward, backward = (
        sorted(("+" if term.sign == way else "-") + term.unsigned for term in terms) for way in (1, -1)
    )
    return _factor(f"({''.join(min(forward, backward))})", 1 if forward <= backward else -1)


def _terms(node: Node, sign: int) -> list[_Product]:
    if isinstance(node, Call):
        name, first, last = node.function.name, node.arguments[0], node.arguments[-1]
        if name in ("+", "-"):
            return _terms(first, sign) + _terms(last, sign if name == "+" else -sign)
        if name == "unary -":
            return _terms(first, -sign)
    return [_Product(sign).times(_product(node))]


def _call(call: Call) -> str:
    name = call.function.name
    if name in EVEN:
        return f"{name}({_product(call.arguments[0]).unsigned})"
    if name in REGROUPABLE:
        return f"{name}({','.join(sorted(map(canonical, _regrouped(call, name))))})"
    arguments = [
        repr(call.normalised(index)) if isinstance(argument, Text) else canonical(argument)
        for index, argument in enumerate(call.arguments)
    ]
    if name in MIRRORED:
        name, arguments = MIRRORED[name], arguments[::-1]
    elif name in SYMMETRIC:
        arguments.sort()
    elif call.function.repeats and not call.function.ordered:
        start = len(call.function.parameters) - 1
        arguments[start:] = sorted(set(arguments[start:]))
    elif name == "^" and arguments[1] == "0.5":
        name, arguments = "sqrt", arguments[:1]
    joined = ",".join(arguments)
    return {"category ==": f"one_of({joined})", "category !=": f"not(one_of({joined}))"}.get(name, f"{name}({joined})")


def _regrouped(node: Node, name: str) -> list[Node]:
    if isinstance(node, Call) and node.function.name == name:
        return [part for argument in node.arguments for part in _regrouped(argument, name)]
    return [node]
