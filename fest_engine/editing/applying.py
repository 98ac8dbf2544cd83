"""Making an edit, withdrawing one and going back to a version. Each happens whole or not at all."""

import numpy as np

from fest_engine.bank.edits import Edit
from fest_engine.editing.drafting import check_varies, contradicts, draft
from fest_engine.editing.requests import Request, numbered
from fest_engine.errors import InputError
from fest_engine.loop import fitting
from fest_engine.loop.obeying import enforce_bans, required_kind, ties_may_go_by_length
from fest_engine.loop.run import Run
from fest_engine.loop.versions import build_version, held_out_predictor
from fest_engine.models.overrides import overridden
from fest_engine.models.tree import Tree
from fest_engine.models.version import Version

# Of the rarest class's training rows. Corrections this few would move a new search less than its own noise does.
FEW_LABELS = 0.005
FIGURES = ("validation", "flagging", "validation_losses", "rules", "importances")


def begin_edit(run: Run) -> None:
    """A refit may take minutes, too long for a transaction. So a job notes the edits to put back if it does not end."""
    numbers = run.job.checkpoint.setdefault("edits", run.bank.edits.numbers())
    run.save()
    # They differ when the process ended in the middle of this job.
    run.bank.edits.put_back(numbers)


def make_edit(run: Run, request: Request) -> tuple[Edit, Version | None]:
    """Put an edit in force, and fit the version that obeys it. Neither is recorded yet."""
    bank, edit = run.bank, draft(run, request)
    edit.number = len(bank.edits.made()) + 1
    check_varies(run, edit)
    earlier = bank.edits.in_force()
    wordings = [bank.features.get(new) for old in earlier if old.kind == "reword" for new in old.needs]
    exposed = bank.features.having("active") + wordings
    gone = {feature.id for feature in exposed if edit.bans.broken_by(feature, bank.schema)} | {*edit.replacements}
    gone |= {edit.feature} if edit.kind == "ban" and edit.feature else set()
    edit.withdrew = [old.number for at, old in enumerate(earlier, 1) if contradicts(edit, old, earlier[at:], gone)]
    idle = [feature for feature in map(bank.features.get, edit.needs) if feature.status != "active"]
    run.job.checkpoint.setdefault("statuses", {feature.id: feature.status for feature in idle})
    run.save()
    bank.edits.put_in_force([*(old for old in earlier if old.number not in edit.withdrew), edit])
    check_room(run, current.final.model.kind if (current := bank.current()) else "auto")
    enforce_bans(run)
    if not current:
        return edit, None
    if edit.overrides:
        return edit, _overriding(run, current, edit)
    if edit.labels and _too_few_to_search_again(run, current, edit):
        return edit, _estimated_again(run, current)
    if _obeys(run, current, edit):
        return edit, current.model_copy(update={"number": 0})
    fitted = refit(run, current)
    if edit.kind in ("first_split", "direction"):
        _check_first_split(run, fitted)
    return edit, fitted


def withdraw_edit(run: Run, identifier: str) -> tuple[Edit, Version | None]:
    """Take an edit out of force. Straight after it was made, that gives back the very model from before."""
    bank, in_force = run.bank, run.bank.edits.in_force()
    chosen = [edit for edit in in_force if not identifier or edit.number == numbered(identifier, "e")]
    if not chosen:
        known = ", ".join(edit.id for edit in in_force[-30:]) or "none"
        raise InputError(f"There is no such edit to undo (in force: {known}). To go back to a version, use roll_back.")
    edit, made = chosen[-1], bank.edits.made()
    for later in in_force[in_force.index(edit) + 1 :]:
        # A rule that was set keeps its path, which would start with another feature than the first split.
        held = later.needs & {bank.limits().first_split} if later.overrides else set()
        if {*later.replacements, *held} & {*edit.replacements.values()}:
            raise InputError(
                f"{later.id} builds on a feature that {edit.id} made. Undo {later.id} first, then make it again."
            )
    revived = edit.withdrew if edit is in_force[-1] else []
    numbers = sorted({*bank.edits.numbers(), *revived} - {edit.number})
    bank.edits.put_in_force([made[number] for number in numbers])
    if not (current := bank.current()):
        return edit, None
    event = bank.history.events(action="edited")[edit.number - 1].detail
    if event["version"] == current.number and event["version_before"]:
        earlier = bank.version(event["version_before"])
        if earlier.edits == numbers and not bank.edits.data_came_since(current.number):
            return edit, go_back(run, earlier.number)
    return edit, refit(run, current)


