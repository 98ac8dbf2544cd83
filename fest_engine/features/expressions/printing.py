"""Writing an expression as source or in plain words."""

import re

from fest_engine.data.schema import IMAGE, TEXT
from fest_engine.features.expressions.tree import Call, Column, Node, Number, Text

NAME = r"[^\W\d]\w*"
KEYWORDS = {"and", "or", "not"}
ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}

NOT, COMPARISON, NEGATION, POWER, ATOM = 3, 4, 7, 8, 9
INFIX = {"or": 1, "and": 2, **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], COMPARISON)}
INFIX |= {"+": 5, "-": 5, "*": 6, "/": 6, "^": POWER}
PREFIX = {"not": ("not ", NOT), "unary -": ("-", NEGATION)}


def quote_column(name: str) -> str:
    """A column's name as an expression spells it: in backticks unless it is a plain word."""
    if re.fullmatch(NAME, name) and name.lower() not in KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_text(value: str) -> str:
    return '"' + value.translate(str.maketrans(ESCAPES)) + '"'


def write(node: Node, *, in_words: bool = False) -> str:
    return _Writer(in_words).write(node)


class _Writer:
    def __init__(self, in_words: bool) -> None:
        self.in_words = in_words

    def write(self, node: Node, tightest: int = 0) -> str:
        """In brackets if the node binds less tightly than its place needs."""
        text, binding = self._bare(node)
        return f"({text})" if binding < tightest else text

    def _bare(self, node: Node) -> tuple[str, int]:
        if isinstance(node, Number):
            return repr(node.value).removesuffix(".0"), ATOM
        if isinstance(node, Text):
            return quote_text(node.value), ATOM
        if isinstance(node, Column):
            return node.name if self.in_words else quote_column(node.name), ATOM
        # Category tests are registered as "category ==" and "category !=".
        name = node.function.name.removeprefix("category ")
        if name in PREFIX:
            symbol, binding = PREFIX[name]
            return symbol + self.write(node.arguments[0], binding), binding
        if name in INFIX:
            binding = INFIX[name]
            left = self.write(node.arguments[0], binding + (binding in (COMPARISON, POWER)))
            right = self.write(node.arguments[1], NEGATION if binding == POWER else binding + 1)
            return (f"{left}^{right}" if binding == POWER else f"{left} {name} {right}"), binding
        if self.in_words and node.function.phrase:
            return self._phrase(node), ATOM
        return f"{name}({', '.join(map(self.write, node.arguments))})", ATOM

    def _phrase(self, call: Call) -> str:
        arguments = [self.write(argument, ATOM) for argument in call.arguments]
        where = "" if arguments[0] in (TEXT, IMAGE) else f" in {arguments[0]}"
        return call.function.phrase.format(*arguments, list=quote_text(", ".join(call.texts)), where=where)
