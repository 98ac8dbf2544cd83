"""A bank's guidelines, and the features that stand for them."""

from collections.abc import Sequence

from fest_engine.bank import Bank
from fest_engine.data.schema import Schema
from fest_engine.data.targets import yesness
from fest_engine.data.values import label_key
from fest_engine.errors import InputError
from fest_engine.features.admission import admit
from fest_engine.features.bans import Bans
from fest_engine.features.expressions import Rows
from fest_engine.features.feature import Feature, Proposal
from fest_engine.features.statements import RELATION
from fest_engine.guidelines.check import Check
from fest_engine.guidelines.guide import BULLET
from fest_engine.guidelines.measuring import LONGEST_LIST
from fest_engine.guidelines.rewording import MOST_CHECKS, checks_for, post_column

NO_BANS = Bans()
OWN_ID = "guideline "


def features_of(checks: list[Check], schema: Schema, rows: Rows, bans: Bans = NO_BANS) -> list[Feature | None]:
    """Each check as a feature of its own, whatever has become of its twin in a bank. None reads a banned column."""

    def feature(check: Check) -> Feature | None:
        about_all = check.judged and not check.column and not RELATION.fullmatch(check.definition)
        seen = bans.hidden_from(schema) if about_all else schema
        admitted, meaning = admit(check.proposal, seen, lambda: rows, LONGEST_LIST)
        return None if bans.hides(admitted, schema) else admitted.model_copy(update={"id": OWN_ID + meaning})

    return [feature(check) if check.definition else None for check in checks]


def take_guidelines(bank: Bank, guidelines: Sequence[str], rows: Rows) -> list[Proposal]:
    """Remember their checks. Gives those to propose, since the same guide again must undo no edit."""
    schema, bans = bank.schema, bank.edits.bans()
    has_a_choice = schema.named("text")[1:] and not schema.pair
    post = (post_column(schema) or post_column(bans.hidden_from(schema))) if has_a_choice else None
    _remember(bank, checks := checks_for(guidelines, schema, post), guidelines)
    edited = {edit.feature for edit in bank.edits.in_force() if edit.kind in ("ban", "reword")}

    def is_free(feature: Feature, of_all_texts: Feature | None) -> bool:
        twins = (bank.features.meaning(one.id.removeprefix(OWN_ID)) for one in (feature, of_all_texts) if one)
        return edited.isdisjoint(twin.id for twin in twins if twin) and not bans.broken_by(feature, schema)

    try:
        features = features_of(checks, schema, rows, bans)
        earlier = features_of(checks_for(guidelines, schema), schema, rows)
    except InputError as error:
        raise InputError(f"{error}\nNothing was added.") from None
    found = zip(checks, features, earlier, strict=True)
    return [check.proposal for check, one, other in found if one and is_free(one, other)]


def _remember(bank: Bank, checks: list[Check], guidelines: Sequence[str]) -> None:
    """A guideline that is given again replaces its earlier checks, and the oldest make room for new ones."""
    schema = bank.schema
    # Then the rarer class was taken, and every verdict could be the wrong way round.
    guessed = schema.target == "binary" and not schema.pair and len({*map(yesness, schema.classes)}) == 1
    if schema.target == "multiclass" or (guessed and not bank.get("options", {}).get("positive")):
        raise InputError(
            "Guidelines need one class that is meant to follow them. Make the bank again, with that class as positive."
        )
    # An earlier release may have cut the same line into other rules.
    lines = (BULLET.sub("", line) for entry in guidelines for line in entry.splitlines())
    given = {*map(label_key, [*lines, *(check.guideline for check in checks)])}
    kept = [check for check in remembered(bank) if label_key(check.guideline) not in given] + checks
    oldest = {check.guideline for check in kept[:-MOST_CHECKS]}
    bank.set("guidelines", [check.model_dump() for check in kept if check.guideline not in oldest])


def remembered(bank: Bank) -> list[Check]:
    return [Check.model_validate(check) for check in bank.get("guidelines", [])]
