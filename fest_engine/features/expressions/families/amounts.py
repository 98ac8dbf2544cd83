"""The value of a number that is written in a text."""

import math
import re

from fest_engine.features.expressions.families.searches import LITERAL
from fest_engine.features.expressions.function import Family, Function
from fest_engine.features.expressions.rows import Cells

AMOUNT = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
GAP = r"[ :=#]{0,3}"


def _value(written: str) -> float:
    return float(written.replace(",", ""))


def _largest_number(cells: Cells) -> list[float]:
    return [max(map(_value, re.findall(AMOUNT, text)), default=math.nan) for text in cells.strings]


def _number_after(cells: Cells, lead: str) -> list[float]:
    whole_word = r"(?<!\w)" * lead[0].isalnum()
    pattern = re.compile(f"{whole_word}{re.escape(lead)}{GAP}({AMOUNT})", re.IGNORECASE)
    return [_value(found[1]) if (found := pattern.search(text)) else math.nan for text in cells.strings]


FAMILY = Family(
    "text",
    'amounts: largest_number(text); number_after(text, "$")',
    [
        Function("largest_number", ("text",), _largest_number, phrase="largest number{where}"),
        Function("number_after", ("text", LITERAL), _number_after, phrase="number after {list}{where}"),
    ],
)
