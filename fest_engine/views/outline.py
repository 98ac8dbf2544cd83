"""A model as the questions, answers and outcomes that every drawing of it shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fest_engine.bank import Bank
from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.features.statements import poles
from fest_engine.models.line import close_calls, line_remark
from fest_engine.models.overrides import Override, overridden_rules
from fest_engine.models.ranges import rounded
from fest_engine.models.rule import Condition, Rule
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.tree import Node
from fest_engine.models.version import RuleRecord, Version
from fest_engine.models.wording import Wording
from fest_engine.shortening import shorten
from fest_engine.views.cautions import Caution, cautions

# Blue and orange come first because they stay apart for colour-blind readers.
PALETTE = ("#3b7dd8", "#e07b1a", "#1a9e77", "#c65aa5", "#8a6fe0", "#b59a12", "#dc4f52", "#1fa3b8", "#9c6b4a", "#6f9b2e")
LOW, HIGH = PALETTE[:2]
NEUTRAL = "#8a93a0"


@dataclass
class Outcome:
    """A tree's leaf or a scorecard's band."""

    id: str
    when: str
    then: str
    colour: str
    bar: float | None
    """A leaf's confidence or its place among the leaves' numbers (0 to 1), or a band's points (-1 to 1)."""
    confidence: float | None
    record: RuleRecord
    checked: str
    """How it fares on validation rows."""
    overridden: bool

    @property
    def support(self) -> str:
        sure = "" if self.confidence is None else f"{percent(self.confidence)} sure · "
        return ("set by an edit · " if self.overridden else sure) + counted(self.record.training_rows, "training row")


@dataclass
class Branch:
    """The answer that leads here, then either the next question or an outcome."""

    answer: str
    feature: Feature | None = None
    children: list[Branch] = field(default_factory=list)
    outcome: Outcome | None = None

    @property
    def question(self) -> list[str]:
        """The feature's name, or each wording of a statement that has several."""
        assert self.feature
        (first, *others), *opposite = poles(self.feature.definition)
        if self.feature.kind != "judged" or not (others or opposite) or not self.feature.name.startswith(first):
            return [self.feature.name]
        return [first, *(f"or: {other}" for other in others), *(f"rather than: {' / '.join(p)}" for p in opposite)]

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Branch]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


