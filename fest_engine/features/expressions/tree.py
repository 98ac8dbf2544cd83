"""A parsed expression. `at` is a node's place in the source, for error messages."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from fest_engine.data.schema import ColumnKind
from fest_engine.features.expressions.function import Function


@dataclass(frozen=True)
class Number:
    value: float
    at: int = field(compare=False)


@dataclass(frozen=True)
class Text:
    value: str
    at: int = field(compare=False)


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    at: int = field(compare=False)


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: tuple[Node, ...]
    at: int = field(compare=False)

    def normalised(self, index: int) -> str:
        """The quoted argument at `index`, as its function reads it."""
        parameter, argument = self.function.parameter(index), self.arguments[index]
        assert not isinstance(parameter, str) and isinstance(argument, Text)
        return parameter.normalise(argument.value)

    @property
    def texts(self) -> list[str]:
        return [argument.value for argument in self.arguments if isinstance(argument, Text)]


Node = Number | Text | Column | Call


def walk(node: Node) -> Iterator[Node]:
    """Every node, arguments before their call."""
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument)
    yield node
