"""How the validation score differs between two versions."""

from fest_engine.loop.run import Run
from fest_engine.models.comparison import ScoreChange, score_change
from fest_engine.models.version import Version


class ValidationChange(ScoreChange):
    difference: float | None = None
    """`after` less `before`. None in a job's result that was stored without it."""
    # A field, since assistants see no docstring, and a score's own interval has the same two names.
    note: str = "low and high bound the 95% interval of the difference, not of either score."


def validation_change(run: Run, before: Version, after: Version) -> ValidationChange:
    """Both models are scored on the same rows, with the labels as they are now."""
    change = score_change(before.held_out, after.held_out, run.rows.validation, run.rows.validation_target)
    return ValidationChange(**dict(change), difference=round(change.after - change.before, 4))