class Outline:
    def __init__(self, version: Version, overrides: Sequence[Override] = (), cautions: Sequence[Caution] = ()) -> None:
        self.version, self.predictor, self.cautions = version, version.final, cautions
        self._close_calls = close_calls(version)
        self._overridden = overridden_rules(self.predictor.model, overrides)
        self.wording = Wording(self.predictor)
        self.kind, self.schema = self.predictor.model.kind, self.predictor.data
        values = [rule.value[0] for rule in self.wording.rules]
        self._least, self._most = min(values, default=0), max(values, default=0)
        self.outcomes = [self._outcome(place, rule) for place, rule in enumerate(self.wording.rules)]

    @classmethod
    def of(cls, bank: Bank, version: Version) -> Outline:
        edits = bank.edits.made()
        overrides = [override for number in version.edits for override in edits[number].overrides]
        return cls(version, overrides, cautions(bank, version))

    @property
    def title(self) -> str:
        return self.schema.task or f"What predicts “{self.schema.label}”"

    @property
    def how_to_read(self) -> str:
        if self.predictor.per_side:
            return "Each of the two is rated alone, by its chance of winning. The higher rating wins."
        compared = f"Each feature is compared between the two. {self.wording.if_tied()} "
        opening = compared if self.schema.pair and self.kind == "tree" else ""
        return f"{opening}{self.wording.how_to_add_up()}{line_remark(self.version)}".strip()

    @property
    def branches(self) -> list[Branch]:
        """A tree's root, or one branch for each of a scorecard's features."""
        model, outcomes = self.predictor.model, iter(self.outcomes)
        if not isinstance(model, Scorecard):
            return [self._branch(model.root, Condition(""), {}, outcomes)]
        features = {name: Branch("", self.predictor.features[name]) for name in model.features}
        for rule, outcome in zip(self.wording.rules, outcomes, strict=True):
            (band,) = rule.conditions
            features[band.feature].children.append(Branch(self.wording.answer(band), outcome=outcome))
        return sorted(features.values(), key=self._importance, reverse=True)

    def _importance(self, branch: Branch) -> float:
        return self.version.importances.get(branch.feature.id, 0) if branch.feature else 0

    def _branch(self, node: Node, side: Condition, path: dict[str, Condition], outcomes: Iterator[Outcome]) -> Branch:
        """`path` has the range of each feature that the branches above have left."""
        answer = self.wording.answer(side) if side.feature else ""
        if not node.children:
            return Branch(answer, outcome=next(outcomes))
        path = path | {side.feature: side}
        # "At most 5" is true of whatever is left, but a list of a ranking's values would name some that are not.
        left = path.get(node.feature) if self.wording.is_ranking(node.feature) else None
        bands = _bands(node, left or Condition(node.feature))
        children = [self._branch(child, band, path, outcomes) for child, band in bands]
        return Branch(answer, self.predictor.features[node.feature], children)

    def _outcome(self, place: int, rule: Rule) -> Outcome:
        then, confidence = self.wording.outcome(rule), self.wording.confidence(rule)
        record, value = self.version.rules[place], rule.value[0]
        bar = confidence
        if self.kind == "scorecard" and len(rule.value) > 1:
            colour = class_colour(int(np.abs(rule.value).argmax())) if any(rule.value) else NEUTRAL
        elif self.kind == "scorecard":
            colour, bar = _sign_colour(value), value / max(self._most, -self._least, 1)
        elif self.schema.target == "numeric":
            colour = _sign_colour(value - self.predictor.shares[0])
            bar = (value - self._least) / (self._most - self._least or 1)
        elif self.predictor.per_side:
            then, colour, bar, confidence = f"rated {percent(value)}", _sign_colour(value - 0.5), value, None
        else:
            colour = class_colour(self.schema.classes.index(then)) if then in self.schema.classes else NEUTRAL
        when, checked = self.wording.when(rule), _checked(record, self.schema, self.kind)
        if place in self._close_calls and record.validation_rows:
            checked = f"as “{shorten(self._close_calls[place], 16)}”, {checked.removesuffix(' validation rows')}"
        if (overridden := self._overridden[place]) and confidence is not None:
            bar = None
        return Outcome(f"r{place + 1}", when, then, colour, bar, confidence, record, checked, overridden)


def class_colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def percent(share: float) -> str:
    """Never rounded to a certainty."""
    return "over 99%" if 0.995 <= share < 1 else "under 1%" if 0 < share <= 0.005 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _bands(node: Node, band: Condition) -> Iterator[tuple[Node, Condition]]:
    """Splits in a row on one feature are drawn as one question with several answers."""
    if not node.children or node.feature != band.feature:
        yield node, band
        return
    yield from _bands(node.children[0], band._replace(at_most=min(band.at_most, node.cut)))
    yield from _bands(node.children[1], band._replace(above=max(band.above, node.cut)))


def _sign_colour(value: float) -> str:
    return HIGH if value > 0 else LOW if value < 0 else NEUTRAL


def _checked(record: RuleRecord, schema: Schema, kind: str) -> str:
    if record.validation_result is None:
        return "no validation row"
    # A band predicts nothing alone.
    whose = "whole card: " if kind == "scorecard" else ""
    rows = counted(record.validation_rows, "validation row")
    if schema.target == "numeric":
        return f"{whose}mean error {rounded(record.validation_result, 3)} on {rows}"
    return f"{whose}right on {round(record.validation_result * record.validation_rows):,} of {rows}"