def go_back(run: Run, number: int) -> Version:
    bank, version = run.bank, run.bank.version(number)
    made = bank.edits.made()
    with bank.db.writing():
        bank.edits.put_in_force([made[edit] for edit in version.edits])
        for feature in version.final.features:
            bank.edits.activate(feature, f"version {number} uses it")
    return version


def refit(run: Run, current: Version) -> Version:
    return fitting.fit(run, required_kind(run.bank) or current.final.model.kind)


def _obeys(run: Run, version: Version, edit: Edit) -> bool:
    """Whether the model in use needs no change. A refit would move it for reasons other than the edit."""
    active = {feature.id for feature in run.bank.features.having("active")}
    model, used = version.final.model, set(version.final.features)
    if edit.withdrew or run.bank.edits.data_came_after(version) or not edit.needs <= used <= active:
        return False
    if edit.kind in ("ban", "direction") and version.final.ties_by_length != ties_may_go_by_length(run.bank):
        return False
    if edit.kind == "first_split":
        return isinstance(model, Tree) and model.root.feature == edit.feature
    return edit.kind in ("pin", "ban") or (edit.kind == "direction" and edit.feature not in used)


def _too_few_to_search_again(run: Run, current: Version, edit: Edit) -> bool:
    if current.final.per_side or run.bank.edits.data_came_after(current):
        return False
    target = run.rows.target[: current.training_rows]
    rarest = np.unique(target, return_counts=True)[1].min() if run.bank.schema.classes else len(target)
    return bool(len(edit.labels) <= FEW_LABELS * rarest)


def _estimated_again(run: Run, current: Version) -> Version:
    """The same rules, with their outcomes and points fitted to the labels as they are now."""
    before = current.held_out
    problem = run.rows.problem(list(before.features.values()), np.arange(current.training_rows))
    held_out = held_out_predictor(run.bank, problem, before.model.refit(problem), before.judge)
    version = build_version(run.bank, run.rows, held_out, problem)
    return version.model_copy(update={"stability": current.stability, "suspects": current.suspects})


def _overriding(run: Run, current: Version, edit: Edit) -> Version:
    """Only the rule changes. Its figures come from the model that has not seen the validation rows."""
    rows, held_out = run.rows, overridden(current.held_out, edit.overrides)
    count = min(current.training_rows, len(rows.train))
    problem = rows.problem(list(held_out.features.values()), np.arange(count))
    scored = build_version(run.bank, rows, held_out, problem)
    figures = {name: getattr(scored, name) for name in FIGURES}
    models = {"held_out": held_out, "final": overridden(current.final, edit.overrides)}
    return current.model_copy(
        update=figures | models | {"number": 0, "choice_losses": [], "learned_as": current.learned_as or current.number}
    )


def _check_first_split(run: Run, version: Version) -> None:
    """A split that goes against its feature's direction is pruned away."""
    limits, model = run.bank.limits(), version.final.model
    if (first := limits.first_split) in limits.directions and isinstance(model, Tree) and model.root.feature != first:
        raise InputError(
            f"In the data, {first} goes against its direction, so it cannot be the first split too. "
            "Undo the earlier of the two edits, or leave this one out."
        )


def check_room(run: Run, model: fitting.ModelChoice) -> None:
    limits = run.bank.options()
    room = limits.features
    if (required_kind(run.bank) or model) == "tree":
        room = min(room, (limits.leaves - 1) // (2 if run.bank.schema.pair else 1))
    if (pinned := sum(feature.pinned for feature in run.bank.features.having("active"))) > room:
        raise InputError(
            f"That would pin {pinned} features, and the model has room for {room}. Undo an edit, or raise "
            "max_features and max_leaves with fit_tree."
        )
