"""How the validation score differs between two versions."""

from fest_engine.loop.run import Run
from fest_engine.models.comparison import ScoreChange, score_change
from fest_engine.models.version import Version


def validation_change(run: Run, before: Version, after: Version) -> ScoreChange:
    """Both models are scored on the same rows, with the labels as they are now."""
    return score_change(before.held_out, after.held_out, run.rows.validation, run.rows.validation_target)
