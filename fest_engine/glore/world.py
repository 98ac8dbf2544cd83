"""Logic worlds: generated texts whose label is a known rule over traits that the texts state in varied words."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import pandas as pd

from fest_engine.errors import InputError

PhrasingSet = Literal["standard", "held_out"]
TRUE, FALSE = "true", "false"


@dataclass(frozen=True)
class Phrasings:
    """Sentences that state one value of a trait. Without held-out ones, the standard ones serve both sets."""

    standard: Sequence[str]
    held_out: Sequence[str] = ()

    def choose(self, which: PhrasingSet, rng: random.Random) -> str:
        return rng.choice(self.held_out if which == "held_out" and self.held_out else self.standard)


@dataclass(frozen=True)
class Trait:
    """A yes/no trait, with the plain statement that a found feature is compared with."""

    statement: str
    yes: Phrasings
    no: Phrasings


@dataclass(frozen=True)
class Rule:
    """A function of the named traits' values, which it receives in that order."""

    traits: tuple[str, ...]
    holds: Callable[..., bool]


@dataclass(frozen=True, eq=False)
class GloreSet:
    """Samples of a world: `frame` has the columns text and label, `traits` a boolean column for each trait."""

    frame: pd.DataFrame
    traits: pd.DataFrame
    world: World

    @property
    def task(self) -> str:
        return self.world.task


@dataclass(frozen=True)
class World:
    """Traits, distractors and a rule.

    A text is `opening`, a sentence for each trait and distractor in random order, then `closing`.
    Any of them may hold `{slot}` fields, each of which takes one value from `slots` for the whole text.
    """

    task: str
    traits: Mapping[str, Trait]
    distractors: Mapping[str, Mapping[str, Phrasings]]
    rule: Rule
    opening: Sequence[str]
    closing: str = ""
    slots: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def generate(self, n: int = 1000, seed: int = 0, phrasings: PhrasingSet = "standard") -> GloreSet:
        """Draw `n` samples, half of them true; each class is spread evenly over its combinations of traits."""
        if n < 2:
            raise InputError(f"n is {n}, too few for both labels. Ask for at least 2 samples.")
        if phrasings not in get_args(PhrasingSet):
            raise InputError(f"There are no {phrasings!r} phrasings. Choose from: {', '.join(get_args(PhrasingSet))}.")
        rng = random.Random(f"{seed} {phrasings}")
        rows = self._spread(True, n // 2, rng) + self._spread(False, n - n // 2, rng)
        rng.shuffle(rows)
        frame = pd.DataFrame(
            {
                "text": [self._describe(row, phrasings, rng) for row in rows],
                "label": [TRUE if self._holds(row) else FALSE for row in rows],
            }
        )
        return GloreSet(frame, pd.DataFrame(rows), self)

    def _holds(self, row: Mapping[str, bool]) -> bool:
        return self.rule.holds(*(row[name] for name in self.rule.traits))

    def _spread(self, label: bool, count: int, rng: random.Random) -> list[dict[str, bool]]:
        combinations = itertools.product((False, True), repeat=len(self.traits))
        rows = [dict(zip(self.traits, values, strict=True)) for values in combinations]
        fitting = [row for row in rows if self._holds(row) == label]
        rng.shuffle(fitting)
        return list(itertools.islice(itertools.cycle(fitting), count))

    def _describe(self, row: Mapping[str, bool], phrasings: PhrasingSet, rng: random.Random) -> str:
        values = [trait.yes if row[name] else trait.no for name, trait in self.traits.items()]
        values += [rng.choice(list(options.values())) for options in self.distractors.values()]
        sentences = [value.choose(phrasings, rng) for value in values]
        rng.shuffle(sentences)
        template = " ".join([rng.choice(self.opening), *sentences, self.closing]).strip()
        return template.format_map({slot: rng.choice(options) for slot, options in self.slots.items()})
