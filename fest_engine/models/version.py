"""One saved model of a bank."""

from pydantic import BaseModel

from fest_engine.models.metrics import Score
from fest_engine.models.options import OptionsInForce
from fest_engine.models.predictor import Predictor


class RuleRecord(BaseModel):
    """How one rule fares."""

    training_rows: int
    validation_rows: int
    validation_result: float | None
    """Of those validation rows: the share predicted correctly, or the mean absolute error for a number."""
    rows_per_observation: float = 1
    """Over 1 where validation rows come in groups."""
    examples: list[str]
    """Ids of training samples."""


class Flagging(BaseModel):
    """What a model of two classes does on validation rows."""

    recall: float
    precision: float
    flag_rate: float
    false_alarms: float | None = None
    """The share of the other class that is flagged. None in a version that was stored without it."""


class Version(BaseModel):
    number: int = 0
    final: Predictor
    """The one in use: the rules of `held_out`, with values re-estimated on training and validation rows."""
    held_out: Predictor
    """Fitted on training rows alone. Every validation figure comes from it."""
    validation: Score
    flagging: Flagging | None = None
    validation_losses: list[float]
    choice_losses: list[float] = []
    """What versions are compared by: the validation losses, and on small data the cross-validated ones too."""
    rules: list[RuleRecord]
    importances: dict[str, float]
    stability: dict[str, float] = {}
    learned_as: int = 0
    """Where this only sets rules of an earlier version: that one's number."""
    suspects: str = ""
    """Names what nearly decides the label, and gives the score without it."""
    training_rows: int
    last_sample: int
    """Samples added after this id were not seen."""
    edits: list[int] = []
    """The numbers of the edits that were in force."""
    options: OptionsInForce = OptionsInForce()
    """Those that it was fitted under."""
