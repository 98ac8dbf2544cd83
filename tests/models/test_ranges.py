"""Whoever reads a rule's words must put each value in the band that the model puts it in."""

import re
from itertools import pairwise

import numpy as np
import pytest

from fest_engine.models.ranges import between, lead


def holds(words, value):
    """A reader's understanding of a range."""
    if "%" in words or "percentage points" in words:
        value *= 100
    figures = [float(figure) for figure in re.findall(r"-?\d+(?:\.\d+)?", words)]
    if words == "none" or words.startswith("exactly"):
        return value == sum(figures)
    if words.endswith("or more"):
        return value >= figures[0]
    if " to " in words:
        return figures[0] <= value <= figures[1]
    return ("over" not in words or value > figures[0]) and ("at most" not in words or value <= figures[-1])


def holds_for_a_pair(words, first_less_second):
    if words == "the same in both":
        return first_less_second == 0
    if within := re.fullmatch("within (.+) of each other", words):
        return holds(f"at most {within[1]}", abs(first_less_second))
    side, claim = words.split(" ", 1)
    ahead = first_less_second if side == "A" else -first_less_second
    if claim in ("has more", "does not have more"):
        return (ahead > 0) == (claim == "has more")
    return holds(claim.removeprefix("leads by "), ahead)


def cuts_and_values(unit, seed):
    random = np.random.default_rng(seed)
    if unit == "count":
        return np.unique(random.integers(1, 14, 3) / 2), np.arange(9)
    return np.unique(random.uniform(0.01, 1, 3).round(3)), random.uniform(0, 1, 40)


@pytest.mark.parametrize("unit", ["count", "share", "number"])
def test_a_range_in_words_holds_exactly_the_values_of_its_band(unit):
    for seed in range(40):
        cuts, values = cuts_and_values(unit, seed)
        for above, at_most in pairwise([-np.inf, 0, *cuts, np.inf]):
            words = between(above, at_most, unit)
            assert [holds(words, value) for value in values] == [above < value <= at_most for value in values], words


@pytest.mark.parametrize("unit", ["count", "share", "number"])
def test_a_lead_in_words_holds_exactly_the_differences_of_its_band(unit):
    for seed in range(40):
        cuts, values = cuts_and_values(unit, seed)
        values, mirrored = [*values, *-values], np.nextafter(-cuts[::-1], -np.inf)
        bands = [*pairwise([-np.inf, *mirrored, *cuts, np.inf]), (-np.inf, cuts[0]), (mirrored[-1], np.inf)]
        for above, at_most in bands:
            words = lead(above, at_most, unit, ("A", "B"))
            assert [holds_for_a_pair(words, v) for v in values] == [above < v <= at_most for v in values], words


def test_counts_are_whole_and_shares_are_percentages():
    assert [between(*ends, "count") for ends in pairwise([-np.inf, 0, 1, 4.5, np.inf])] == [
        "none", "exactly 1", "2 to 4", "5 or more",
    ]  # fmt: skip
    assert between(0.0017, 0.07, "share") == "over 0.17%, at most 7%"
    assert lead(-np.inf, -0.5, "count", ("A", "B")) == "B has more"
    assert lead(0.5, np.inf, "yes_no", ("A", "B")) == "only A"
