"""The limits that a guideline puts on an amount."""

import re
from typing import NamedTuple

from fest_engine.guidelines.rules import NEGATION

NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBER = rf"(?<![\w#.,])(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}(?:\.\d+)?|{'|'.join(NUMBER_WORDS)}|once|twice)\b"
RANGE = re.compile(rf"between {NUMBER}%? and {NUMBER}|{NUMBER}%?(?: ?[-–] ?| to ){NUMBER}")
# Each with its comparison, and whether the rule wants that to hold.
LIMITS = [
    (rf"\b(?:under|below|fewer than|less than|shorter than) {NUMBER}", ">=", False),
    (rf"\b(?:over|more than|longer than|exceed) {NUMBER}", ">", True),
    (
        rf"\b(?:at least|min(?:imum)?(?: of|[.:])?) {NUMBER}|{NUMBER}.*\b(?:or more|min(?:imum)?|at least)\W*$",
        ">=",
        True,
    ),
    (rf"{NUMBER}(?: \w+)? or more\b", ">=", True),
    (rf"\bexactly {NUMBER}", "==", True),
    (rf"\b(?:at most|to|within|max(?:imum)?(?: of|[.:])?|only) {NUMBER}", ">", False),
    (rf"{NUMBER}.*\b(?:or fewer|or less|max(?:imum)?|at most|only)\b", ">", False),
]
# Without one of these, as in "Posts over 50 words get cut", a rule may name what it fears.
DEMAND = re.compile(r"^(?:always )?(?:use|write|include|add|keep|make|aim)\b|\b(?:should|must|needs?)\b")


class Bound(NamedTuple):
    comparison: str
    number: float
    wanted: bool


def bounds_in(rule: str) -> list[Bound] | None:
    """`rule` is in lower case. None if it has a number whose part is not clear."""
    numbers, denied = [_value(number) for number in re.findall(NUMBER, rule)], bool(NEGATION.search(rule))
    if not numbers:
        return []
    if len(numbers) == 2 and RANGE.search(rule) and not denied:
        return [Bound(">=", numbers[0], True), Bound(">", numbers[1], False)]
    for pattern, comparison, wanted in LIMITS if len(numbers) == 1 else ():
        if re.search(pattern, rule):
            unclear = (comparison, wanted) == (">", True) and not (denied or DEMAND.search(rule))
            # In "no emojis, or two at most", the denial is not of the limit.
            unclear |= denied and (comparison, wanted) == (">", False)
            return None if unclear else [Bound(comparison, numbers[0], wanted != denied)]
    if len(numbers) == 1 and re.match(rf"(?:always )?(?:use|include|add) {NUMBER}", rule) and not denied:
        return [Bound(">=", numbers[0], True)]
    return None


def _value(number: str) -> float:
    named = {word: value for value, word in enumerate(NUMBER_WORDS)} | {"once": 1, "twice": 2}
    return named[number] if number in named else float(number.replace(",", ""))
