"""A range of a feature's values, in the words and the unit that suit it."""

import math

from fest_engine.features.expressions.function import Unit


def number(value: float) -> str:
    return f"{value + 0:.{10 if abs(value) < 1e9 else 16}g}"


def rounded(value: float, digits: int) -> str:
    """11140 and not 1.114e+04."""
    return number(float(f"{value:.{digits}g}"))


def amount(value: float, unit: Unit) -> str:
    return f"{number(100 * value)}%" if unit == "share" else number(value)


def between(above: float, at_most: float, unit: Unit) -> str:
    if unit == "count" and (counts := _counts(above, at_most)):
        return counts
    ends = (("over", above), ("at most", at_most))
    return ", ".join(f"{word} {amount(end, unit)}" for word, end in ends if math.isfinite(end))


def either_of(values: list[str]) -> str:
    *others, last = (f"“{value}”" for value in values)
    return f"{', '.join(others)} or {last}" if others else last


def lead(above: float, at_most: float, unit: Unit, pair: tuple[str, str]) -> str:
    """The range is of the first one's value less the second's, and its cuts come in mirrored twos."""
    leader, other = pair
    if at_most <= 0 or above == -math.inf:
        leader, other, above, at_most = other, leader, -at_most, -above
    # "Leads by 2%" would read as a ratio.
    scale, points = (100, " percentage points") if unit == "share" else (1, "")
    # A mirrored cut lies a hair beyond its twin, which must not show.
    above, at_most = (float(number(scale * end)) for end in (above, at_most))
    whole = unit in ("count", "yes_no")
    if above < 0:
        if not (gap := math.floor(-above) if whole else -above):
            return "the same in both" if math.isfinite(at_most) else f"{other} does not have more"
        size = number(gap) + points
        return f"within {size} of each other" if math.isfinite(at_most) else f"{other} leads by at most {size}"
    if whole and above < 1 and at_most == math.inf:
        return f"only {leader}" if unit == "yes_no" else f"{leader} has more"
    return f"{leader} leads by {between(above, at_most, 'count' if whole else 'number')}{points}"


def _counts(above: float, at_most: float) -> str:
    """Empty if the range holds no count."""
    least = math.floor(max(above, -1)) + 1
    if at_most == math.inf:
        return f"{least} or more"
    most = math.floor(at_most)
    if least == most:
        return f"exactly {most}" if most else "none"
    return f"{least} to {most}" if least < most else ""
