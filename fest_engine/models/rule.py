"""What trees and scorecards have in common: rules, and the result of applying them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Fetch = Callable[[str, np.ndarray], np.ndarray]
"""Gives one feature's values on the rows at these positions. A model fetches only what it needs."""


class Condition(NamedTuple):
    """above < value <= at_most"""

    feature: str
    above: float = -np.inf
    at_most: float = np.inf


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    value: list[float]
    """For each output: a leaf's probability or mean, or a band's points."""


class Applied(NamedTuple):
    scores: np.ndarray
    """Shape (n, outputs): probabilities, or the predicted number."""
    fired: np.ndarray
    """Positions in the model's rules: shape (n, 1) for a tree, (n, features) for a scorecard."""
