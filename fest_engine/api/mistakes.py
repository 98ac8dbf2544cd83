"""The training samples that a model gets wrong."""

from typing import Literal, NamedTuple

import numpy as np

from fest_engine.api.glimpse import Glimpse, Neighbour
from fest_engine.bank import Bank
from fest_engine.data.missing_images import MissingImages
from fest_engine.editing.requests import read_side
from fest_engine.errors import InputError
from fest_engine.models.version import Version

MistakeKind = Literal["none", "all", "false_positives", "false_negatives"]
PER_PAGE = 12
LONGEST_TEXT = 500


class Mistake(Neighbour):
    confidence: float | None
    rule: str | None
    """The leaf of a tree."""


class Mistakes(NamedTuple):
    summary: str
    shown: list[Mistake]
    more: int


def find_mistakes(bank: Bank, version: Version, kind: MistakeKind, outcome: str, page: int) -> Mistakes:
    """The surest or the largest first. Validation rows are left out, or fixing these would flatter their score."""
    schema, glimpse = bank.schema, Glimpse(bank, version.final, most=version.training_rows)
    if version.final.needed.named("image"):
        MissingImages(schema, glimpse.sheet.frame).refuse_a_banks_loss()
    target, found = glimpse.target, glimpse.found
    wrong, which = glimpse.usable & (glimpse.errors > 0), "are predicted wrongly"
    if kind != "all" or outcome:
        if not outcome and schema.target == "multiclass":
            raise InputError("Of which class? Give it as the outcome, or ask for all the mistakes.")
        side = read_side(outcome, schema) if outcome else 1
        if schema.classes:
            given, missed, name = found.predicted == side, target == side, repr(schema.classes[side][:100])
            names = f"are wrongly predicted as {name}", f"are {name} but predicted otherwise"
        else:
            given = (found.predicted > target) == side
            missed, ways = ~given, ("are predicted too low", "are predicted too high")
            names = ways[side], ways[1 - side]
        wrong &= {"false_positives": given, "false_negatives": missed}.get(kind, given | missed)
        which = {"false_positives": names[0], "false_negatives": names[1]}.get(kind, " or ".join(names))
    rows = np.flatnonzero(wrong)
    confidence = found.confidence if schema.classes else None
    rows = rows[np.argsort(-(glimpse.errors if confidence is None else confidence)[rows], kind="stable")]
    shown = [
        Mistake(
            **dict(glimpse.show(row, LONGEST_TEXT)),
            confidence=None if confidence is None else round(confidence[row], 3),
            rule=f"r{found.fired[row, 0] + 1}" if version.final.model.kind == "tree" else None,
        )
        for row in rows[(page - 1) * PER_PAGE : page * PER_PAGE]
    ]
    summary = f"{len(rows):,} of the {glimpse.usable.sum():,} training rows looked at {which}, the worst first."
    if len(rows) and not schema.classes:
        # Nearly every predicted number is off by something, so the count alone says little.
        summary += f" Half of these are off by {np.median(np.abs(found.predicted - target)[rows]):.3g} or less."
    return Mistakes(summary, shown, len(rows[page * PER_PAGE :]))
