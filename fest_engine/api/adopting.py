"""Whether a caller's fit takes the place of the version in use, and what the caller is told about it."""

from typing import NamedTuple

from fest_engine.api.changes import ValidationChange, validation_change
from fest_engine.bank import Bank
from fest_engine.loop.fitting import ModelChoice, save_version
from fest_engine.loop.run import Run
from fest_engine.models.version import Version


class Adoption(NamedTuple):
    in_use: Version
    change: ValidationChange | None = None
    remark: str = ""
    declined: bool = False


def adopt(run: Run, fitted: Version, model: ModelChoice) -> Adoption:
    """Save the fit, and use it unless it scores lower although it had nothing new to go on."""
    bank, before = run.bank, run.bank.current()
    if not before:
        return Adoption(save_version(bank, fitted, "caller"))
    if not run.has_judge_of(before):
        remark = f" Version {before.number} had {before.validation.value:.3f}, with another judge."
        return Adoption(save_version(bank, fitted, "caller"), remark=remark)
    change = validation_change(run, before, fitted)
    worse = change.after < change.before
    with bank.db.writing():
        if worse and _nothing_is_new(bank, before, model):
            fitted = save_version(bank, fitted, "caller", use=False)
            remark = (
                f" The rules of version {before.number} stay in use: no feature, row, option or edit is new, and the "
                f"refit scored lower. In the refit: {change} To use it anyway, call {_roll_back(fitted)}."
            )
            return Adoption(_with_current_names(bank, before), change, remark, declined=True)
        fitted = save_version(bank, fitted, "caller")
    remark = f" Against version {before.number}: {change}"
    if worse:
        remark += f" This model scores lower and is now in use. To go back, call {_roll_back(before)}."
    return Adoption(fitted, change, remark)


def _nothing_is_new(bank: Bank, before: Version, model: ModelChoice) -> bool:
    active = {feature.id for feature in bank.features.having("active")}
    # Not only the features that `before` chose from: a search may have tried more since, and turned the result down.
    (last_fit,) = bank.history.events(action="fitted", last=1)
    # The paper preset's models were not chosen in the way that this fit chooses. A set rule also empties the losses.
    chosen_alike = bool(before.choice_losses or bank.edits.overrides())
    return (
        before.final.features.keys() <= active <= {*last_fit.detail["importances"], *before.final.features}
        and not bank.edits.came_after(before)
        and before.options == bank.options()
        and model in ("auto", before.final.model.kind)
        and chosen_alike
    )


def _with_current_names(bank: Bank, version: Version) -> Version:
    """A new name shows from the next fit on, even if that fit keeps the rules."""
    renamed = version.model_copy(deep=True)
    for predictor in (renamed.final, renamed.held_out):
        for feature in predictor.features.values():
            feature.name = bank.features.get(feature.id).name
    return version if renamed.final.features == version.final.features else save_version(bank, renamed, "caller")


def _roll_back(version: Version) -> str:
    return f"edit_bank(action='roll_back', version={version.number})"
