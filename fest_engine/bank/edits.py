"""What a bank's owner insists on.

The edits in force are the one source: pins, limits, corrections and bans are all worked out from them, so any of
them can be withdrawn, and a version only has to remember their numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from fest_engine.features.bans import Bans
from fest_engine.features.feature import Feature
from fest_engine.models.overrides import Override

if TYPE_CHECKING:
    from fest_engine.bank.bank import Bank
    from fest_engine.models.version import Version

EditKind = Literal["pin", "ban", "reword", "answer", "label", "first_split", "direction", "set_rule"]


class Edit(BaseModel):
    number: int = 0
    kind: EditKind
    summary: str
    feature: str | None = None
    bans: Bans = Bans()
    replacements: dict[str, str] = {}
    """Feature id to the id of the feature that takes its place."""
    there_before: list[str] = []
    """Replacements that were active already, and so stay when it is withdrawn."""
    direction: int = 0
    answers: dict[int, float] = {}
    labels: dict[int, tuple[float, float]] = {}
    """Sample number to its target as loaded, and as corrected."""
    overrides: list[Override] = []
    withdrew: list[int] = []
    """Earlier edits that it contradicts."""

    @property
    def id(self) -> str:
        return f"e{self.number}"

    @property
    def needs(self) -> set[str]:
        """The features that the model has to use."""
        if self.kind == "reword":
            return set(self.replacements.values())
        if self.feature and self.kind in ("pin", "first_split"):
            return {self.feature}
        return {feature for override in self.overrides for feature in override.features}


def successor(feature: str | None, edits: Sequence[Edit]) -> str | None:
    """The feature that stands in its place after these edits."""
    for edit in edits:
        feature = edit.replacements.get(feature or "", feature)
    return feature


class EditStore:
    def __init__(self, bank: Bank) -> None:
        self._bank = bank

    def in_force(self) -> list[Edit]:
        return [Edit.model_validate(edit) for edit in self._bank.get("edits", [])]

    def numbers(self) -> list[int]:
        return [edit["number"] for edit in self._bank.get("edits", [])]

    def made(self) -> dict[int, Edit]:
        """Every edit ever made, in force or not."""
        edits = (Edit.model_validate(event.detail["edit"]) for event in self._bank.history.events(action="edited"))
        return {edit.number: edit for edit in edits}

    def bans(self) -> Bans:
        edits = self.in_force()
        directed = {column: own for edit in edits for column, own in edit.bans.directed.items()}
        return Bans(
            words=[word for edit in edits for word in edit.bans.words],
            columns=[column for edit in edits for column in edit.bans.columns],
            directed=directed,
            heirs=[
                heir for own in directed.values() for n in range(len(edits)) if (heir := successor(own, edits[: n + 1]))
            ],
        )

    def banned_features(self) -> list[str]:
        return [edit.feature for edit in self.in_force() if edit.kind == "ban" and edit.feature]

    def overrides(self) -> list[Override]:
        return [override for edit in self.in_force() for override in edit.overrides]

    def came_after(self, version: Version) -> bool:
        """Whether the edits or the data have changed since the version was fitted."""
        return version.edits != self.numbers() or self.data_came_after(version)

    def data_came_after(self, version: Version) -> bool:
        """After its rules were learned, which may have been for an earlier version."""
        return self.data_came_since(version.learned_as or version.number)

    def data_came_since(self, number: int) -> bool:
        added = self._bank.history.events(action="added data", last=1)
        return bool(added and added[0].detail["last_version"] >= number)

    def put_back(self, numbers: list[int]) -> None:
        if numbers != self.numbers():
            self.put_in_force([edit for edit in map(self.made().get, numbers) if edit])

    def ever_relabelled(self) -> set[int]:
        return {sample for edit in self.made().values() for sample in edit.labels}

    def note_loaded(self, labels: dict[int, float]) -> None:
        """Keep what later data says of samples whose labels were ever edited, for when no such edit is in force."""
        if latest := {str(sample): labels[sample] for sample in self.ever_relabelled() & labels.keys()}:
            self._bank.set("loaded_labels", self._bank.get("loaded_labels", {}) | latest)

    def put_in_force(self, edits: Sequence[Edit]) -> None:
        """Make these the edits in force, and bring everything that follows from them into line."""
        bank, before = self._bank, self.in_force()
        leaving = [edit for edit in reversed(before) if edit not in edits]
        entering = [edit for edit in edits if edit not in before]
        with bank.db.writing():
            bank.set("edits", [edit.model_dump(mode="json") for edit in edits])
            self._lift_bans()
            for edit in leaving:
                for old, new in edit.replacements.items():
                    if new in edit.there_before:
                        self.activate(old, f"{edit.id} was withdrawn")
                    else:
                        self._replace(new, old, f"{edit.id} was withdrawn")
            for edit in entering:
                for old, new in edit.replacements.items():
                    self._replace(old, new, edit.summary)
            self.apply_bans()
            self._constrain(edits)
            touched = {sample: was for edit in leaving + entering for sample, (was, _) in edit.labels.items()}
            touched |= {int(key): label for key, label in bank.get("loaded_labels", {}).items() if int(key) in touched}
            corrected = {sample: now for edit in edits for sample, (_, now) in edit.labels.items()}
            bank.samples.relabel({sample: corrected.get(sample, was) for sample, was in touched.items()})
            bank.answers.set_corrections(
                (edit.feature, sample, value)
                for edit in edits
                if edit.feature
                for sample, value in edit.answers.items()
            )

    def apply_bans(self) -> None:
        bank, bans, named = self._bank, self.bans(), self.banned_features()
        for feature in map(bank.features.get, named):
            if feature.status != "banned":
                self.ban(feature, "caller", "it was named in a ban")
        for feature in bank.features.having("active", "candidate") if bans != Bans() else []:
            if reason := bans.broken_by(feature, bank.schema):
                self.ban(feature, "caller", reason)

    def ban(self, feature: Feature, actor: str, reason: str, **detail: str) -> None:
        self._bank.features.move(feature, "banned", actor, reason, was=feature.status, **detail)

    def _lift_bans(self) -> None:
        bank, bans, named = self._bank, self.bans(), self.banned_features()
        edits = self.in_force()
        pinned = {successor(feature, edits) for edit in edits for feature in edit.needs}
        for feature in bank.features.having("banned"):
            (event,) = bank.history.events(action="banned", feature=feature.id, last=1)
            twin = None if feature.id in pinned else event.detail.get("into")
            if not {feature.id, twin} & set(named) and not bans.broken_by(feature, bank.schema):
                bank.features.move(feature, event.detail.get("was", "dropped"), "caller", "its ban was lifted")

    def _replace(self, old: str, new: str, reason: str) -> None:
        features = self._bank.features
        if (gone := features.get(old)).status in ("active", "candidate") and not self.bans().broken_by(
            gone, self._bank.schema
        ):
            features.move(gone, "merged", "caller", reason, into=new)
        self.activate(new, reason)

    def activate(self, identifier: str, reason: str) -> None:
        if (feature := self._bank.features.get(identifier)).status not in ("active", "banned"):
            self._bank.features.move(feature, "active", "caller", reason)

    def _constrain(self, edits: Sequence[Edit]) -> None:
        limits = self._bank.limits()
        limits.first_split, limits.directions = None, {}
        pinned: set[str] = set()
        for edit in edits:
            # What was said of a feature goes for the one that replaces it.
            for old, new in edit.replacements.items():
                pinned = {new if feature == old else feature for feature in pinned}
                limits.first_split = new if limits.first_split == old else limits.first_split
                if old in limits.directions:
                    limits.directions[new] = limits.directions[old]
            pinned |= edit.needs
            if edit.kind == "first_split":
                limits.first_split = edit.feature
            if edit.feature and edit.direction:
                limits.directions[edit.feature] = edit.direction
        pinned -= {feature.id for feature in self._bank.features.having("banned")}
        limits.first_split = limits.first_split if limits.first_split in pinned else None
        self._bank.set("limits", limits.model_dump())
        self._bank.features.pin_only(pinned)
        for feature in sorted(pinned):
            self.activate(feature, "an edit needs it")
