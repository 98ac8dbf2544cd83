"""Features that a reader would take for one feature given twice."""

import re

from fest_engine.features.feature import Feature
from fest_engine.features.statements import other_wordings, wordings

# Expressions are stored as they are printed, so a word list has just this spelling.
WORD_LIST = re.compile(r'(?:count|share)\([^"]+, "([^"]+(?:", "[^"]+)*)"\)')
MOST_SHARED_WORDS = 0.5


def reads_the_same(one: Feature, other: Feature) -> bool:
    """Statements that open with one claim, give or take a stock rewording; or lists of mostly the same words."""
    if one.kind != other.kind or one.columns != other.columns:
        return False
    if one.kind == "judged":
        claims = [wordings(feature.definition)[0] for feature in (one, other)]
        first, second = ({claim, *other_wordings(claim)} for claim in claims)
        return bool(first & second)
    first, second = _entries(one), _entries(other)
    return len(first & second) > max(1, MOST_SHARED_WORDS * min(len(first), len(second)))


def _entries(feature: Feature) -> set[str]:
    found = WORD_LIST.fullmatch(feature.definition)
    return set(found[1].split('", "')) if found else set()
