"""What would give a sample the outcome that someone wants."""

import pandas as pd

from fest_engine.api.glimpse import Glimpse
from fest_engine.bank import Bank
from fest_engine.editing.requests import read_number, read_outcome
from fest_engine.features.sheet import Sheet
from fest_engine.models.cell_changes import fewest_cells, reads_cells
from fest_engine.models.counterfactual import Change, smallest_change
from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.version import Version

BOUNDS = {"at least": 1, "at most": -1}
NUDGES = {"higher": 1, "lower": -1}


def read_goal(wanted: str, predictor: Predictor, found: Predictions) -> tuple[float, bool | None]:
    """With whether it is reached, where the goal says."""
    now, schema = float(found.predicted[0]), predictor.data
    if schema.classes:
        return (goal := read_outcome(wanted, schema)), goal == now
    if nudge := NUDGES.get(wanted := wanted.strip().lower()):
        return now + nudge * 1e-9 * max(1, abs(now)), None
    bound = next((bound for bound in BOUNDS if wanted.startswith(bound)), "")
    goal = read_number(wanted.removeprefix(bound), f"a value of {schema.label}, 'at least 3', higher or lower")
    return goal, BOUNDS[bound] * (now - goal) >= 0 if bound else None


def change_towards(
    bank: Bank, version: Version, sheet: Sheet, found: Predictions, goal: float | None, glimpse: Glimpse
) -> Change | None:
    if not reads_cells(version.final):
        return smallest_change(version.final, sheet, found, goal)
    # A rare rule may need values that a few hundred rows do not have.
    examples = bank.samples.shown([sample for rule in version.rules for sample in rule.examples[:2]])
    return fewest_cells(version.final, sheet, found, goal, pd.concat([glimpse.sheet.frame, examples.frame]))


def step_towards(change: Change | None, reached: bool | None, predictor: Predictor) -> str:
    if reached:
        return "It has the wanted outcome. That is this model's view: its rules are associations, not causes."
    if predictor.per_side:
        return "The paper preset gives no advice for pairs. Call fit_tree for a model that does."
    if not change:
        return "No change of the model's features was found that gives that outcome."
    return "To try the change, call this again with the rewritten text or row. The rules are associations, not causes."
