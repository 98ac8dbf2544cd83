"""The value of a number that is written in a text."""

import math
import re

from fest_engine.features.expressions.families.searches import LITERAL
from fest_engine.features.expressions.function import Family, Function
from fest_engine.features.expressions.rows import Cells

_GROUPED, _SPACED = r"[1-9]\d{0,2}(?:\.\d{3})+", r"[1-9]\d{0,2}(?:[ \u202f]\d{3})+"
_COULD_BE_ENGLISH = rf"(?:{_GROUPED}|{_SPACED}|\d+,\d\d?)"
# 12,50 or 1.234 has a decimal comma only beside a currency that is written so.
_WITH_COMMA = (
    rf"{_GROUPED},\d+",
    rf"(?<![^\W\d]){_SPACED},\d\d",
    rf"(?<![^\W\d]){_COULD_BE_ENGLISH}(?=(?:,-)? ?(?:€|(?i:eur|euros?|kr|zł)\b))",
    rf"(?:(?<=€)|(?<=€ )|(?<=EUR )|(?<=R\$ )){_COULD_BE_ENGLISH}",
)
_WITH_POINT = r"\d{1,3}(?:(?:,\d\d)*(?:,\d{3})+|(?:['’]\d{3})+)(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
AMOUNT = re.compile(rf"(?<!\d[.,])(?P<comma>{'|'.join(_WITH_COMMA)})(?![.,]?\d)|(?P<point>{_WITH_POINT})")
GAP = r"[ :=#]{0,3}"


def _value(found: re.Match[str]) -> float:
    if found["comma"]:
        return float(re.sub(r"[^\d,]", "", found["comma"]).replace(",", "."))
    return float(re.sub(r"[^\d.]", "", found["point"]))


def _largest_number(cells: Cells) -> list[float]:
    return [max(map(_value, AMOUNT.finditer(text)), default=math.nan) for text in cells.strings]


def _number_after(cells: Cells, lead: str) -> list[float]:
    whole_word = r"(?<!\w)" * lead[0].isalnum()
    pattern = re.compile(f"{whole_word}{re.escape(lead)}{GAP}(?:{AMOUNT.pattern})", re.IGNORECASE)
    return [_value(found) if (found := pattern.search(text)) else math.nan for text in cells.strings]


FAMILY = Family(
    "text",
    'amounts: largest_number(text); number_after(text, "$")',
    [
        Function("largest_number", ("text",), _largest_number, phrase="largest number{where}"),
        Function("number_after", ("text", LITERAL), _number_after, phrase="number after {list}{where}"),
    ],
)
