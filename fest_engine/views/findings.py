"""What the report shows beside the rules: effects, mistakes and the course of the search."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fest_engine.bank import Bank
from fest_engine.features.feature import Feature
from fest_engine.judging.asking import Asker
from fest_engine.loop.rows import WorkingRows
from fest_engine.models.metrics import Score
from fest_engine.models.ranges import rounded
from fest_engine.models.rule import Condition
from fest_engine.views.outline import HIGH, Outline, class_colour, percent

MOST_CLASSES = 14
MOST_DOTS = 400


@dataclass
class Band:
    answer: str
    rows: int
    result: str
    bar: float
    colour: str


@dataclass
class Effect:
    feature: Feature
    importance: float
    stability: float | None
    bands: list[Band]


@dataclass
class Round:
    version: int
    score: Score
    added: list[str]
    removed: list[str]
    new_data: bool


class Checks:
    """The model before its refit, on the validation rows that were there when it was fitted."""

    def __init__(self, bank: Bank, outline: Outline, asker: Asker) -> None:
        self._outline, self._schema = outline, outline.schema
        rows = WorkingRows(bank, asker)
        self._sheet = rows.validation
        seen = self._sheet.numbers <= outline.version.last_sample
        self._rows, self._target = np.flatnonzero(seen), rows.validation_target[seen]
        self._predicted = outline.version.held_out.predict(self._sheet).predicted[seen]

    def confusion(self) -> tuple[list[str], list[list[int]], int]:
        """Labels, the counts of each true class (rows) by predicted class, and the mistakes in the last cell.

        Rare classes share the last place, so one that is taken for another lands on the diagonal.
        """
        classes, target = self._schema.classes, self._target.astype(int)
        listed = np.sort(np.argsort(-np.bincount(target, minlength=len(classes)), kind="stable")[:MOST_CLASSES])
        labels = [classes[place] for place in listed] + ["all others"] * (len(classes) > MOST_CLASSES)
        places = np.full(len(classes), len(labels) - 1)
        places[listed] = np.arange(len(listed))
        counts = np.zeros((len(labels), len(labels)), int)
        np.add.at(counts, (places[target], places[self._predicted.astype(int)]), 1)
        return labels, counts.tolist(), int(counts.trace() - (target == self._predicted).sum())

    def dots(self) -> list[tuple[float, float]]:
        """For a number: the true value and the predicted one."""
        return list(zip(self._target[:MOST_DOTS].tolist(), self._predicted[:MOST_DOTS].tolist(), strict=True))

    def effects(self) -> list[Effect]:
        version = self._outline.version
        found = [
            Effect(feature, version.importances.get(name, 0), version.stability.get(name), self._bands(feature))
            for name, feature in version.final.features.items()
        ]
        return sorted(found, key=lambda effect: -effect.importance)

    def _bands(self, feature: Feature) -> list[Band]:
        wording, per_side = self._outline.wording, self._outline.predictor.per_side
        ends = {end for rule in wording.rules for name, *ends in rule.conditions if name == feature.id for end in ends}
        sides = (0, 1) if per_side else (None,)
        values = np.concatenate([self._sheet.matrix([feature], self._rows, side)[:, 0] for side in sides])
        target = np.concatenate([self._target, 1 - self._target]) if per_side else self._target
        return [
            self._band(wording.answer(Condition(feature.id, above, at_most)), target[inside])
            for above, at_most in pairwise(sorted(ends | {-np.inf, np.inf}))
            if (inside := (above < values) & (values <= at_most)).any()
        ]

    def _band(self, answer: str, target: np.ndarray) -> Band:
        if self._schema.target == "numeric":
            bar = (target.mean() - self._target.min()) / (np.ptp(self._target) or 1)
            return Band(answer, len(target), f"mean {rounded(target.mean(), 4)}", bar, HIGH)
        shown = 1 if self._schema.target == "binary" else int(np.bincount(target.astype(int)).argmax())
        share = float((target == shown).mean())
        name = "win" if self._outline.predictor.per_side else f"“{self._schema.classes[shown]}”"
        return Band(answer, len(target), f"{percent(share)} {name}", share, class_colour(shown))


def rounds(bank: Bank) -> list[Round]:
    """Every fit, by the loop or by a caller, with how the features on offer differed from the fit before."""
    names = {feature.id: feature.name for feature in bank.features.having()}
    found, before = [], set[str]()
    additions = {event.detail["last_version"] for event in bank.history.events(action="added data")} - {0}
    for event in bank.history.events(action="fitted"):
        now = set(event.detail["importances"])
        added, removed = ([name for key, name in names.items() if key in keys] for keys in (now - before, before - now))
        number = event.detail["version"]
        found.append(Round(number, Score(**event.detail["validation"]), added, removed, number - 1 in additions))
        before = now
    return found
