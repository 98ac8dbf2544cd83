"""Fitting and computing a tree on rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fest_engine.errors import InputError
from fest_engine.features.expressions.canonical import canonical
from fest_engine.features.expressions.function import Values, finite
from fest_engine.features.expressions.printing import write
from fest_engine.features.expressions.rows import Cells, Rows
from fest_engine.features.expressions.tree import Call, Column, Node, Number, Text, walk

State = Mapping[str, Any]


def fit(tree: Node, rows: Rows, target: Any) -> dict[str, Any]:
    state: dict[str, Any] = {}
    with np.errstate(all="ignore"):
        for node in walk(tree):
            if isinstance(node, Call) and node.function.fit:
                state[canonical(node)] = node.function.fit(*_arguments(node, rows, state), target=target)
    return state


def learned(call: Call, state: State) -> list[Any]:
    """What goes before a call's own arguments: what it learned, if it learns."""
    if not call.function.fit:
        return []
    if (key := canonical(call)) not in state:
        raise InputError(f"{write(call)} has not been fitted. Fit it on training rows first.")
    return [state[key]]


def evaluate(node: Node, rows: Rows, state: State) -> Values:
    if isinstance(node, Number):
        return np.full(len(rows), node.value)
    if isinstance(node, Column):
        return finite(rows.column(node.name))
    assert isinstance(node, Call)
    arguments = _arguments(node, rows, state)
    with np.errstate(all="ignore"):
        values = finite(node.function.compute(*learned(node, state), *arguments))
    for index, argument in enumerate(arguments):
        if isinstance(argument, Cells) and node.function.parameter(index) != "any":
            values[argument.missing] = np.nan
    return values


def _arguments(call: Call, rows: Rows, state: State) -> list[Any]:
    def value(index: int, argument: Node) -> Any:
        if isinstance(argument, Text):
            return call.normalised(index)
        if isinstance(argument, Column) and argument.kind != "number":
            return rows.cells(argument.name)
        return evaluate(argument, rows, state)

    return [value(index, argument) for index, argument in enumerate(call.arguments)]
