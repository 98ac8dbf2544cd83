"""From a request to a checked edit."""

import re
from collections.abc import Callable

import numpy as np

from fest_engine.bank import Bank
from fest_engine.bank.edits import Edit, successor
from fest_engine.bank.samples import sample_number
from fest_engine.data.cells import find_column, listed
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import words
from fest_engine.editing.requests import Request, numbered, read_answer, read_number, read_outcome
from fest_engine.errors import InputError
from fest_engine.features.bans import Bans
from fest_engine.features.expressions import quote_column
from fest_engine.features.feature import Feature, Proposal
from fest_engine.features.statements import whole_sample
from fest_engine.loop.obeying import required_kind
from fest_engine.loop.proposing import add_proposals
from fest_engine.loop.run import Run
from fest_engine.models.overrides import BandOverride, LeafOverride, Override, leaves
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.tree import Tree
from fest_engine.models.wording import Wording, signed_points
from fest_engine.shortening import shorten

DIRECTIONS = {"up": 1, "down": -1}
MOST_POINTS = 1000
AFTER_POINTS = re.compile(r"( [-+]\d+), ")


def draft(run: Run, request: Request) -> Edit:
    return DRAFTERS[request.action](run, request)


def named(feature: Feature) -> str:
    return f"{feature.id} [{shorten(feature.name, 120)}]"


def _is_a_whole_column(run: Run, feature: Feature) -> bool:
    """The column itself, or a test of one that has two values."""
    if feature.kind != "formula" or len(feature.columns) != 1:
        return False
    (column,) = feature.columns
    if feature.definition == quote_column(column):
        return True
    tests_a_value = feature.yes_no and not feature.definition.startswith("missing(")
    return tests_a_value and run.rows.train.views[0][column].replace("", None).nunique() == 2


def judged_feature(bank: Bank, identifier: str) -> Feature:
    if (feature := bank.features.get(identifier)).kind != "judged":
        raise InputError(f"{named(feature)} is computed exactly, so it has no answers. Reword it to change it.")
    if column := bank.edits.bans().hides(feature, bank.schema):
        raise InputError(f"{named(feature)} reads the banned column {column!r}. Choose a feature that is in use.")
    return feature


def _usable(bank: Bank, identifier: str, replacing: str | None = None) -> Feature:
    feature = bank.features.get(identifier)
    bank.edits.bans().check(feature, bank.schema, replacing)
    if feature.status == "banned":
        raise InputError(f"{named(feature)} is banned. Undo the ban first; get_history lists the edits.")
    return feature


def _pin(run: Run, request: Request) -> Edit:
    feature = _usable(run.bank, request.feature)
    return Edit(kind="pin", feature=feature.id, summary=f"pin {named(feature)}")


def _first_split(run: Run, request: Request) -> Edit:
    feature = _usable(run.bank, request.feature)
    required_kind(run.bank, "tree")
    return Edit(kind="first_split", feature=feature.id, summary=f"split first on {named(feature)}")


def _direction(run: Run, request: Request) -> Edit:
    feature, schema = _usable(run.bank, request.feature), run.bank.schema
    if schema.target == "multiclass":
        raise InputError("Three or more classes have no up or down. Use set_rule, or make a bank for one class.")
    if feature.status != "active" and (heir := successor(feature.id, run.bank.edits.in_force())) != feature.id:
        raise InputError(f"An edit put {heir} in the place of {named(feature)}. Give {heir} the direction, or undo it.")
    direction = DIRECTIONS.get(request.to.strip().lower())
    if not direction and schema.classes and request.to.strip() in schema.classes and not schema.pair:
        direction = 1 if read_outcome(request.to, schema) else -1
    chance = "the chance of winning" if schema.pair else f"the chance of {listed(schema.classes[-1:])}"
    outcome = chance if schema.classes else schema.label
    if not direction:
        raise InputError(f"Give `to` as up (more of the feature may only raise {outcome}) or down.")
    summary = f"more of {named(feature)} may only {'raise' if direction > 0 else 'lower'} {outcome}"
    bans = Bans(directed={feature.columns[0]: feature.id} if _is_a_whole_column(run, feature) else {})
    return Edit(kind="direction", feature=feature.id, direction=direction, bans=bans, summary=summary)


