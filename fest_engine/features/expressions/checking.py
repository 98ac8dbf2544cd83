"""Whether a call's arguments are what its function takes, and what to say when they are not."""

from collections.abc import Iterable
from difflib import get_close_matches

from fest_engine.errors import InputError
from fest_engine.features.expressions.function import Function, Parameter, Quoted
from fest_engine.features.expressions.printing import quote_column, write
from fest_engine.features.expressions.registry import functions
from fest_engine.features.expressions.tree import Call, Column, Node, Text

EXAMPLE_USES = {
    "category": '{0} == "value", one_of({0}, "a", "b") or group_count({0})',
    "date": "year({0}), weekday({0}) or days_between({0}, other_date)",
    "text": 'words({0}) or has({0}, "word")',
}


class MistakeError(Exception):
    """A fault at one place of the source."""

    def __init__(self, message: str, at: int) -> None:
        self.message, self.at = message, at


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {candidate.lower(): candidate for candidate in known}
    folded = name.lower()
    close = get_close_matches(folded, by_folded, n=1) or [other for other in by_folded if other.startswith(folded)]
    return by_folded[close[0]] if close else None


def checked_call(function: Function, arguments: list[Node], at: int) -> Call:
    expected = len(function.parameters)
    if len(arguments) < expected or (len(arguments) > expected and not function.repeats):
        wanted = f"{'at least ' * function.repeats}{expected} argument{'s' * (expected > 1)}"
        raise MistakeError(f"{function.name} takes {wanted}, not {len(arguments)}. Write {_usage(function)}.", at)
    for index, argument in enumerate(arguments):
        _check_argument(function, function.parameter(index), argument)
    return Call(function, tuple(arguments), at)


def check_is_number(node: Node) -> None:
    if isinstance(node, Text):
        message = "Quoted text is not a number. Compare it with a category column, or put a column's name in backticks."
        raise MistakeError(message, node.at)
    if isinstance(node, Column) and node.kind != "number":
        name = quote_column(node.name)
        uses = EXAMPLE_USES[node.kind].format(name) if node.kind in EXAMPLE_USES else _some_uses(node)
        raise MistakeError(f"{name} is {_column_of(node.kind)}, not a number. Use it as in {uses}.", node.at)


def _some_uses(column: Column) -> str:
    takers = [function for function in functions().values() if function.parameters in ((column.kind,), ("any",))]
    return " or ".join(write(Call(function, (column,), column.at)) for function in takers[:2])


def _check_argument(function: Function, parameter: Parameter, argument: Node) -> None:
    if isinstance(parameter, Quoted):
        if not isinstance(argument, Text):
            raise _wrong_argument(function, "text in quotes", argument)
        try:
            parameter.normalise(argument.value)
        except InputError as error:
            raise MistakeError(str(error), argument.at) from None
    elif parameter == "number" or (parameter == "any" and not isinstance(argument, Column)):
        check_is_number(argument)
    elif parameter != "any" and not (isinstance(argument, Column) and argument.kind == parameter):
        raise _wrong_argument(function, _column_of(parameter), argument)


def _wrong_argument(function: Function, wanted: str, argument: Node) -> MistakeError:
    found = write(argument) + (f", which is {_column_of(argument.kind)}" if isinstance(argument, Column) else "")
    return MistakeError(f"{function.name} needs {wanted} here, not {found}. Write {_usage(function)}.", argument.at)


def _column_of(kind: str) -> str:
    return f"{'an' if kind == 'image' else 'a'} {kind} column"


def _usage(function: Function) -> str:
    shown = [parameter if isinstance(parameter, str) else parameter.example for parameter in function.parameters]
    return f"{function.name}({', '.join(shown)}{', ...' * function.repeats})"
