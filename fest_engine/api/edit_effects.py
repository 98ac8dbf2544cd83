"""What an edit did beyond what was asked, in words."""

from fest_engine.bank import Bank
from fest_engine.bank.edits import Edit
from fest_engine.editing.drafting import named
from fest_engine.features.bans import Bans, listed_words
from fest_engine.features.feature import Feature
from fest_engine.models.version import Version
from fest_engine.shortening import shorten

MOST_CHANGES = 12


def only_in(version: Version | None, other: Version | None) -> list[str]:
    if not (version and other):
        return []
    return _first(
        [named(feature) for key, feature in version.final.features.items() if key not in other.final.features]
    )


def _first(entries: list[str]) -> list[str]:
    return entries[:MOST_CHANGES] + [f"and {len(entries) - MOST_CHANGES} more"] * (len(entries) > MOST_CHANGES)


def displaced(bank: Bank, edit: Edit, *, undone: bool) -> str:
    """A sentence on the earlier edits that are out of force because of this one."""
    if not (gone := ", ".join(f"e{number}" for number in edit.withdrew if number not in bank.edits.numbers())):
        return ""
    if undone:
        return f" It had withdrawn {gone}. Other edits came after it, so make those again if you want them."
    return f" It contradicts {gone}, which it withdrew."


def ways_round(bank: Bank, edit: Edit, edited: Feature, after: Version) -> str:
    """A sentence on what keeps a ban or a direction from doing all that it seems to."""
    if edit.direction and any(edited.id in override.features for override in bank.edits.overrides()):
        return " A rule that was set for it outranks the direction, so undo that edit if they disagree."
    others = [feature for key, feature in after.final.features.items() if key != edited.id]
    if edit.direction and edited.kind == "measured":
        listing = Bans(words=listed_words(edited, bank.schema))
        sharing = ", ".join(_first([one.id for one in others if listing.broken_by(one, bank.schema)]))
        return f" Its words are also in {sharing}, which the direction does not bind." * bool(sharing)
    readers = ", ".join(_first([feature.id for feature in others if set(edited.columns) & set(feature.columns)]))
    if edited.kind != "formula" or len(edited.columns) != 1 or not readers or edit.bans.directed:
        return ""
    if edit.direction:
        return f" The model also reads that column in {readers}, which the direction does not bind."
    return f" The model still reads that column, in {readers}. To stop that, ban the column."


def other_moves(bank: Bank, edit: Edit, before: Version, after: Version) -> str:
    """A sentence on the features that entered or left the model although the edit is not about them."""
    own = {edit.feature, *edit.replacements, *edit.replacements.values()}
    # Those that a ban takes out, or that its undoing lets back in.
    own |= {feature.id for feature in bank.features.having("banned")}
    own |= {key for key, feature in after.final.features.items() if edit.bans.broken_by(feature, bank.schema)}
    moves = [
        f"{verb} {', '.join(_first(others))}"
        for verb, one, other in (("took in", after, before), ("left out", before, after))
        if (others := [key for key in one.final.features if key not in other.final.features and key not in own])
    ]
    return f" The refit also {' and '.join(moves)}, so the change is not from this edit alone." if moves else ""


def side_effects(bank: Bank, edit: Edit | None, first_event: int) -> list[str]:
    changes = []
    if edit:
        made, get = bank.edits.made(), bank.features.get
        changes += [f"Withdrew {made[number].id}: {shorten(made[number].summary, 200)}" for number in edit.withdrew]
        changes += [f"{named(get(new))} takes the place of {old}" for old, new in edit.replacements.items()]
        changes += [
            f"Your {len(given)} answer(s) to {old} were about its wording, so {new} has the judge's."
            for old, new in edit.replacements.items()
            if (given := bank.answers.corrections(old))
        ]
        if any(bank.samples.split_of(sample) == "validation" for sample in edit.labels):
            changes.insert(0, "A validation label changed. Correcting only those the model gets wrong flatters it.")
    for event in bank.history.events(action="banned"):
        if event.id > first_event and event.feature:
            changes.append(f"Banned {named(bank.features.get(event.feature))}: {shorten(event.detail['reason'], 100)}")
    return _first(changes)