def _ban(run: Run, request: Request) -> Edit:
    bank, schema = run.bank, run.bank.schema
    if request.feature:
        feature = bank.features.get(request.feature)
        return Edit(kind="ban", feature=feature.id, summary=f"ban {named(feature)}")
    if request.column:
        column = find_column(request.column, schema.columns, "column")
        if schema.pair or not schema.columns.keys() - {column, *bank.edits.bans().columns}:
            raise InputError(f"Without {column!r} there is nothing to learn from. Ban words or features instead.")
        bans, summary = Bans(columns=[column]), f"ban the column {column!r}"
    else:
        if wordless := [word for word in request.words if not words(word)]:
            raise InputError(f"{wordless[0][:60]!r} holds no word. Ban the features that look for it by their ids.")
        bans = Bans(words=[word.strip() for word in request.words])
        summary = f"ban the word{'s' * (len(bans.words) > 1)} {listed(bans.words)}"
    replacements = {}
    for feature in bank.features.having("active"):
        if bans.broken_by(feature, schema) and (rest := _without(run, feature, bans)):
            replacements[feature.id] = rest.id
    return Edit(kind="ban", bans=bans, replacements=replacements, summary=summary)


def _without(run: Run, feature: Feature, bans: Bans) -> Feature | None:
    """What is left of a word list without the banned words, or of a statement without the banned column."""
    schema = run.bank.schema
    proposal = Proposal(
        definition=feature.definition,
        judged=feature.kind == "judged",
        parent=feature.id,
        fitted_choices=feature.fitted_choices,
        reason=f"{feature.id} without what was banned",
    )
    if proposal.judged:
        rest = [column for column in feature.columns if column not in bans.columns]
        if not (bans.columns and rest) or feature.columns != whole_sample(run.rows.open_schema):
            return None
        proposal.column = None if rest[1:] else rest[0]
    elif (proposal := bans.trimmed(proposal, schema)).definition == feature.definition:
        return None
    about = bans.hidden_from(run.rows.open_schema) if proposal.judged and not proposal.column else None
    added = add_proposals(run.bank, lambda: run.rows.train.rows[0], [proposal], "fest", about)
    allowed = (found for found in added.new + added.known if not bans.broken_by(found, schema))
    return next((found for found in allowed if found.status not in ("banned", "active")), None)


def _reword(run: Run, request: Request) -> Edit:
    old = _usable(run.bank, request.feature)
    judged = old.kind == "judged"
    proposal = Proposal(
        definition=request.to,
        judged=judged,
        column=old.columns[0] if judged and len(old.columns) == 1 and not run.bank.schema.pair else None,
        parent=old.id,
        reason=request.reason or f"a rewording of {old.id}",
    )
    if old.columns == whole_sample(run.bank.schema):
        proposal.column = None
    added = add_proposals(run.bank, lambda: run.rows.train.rows[0], [proposal], "caller")
    new = _usable(run.bank, (added.new + added.known)[0].id, old.id)
    if new.id == old.id:
        renaming = "" if judged else " To rename it, give propose_features 'title: expression' and fit again."
        raise InputError(f"That is what {old.id} already says. Give another wording.{renaming}")
    summary = f"reword {named(old)} as {named(new)}"
    there_before = [new.id] * (new.status == "active")
    return Edit(
        kind="reword", feature=old.id, replacements={old.id: new.id}, there_before=there_before, summary=summary
    )


def _answer(run: Run, request: Request) -> Edit:
    bank, feature = run.bank, judged_feature(run.bank, request.feature)
    bank.samples.shown(list(request.samples))
    answers = {sample_number(sample): read_answer(text, bank.schema) for sample, text in request.samples.items()}
    if held_out := [f"s{number}" for number in answers if bank.samples.split_of(number) != "train"]:
        raise InputError(
            f"{listed(held_out)} must keep the judge's own answers: validation rows stand for new data, which nobody "
            "corrects. Correct training samples, such as those that spot_check shows, or reword the feature."
        )
    summary = f"give {len(answers)} answer{'s' * (len(answers) > 1)} to {named(feature)}"
    return Edit(kind="answer", feature=feature.id, answers=answers, summary=summary)


def _label(run: Run, request: Request) -> Edit:
    bank = run.bank
    loaded = {sample: was for edit in bank.edits.in_force() for sample, (was, _) in edit.labels.items()}
    labels = {}
    for (sample, text), now in zip(
        request.samples.items(), bank.samples.shown(list(request.samples)).target, strict=True
    ):
        number = sample_number(sample)
        labels[number] = (loaded.get(number, now), read_outcome(text, bank.schema))
    return Edit(kind="label", labels=labels, summary=f"correct the label of {listed(f's{n}' for n in labels)}")


