"""How one guideline is checked."""

import re
from typing import Self

import numpy as np
from pydantic import BaseModel

from fest_engine.data.schema import TEXT
from fest_engine.features.expressions import quote_column
from fest_engine.features.feature import Proposal
from fest_engine.guidelines.bounds import Bound
from fest_engine.guidelines.rules import Rule

SAY_HOW = "Write a check after =>"


class Check(BaseModel):
    guideline: str
    definition: str = ""
    """A statement or an expression. Empty when the guideline cannot be checked."""
    judged: bool = False
    column: str | None = None
    wanted: bool = True
    """Whether the guideline asks for values over the limit, or forbids them."""
    limit: float = 0.5
    is_a_count: bool = False
    """The limit is the rule's own, so amounts on one side of it are all as good."""
    why_not: str = ""

    @property
    def proposal(self) -> Proposal:
        reason = f"the guideline: {self.guideline[:300]}"
        return Proposal(definition=self.definition, judged=self.judged, column=self.column, reason=reason)

    def reading(self, column: str) -> Self:
        """A measured check, on this column in place of all the texts."""
        # Whatever is quoted is matched too, so that nothing inside it is.
        parts = re.split(r'("(?:\\.|[^"\\])*"|(?<=\()text\b)', self.definition)
        return self.model_copy(update={"definition": "".join(quote_column(column) if p == TEXT else p for p in parts)})

    def followed(self, values: np.ndarray) -> np.ndarray:
        """1, 0, or NaN for unknown."""
        return np.where(np.isnan(values), np.nan, (values > self.limit) == self.wanted)

    def describe(self, yes_no: bool) -> str:
        if yes_no or self.judged:
            return f"[{self.definition}] {'yes' if self.wanted else 'no'}"
        return f"[{self.definition}] {'over' if self.wanted else 'at most'} {self.limit:g}"


def within(rule: Rule, source: str, bounds: list[Bound] | None, unit: float = 1) -> list[Check]:
    if bounds is None:
        return [Check(guideline=rule.text, why_not=f"it is not clear how its number limits {source}. {SAY_HOW}")]
    return [
        Check(guideline=rule.text, definition=f"{source} {sign} {number * unit:g}", wanted=wanted)
        for sign, number, wanted in bounds
    ]
