"""A checked expression, and all that can be done with one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from numpy.typing import ArrayLike

from fest_engine.data.schema import ColumnKind
from fest_engine.features.expressions import evaluation, sql
from fest_engine.features.expressions.canonical import canonical
from fest_engine.features.expressions.evaluation import State
from fest_engine.features.expressions.function import Unit, Values
from fest_engine.features.expressions.parser import parse_tree
from fest_engine.features.expressions.printing import write
from fest_engine.features.expressions.rows import Rows
from fest_engine.features.expressions.tree import Call, Column, Node, walk


@dataclass(frozen=True, repr=False)
class Expression:
    """Gives a number per row, or NaN for unknown. Made by `parse`."""

    tree: Node

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    @cached_property
    def source(self) -> str:
        """As a person would write it. It parses to an equal expression."""
        return write(self.tree)

    @cached_property
    def key(self) -> str:
        """Equal for expressions that differ only in order, grouping or spelling."""
        return canonical(self.tree)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self._columns))

    @property
    def size(self) -> int:
        """The number of operations."""
        return len(self._calls)

    @property
    def kind(self) -> Literal["measured", "formula"]:
        return "measured" if any(column.kind in ("text", "image") for column in self._columns) else "formula"

    @property
    def yes_no(self) -> bool:
        return isinstance(self.tree, Call) and self.tree.function.yes_no

    @property
    def unit(self) -> Unit:
        return "yes_no" if self.yes_no else _unit(self.tree)

    @property
    def learns(self) -> bool:
        """Whether `fit` has anything to learn."""
        return any(call.function.fit for call in self._calls)

    @property
    def word_list_length(self) -> int:
        """The entries in its longest list of words or category values. Of a ranking, a rule names only a stretch."""
        lists = [call for call in self._calls if call.function.repeats]
        return max((len(call.texts) for call in lists), default=0) if not self.ranked_values else 0

    @property
    def ranked_values(self) -> list[str]:
        """If it is just a category's ranking: the values, from place 1 on."""
        return list(self.tree.texts) if isinstance(self.tree, Call) and self.tree.function.ordered else []

    def describe(self) -> str:
        """A short name: plain words for a measured feature, the source for a formula."""
        return write(self.tree, in_words=True) if self.kind == "measured" else self.source

    def fit(self, rows: Rows, target: ArrayLike | None = None) -> dict[str, Any]:
        """What it learns from training rows, as JSON. Empty for most expressions."""
        return evaluation.fit(self.tree, rows, target)

    def evaluate(self, rows: Rows, state: State) -> Values:
        return evaluation.evaluate(self.tree, rows, state)

    def to_sql(self, state: State) -> str:
        """An SQLite expression with the values of `evaluate`, and NULL for unknown."""
        return sql.to_sql(self.tree, state)

    @property
    def _columns(self) -> list[Column]:
        return [node for node in walk(self.tree) if isinstance(node, Column)]

    @property
    def _calls(self) -> list[Call]:
        return [node for node in walk(self.tree) if isinstance(node, Call)]


def parse(source: str, columns: Mapping[str, ColumnKind]) -> Expression:
    """Raises an InputError that points at the first mistake."""
    return Expression(parse_tree(source, columns))


def _unit(node: Node) -> Unit:
    """A sum, or the gap between two values, keeps their unit. A plain difference could be negative."""
    if not isinstance(node, Call):
        return "number"
    first, parts = node.arguments[0], node.arguments if node.function.name == "+" else ()
    if node.function.name == "abs" and isinstance(first, Call) and first.function.name == "-":
        parts = first.arguments
    units = set(map(_unit, parts))
    return units.pop() if units in ({"count"}, {"share"}) else node.function.unit