def _set_rule(run: Run, request: Request) -> Edit:
    predictor = run.bank.fitted().final
    wording, model, schema = Wording(predictor), predictor.model, predictor.data
    count, place = len(wording.rules), numbered(request.rule, "r") - 1
    if not 0 <= place < count:
        raise InputError(f"There is no rule {request.rule[:40]!r}. They are r1 to r{count}; query_rules lists them.")
    if predictor.per_side:
        raise InputError("The paper preset rates each side alone, so its rules name no winner. Call fit_tree first.")
    overrides: list[Override]
    if isinstance(model, Tree):
        paths, outcome = [path for _, path in leaves(model.root)], read_outcome(request.to, schema)
        overrides = [LeafOverride(path=paths[place], outcome=outcome)]
        if schema.pair:
            overrides.append(LeafOverride(path=paths[_mirror(place, count)], outcome=1 - outcome))
        what = schema.spell(outcome)
    else:
        overrides, what = _band_overrides(model, place, request.to, run)
    return Edit(
        kind="set_rule", overrides=overrides, summary=f"when {shorten(wording.when(wording.rules[place]), 600)}: {what}"
    )


def _band_overrides(card: Scorecard, place: int, to: str, run: Run) -> tuple[list[Override], str]:
    schema = run.bank.schema
    term, band = [(term, band) for term in card.terms for band in range(len(term.points))][place]
    overrides: list[Override] = []
    said = []
    # A band of many classes is listed as "spam +5, ham -2", so it can be set that way too.
    for part in AFTER_POINTS.sub(r"\1\n", to).split("\n") if schema.target == "multiclass" else [to]:
        name, points = _read_points(part, schema)
        output = int(read_outcome(name, schema)) if name else 0
        overrides.append(own := BandOverride(term=term, band=band, output=output, points=points, point=card.point))
        if schema.pair:
            overrides.append(own.model_copy(update={"band": _mirror(band, len(term.points)), "points": -points}))
        said.append(f"{name} {signed_points(points)}".strip())
    return overrides, ", ".join(said)


def _read_points(text: str, schema: Schema) -> tuple[str, int]:
    """With the name of their class, if there are many."""
    name, amount = "", text.strip().removesuffix("points").removesuffix("point").strip()
    if many := schema.target == "multiclass":
        name, _, amount = amount.rpartition(" ")
    example = f"the class and its points, as in '{schema.classes[0]} +5'" if many else "points, as in +5"
    points = read_number(amount, f"this scorecard rule's {example}")
    if points != round(points) or abs(points) > MOST_POINTS or (many and not name):
        raise InputError(f"Give {example}: a whole number of at most {MOST_POINTS:,}.")
    return name.strip("“”"), int(points)


def _mirror(place: int, count: int) -> int:
    """The rule that applies when the two of a pair change places."""
    if 2 * place + 1 == count:
        raise InputError("In this rule neither of the pair leads, so it cannot favour one. Set a rule where one leads.")
    return count - 1 - place


def contradicts(new: Edit, old: Edit, between: list[Edit], gone: set[str]) -> bool:
    """Whether an earlier edit has to make way. `gone` holds the features that the new one bans or replaces."""
    if old.kind == "set_rule":
        roots = {override.features[0] for override in old.overrides if override.kind == "tree" and override.features}
        return bool(old.needs & gone) or (new.kind == "first_split" and bool(old.overrides) and roots != {new.feature})
    if old.kind in ("pin", "first_split") and successor(old.feature, between) in gone - new.replacements.keys():
        return True
    if old.kind == "reword" and not (new.kind == "ban" and new.feature):
        (wording,) = old.needs
        return {wording, successor(wording, between)} <= gone - new.replacements.keys()
    return new.kind == old.kind and (
        new.kind == "first_split" or (new.kind == "direction" and new.feature == successor(old.feature, between))
    )


def check_varies(run: Run, edit: Edit) -> None:
    """A model cannot use a feature that never changes."""
    in_use = current.final.features.keys() if (current := run.bank.current()) else set()
    for feature in map(run.bank.features.get, sorted(edit.needs - in_use)):
        count = run.rows.count_for([feature])
        values = run.rows.problem([feature], np.arange(count)).filled
        if not np.ptp(values):
            raise InputError(f"{named(feature)} is the same on all {count} training rows, so no model can use it.")


DRAFTERS: dict[str, Callable[[Run, Request], Edit]] = {
    "pin": _pin,
    "ban": _ban,
    "reword": _reword,
    "answer": _answer,
    "label": _label,
    "first_split": _first_split,
    "direction": _direction,
    "set_rule": _set_rule,
}
