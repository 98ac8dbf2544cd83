"""A feature, before and after it joins a bank."""

from typing import Any, Literal

from pydantic import BaseModel

FeatureKind = Literal["judged", "measured", "formula"]
FeatureStatus = Literal["candidate", "active", "merged", "dropped", "banned"]
LEAD_IN_ODDS = "lead_in_odds"
"""Set in the state of a pair's statement. A stored one without it has cuts on the difference of probabilities."""
RELEARNED = "relearned_at"
"""In a state that has taken in added rows: how many rows the bank then had."""


class Proposal(BaseModel):
    """A suggestion that has not been checked yet."""

    definition: str
    judged: bool
    """True for a statement that a judge answers, false for an expression."""
    name: str = ""
    column: str | None = None
    """The one column a statement is about; by default the whole sample."""
    reason: str = ""
    sample_ids: list[str] = []
    parent: str | None = None
    """The id of the feature that this one rewords or builds on."""
    fitted_choices: float = 0
    """How many of its parts (words, operations) were picked by looking at labels. It has to earn each one."""


class Feature(BaseModel):
    id: str
    name: str
    kind: FeatureKind
    definition: str
    columns: list[str]
    status: FeatureStatus = "candidate"
    pinned: bool = False
    yes_no: bool = False
    """An expression that only gives 0 or 1."""
    fitted_choices: float = 0
    state: dict[str, Any] = {}
    """What an expression learned from training rows, such as group means; or how a statement is compared."""
    parent: str | None = None

    @property
    def key(self) -> str:
        """Equal for copies that have the same values, which those of two versions need not."""
        return f"{self.id} {self.state[RELEARNED]}" if RELEARNED in self.state else self.id
