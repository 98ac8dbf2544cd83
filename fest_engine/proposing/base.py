"""The interface that every proposer implements."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fest_engine.data.schema import Schema
from fest_engine.features.bans import Bans
from fest_engine.features.feature import Feature, Proposal
from fest_engine.judging.base import Item

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Example(NamedTuple):
    id: str
    label: str
    item: Item


class Contrast(NamedTuple):
    """Positive against negative, one class against another, higher against lower, or winner against loser."""

    better: Example
    worse: Example


@dataclass
class Brief:
    """All that a proposer may see. It holds training rows only."""

    schema: Schema
    views: list[pd.DataFrame]
    """`Schema.views` of the n training rows, indexed by sample id."""
    target: np.ndarray
    """Shape (n,): positions in `schema.classes`, or the numbers to predict."""
    residual: np.ndarray
    """Shape (n, outputs): truth minus the current model's prediction. One output, or one a class if multiclass."""
    contrasts: list[Contrast]
    """This round's batch, with the model's errors first."""
    in_use: list[Feature] = field(default_factory=list)
    tried: list[Feature] = field(default_factory=list)
    spoken_for: Bans = field(default_factory=Bans)
    """Words that no new list may hold: banned ones, and those whose direction is fixed."""
    round: int = 0
    earlier_rounds: int = 0
    """Of all the bank's searches."""
    seed: int = 0
    limit: int = 30
    """The most statements to return. Expressions cost nothing to score, so a few hundred of them are welcome."""
    advice: str = ""
    stop: Callable[[], bool] = lambda: False


class Proposer(Protocol):
    @property
    def name(self) -> str: ...

    def propose(self, brief: Brief) -> list[Proposal]: ...
