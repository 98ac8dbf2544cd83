"""From source to a checked tree, by precedence climbing."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from fest_engine.data.schema import ColumnKind
from fest_engine.errors import InputError
from fest_engine.features.expressions.checking import MistakeError, check_is_number, checked_call, nearest
from fest_engine.features.expressions.function import Function
from fest_engine.features.expressions.printing import (
    COMPARISON,
    ESCAPES,
    INFIX,
    KEYWORDS,
    NAME,
    NEGATION,
    NOT,
    POWER,
    quote_column,
    write,
)
from fest_engine.features.expressions.registry import functions
from fest_engine.features.expressions.tree import Call, Column, Node, Number, Text, walk

MAX_CHARACTERS = 4000
MAX_OPERATIONS = 60
MAX_DEPTH = 24
MAX_ARGUMENTS = 101
EXCERPT_MARGIN = 40
COLUMNS_LISTED = 12

TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>{NAME})
      | (?P<column>`(?:[^`]|``)*+`)
      | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<symbol>\*\*|[<>=!]=|[-+*/^<>=(),])
      | (?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
OTHER_SPELLINGS = {"**": "^", "=": "=="}
UNESCAPED = {escape: character for character, escape in ESCAPES.items()} | {"\\'": "'"}
STRAY_ADVICE = {
    **dict.fromkeys("\"'`", "It is never closed."),
    **dict.fromkeys("&|!~", "Write and, or, not."),
    **dict.fromkeys("“”‘’", "Use straight quotes."),
    "[": 'Write a list without square brackets, as in has(text, "a", "b"), and a column\'s name in backticks.',
}


class Token(NamedTuple):
    kind: str
    text: str
    at: int


def parse_tree(source: str, columns: Mapping[str, ColumnKind]) -> Node:
    try:
        _check_length(source)
        tree = _Parser(source, columns).whole()
        # What is stored is the tidied source, so that has to parse too.
        _check_length(write(tree))
    except MistakeError as mistake:
        raise InputError(_point_at(_unquoted_name(mistake.at, source, columns) or mistake, source)) from None
    return tree


def _check_length(source: str) -> None:
    if len(source) > MAX_CHARACTERS:
        raise MistakeError(f"The expression is too long: keep it within {MAX_CHARACTERS} characters.", MAX_CHARACTERS)


def _unquoted_name(at: int, source: str, columns: Mapping[str, ColumnKind]) -> MistakeError | None:
    """The likely cause of a mistake that lies inside a name such as `Torque [Nm]`, written without its backticks."""
    for name in sorted(columns, key=len, reverse=True):
        start = source.find(name, max(0, at - len(name) + 1), at + len(name))
        if start >= 0 and any(map(str.isalpha, name)) and name != quote_column(name) and source[start - 1] != "`":
            return MistakeError(f"Write the column's name in backticks: {quote_column(name)}.", start)
    return None


def _point_at(mistake: MistakeError, source: str) -> str:
    at = min(mistake.at, len(source))
    start = max(0, at - EXCERPT_MARGIN)
    excerpt = "".join(char if char.isprintable() else " " for char in source[start : at + EXCERPT_MARGIN])
    return f"{mistake.message} At character {at + 1}:\n  {excerpt}\n  {' ' * (at - start)}^"


def _tokens(source: str) -> Iterator[Token]:
    if unstorable := re.search("[\0\ud800-\udfff]", source):
        raise MistakeError("This is not a valid character. Remove it.", unstorable.start())
    for match in TOKEN.finditer(source):
        kind, text = str(match.lastgroup), match.group()
        if kind == "stray":
            advice = STRAY_ADVICE.get(text, "If it is part of a column's name, put that name in backticks.")
            raise MistakeError(f"Unexpected {text}. {advice}", match.start())
        if text.lower() in KEYWORDS:
            kind, text = "symbol", text.lower()
        yield Token(kind, OTHER_SPELLINGS.get(text, text), match.start())
    yield Token("end", "", len(source))


class _Parser:
    def __init__(self, source: str, columns: Mapping[str, ColumnKind]) -> None:
        self.source = source
        self.columns = columns
        self.tokens = _tokens(source)
        self.next = next(self.tokens)
        self.depth = 0
        self.operations = 0

    def whole(self) -> Node:
        tree = self._expression()
        self._expect("", "an operator or the end")
        check_is_number(tree)
        if not any(isinstance(node, Column) for node in walk(tree)):
            raise MistakeError("The expression reads no column, so it is the same for every row. Name a column.", 0)
        return tree

    def _take(self) -> Token:
        token, self.next = self.next, next(self.tokens, self.next)
        return token

    def _expect(self, text: str, wanted: str) -> None:
        if self.next.text != text:
            raise _unexpected(self.next, wanted)
        self._take()

    def _expression(self, tightest: int = 0) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise MistakeError(f"The expression is nested too deep: keep it within {MAX_DEPTH} levels.", self.next.at)
        left = self._operand(tightest)
        while (binding := INFIX.get(self.next.text, -1)) >= tightest:
            operator = self._take()
            right = self._expression(NEGATION if binding == POWER else binding + 1)
            if binding == COMPARISON == INFIX.get(self.next.text):
                raise MistakeError("Comparisons cannot be chained. Write a < b and b < c.", self.next.at)
            left = self._infix(operator, left, right)
        self.depth -= 1
        return left

    def _infix(self, operator: Token, left: Node, right: Node) -> Call:
        if operator.text in ("==", "!="):
            for column, value in ((left, right), (right, left)):
                if isinstance(column, Column) and column.kind == "category" and isinstance(value, Text):
                    return self._call(functions()[f"category {operator.text}"], [column, value], operator)
        return self._call(functions()[operator.text], [left, right], operator)

    def _operand(self, tightest: int) -> Node:
        token = self._take()
        if token.kind == "number":
            if not math.isfinite(value := float(token.text)):
                raise MistakeError("This number is too large. Keep it below 1e308.", token.at)
            return Number(value, token.at)
        if token.kind == "text":
            return Text(re.sub(r"\\.", lambda pair: UNESCAPED.get(pair[0], pair[0]), token.text[1:-1]), token.at)
        if token.kind == "column":
            return self._column(token.text[1:-1].replace("``", "`"), token.at)
        if token.kind == "name":
            return self._named_call(token) if self.next.text == "(" else self._column(token.text, token.at)
        if token.text == "-":
            return self._call(functions()["unary -"], [self._expression(NEGATION)], token)
        if token.text == "not" and tightest <= NOT:
            return self._call(functions()["not"], [self._expression(NOT)], token)
        if token.text == "(":
            inner = self._expression()
            self._expect(")", "an operator or )")
            return inner
        raise _unexpected(token, "a column, a number, a function or (")

    def _named_call(self, name: Token) -> Call:
        function = functions().get(name.text.lower())
        if function is None:
            callable_names = [known for known in functions() if known.isidentifier() and known not in KEYWORDS]
            guess = nearest(name.text, callable_names)
            advice = f"Did you mean {guess}?" if guess else f"The functions are {', '.join(callable_names)}."
            raise MistakeError(f"There is no function {name.text}. {advice}", name.at)
        self._take()
        arguments = [] if self.next.text == ")" else [self._expression()]
        while self.next.text == ",":
            self._take()
            if len(arguments) == MAX_ARGUMENTS:
                raise MistakeError(f"The list is too long: keep it within {MAX_ARGUMENTS - 1} entries.", self.next.at)
            arguments.append(self._expression())
        self._expect(")", "a comma or )")
        return self._call(function, arguments, name)

    def _call(self, function: Function, arguments: list[Node], token: Token) -> Call:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise MistakeError(f"The expression is too long: keep it within {MAX_OPERATIONS} operations.", token.at)
        return checked_call(function, arguments, token.at)

    def _column(self, name: str, at: int) -> Column:
        if name in self.columns:
            return Column(name, self.columns[name], at)
        raise MistakeError(f"There is no column {quote_column(name)}. {self._column_advice(name)}", at)

    def _column_advice(self, name: str) -> str:
        if guess := nearest(name, self.columns):
            return f"Did you mean {quote_column(guess)}?"
        listed = ", ".join(map(quote_column, islice(self.columns, COLUMNS_LISTED)))
        rest = len(self.columns) - COLUMNS_LISTED
        return f"A word or value goes in quotes. The columns are {listed}{f' and {rest} more' * (rest > 0)}."


def _unexpected(token: Token, wanted: str) -> MistakeError:
    return MistakeError(f"Expected {wanted}, but found {token.text[:EXCERPT_MARGIN] or 'the end'}.", token.at)
