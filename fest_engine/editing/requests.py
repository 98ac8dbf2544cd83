"""What a caller asks of edit_bank, and the reading of its values."""

import math
from typing import Literal

from pydantic import BaseModel

from fest_engine.data.cells import listed
from fest_engine.data.schema import Schema
from fest_engine.data.values import label_key
from fest_engine.errors import InputError

Action = Literal[
    "pin", "ban", "reword", "spot_check", "answer", "label", "first_split", "direction", "set_rule", "undo", "roll_back"
]
MOST_SAMPLES = 500
MOST_WORDS = 50
LONGEST_VALUE = 2000

# For each action: the arguments that it needs, and those that it may have.
ARGUMENTS: dict[Action, tuple[set[str], set[str]]] = {
    "pin": ({"feature"}, set()),
    "ban": (set(), {"feature", "words", "column"}),
    "reword": ({"feature", "to"}, set()),
    "spot_check": ({"feature"}, set()),
    "answer": ({"feature", "samples"}, set()),
    "label": ({"samples"}, set()),
    "first_split": ({"feature"}, set()),
    "direction": ({"feature", "to"}, set()),
    "set_rule": ({"rule", "to"}, set()),
    "undo": (set(), {"edit"}),
    "roll_back": ({"version"}, set()),
}
YES_NO = {"yes": 1.0, "true": 1.0, "1": 1.0, "no": 0.0, "false": 0.0, "0": 0.0}


class Request(BaseModel):
    action: Action
    feature: str = ""
    words: list[str] = []
    column: str = ""
    to: str = ""
    samples: dict[str, str] = {}
    rule: str = ""
    edit: str = ""
    version: int = 0
    reason: str = ""

    def check(self) -> None:
        needed, optional = ARGUMENTS[self.action]
        given = {name for name, value in self if value} - {"action", "reason"}
        if needed - given or given - needed - optional or (self.action == "ban" and len(given) != 1):
            takes = " and ".join(sorted(needed)) or "one of " * (len(optional) > 1) + ", ".join(sorted(optional))
            raise InputError(f"{self.action} takes {takes}, but was given {', '.join(sorted(given)) or 'nothing'}.")
        if len(self.samples) > MOST_SAMPLES or len(self.words) > MOST_WORDS:
            raise InputError(f"One edit takes at most {MOST_SAMPLES} samples or {MOST_WORDS} words. Split it up.")
        if max(map(len, [self.to, self.reason, *self.words])) > LONGEST_VALUE:
            raise InputError(f"A wording, a word or a reason has at most {LONGEST_VALUE:,} characters. Shorten it.")


def numbered(identifier: str, letter: str) -> int:
    """The 3 of r3, or 0 for anything that is not such an id."""
    digits = identifier.strip().lower().removeprefix(letter)
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0


def read_number(text: str, meaning: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 1e100:
        raise InputError(f"{text[:60]!r} is not a number. Give {meaning}.")
    return number


def read_outcome(text: str, schema: Schema) -> float:
    """A class's position, or a number. The winner of a pair may be named by its column."""
    if schema.target == "numeric":
        return read_number(text, f"a value of {schema.label}")
    for names in (schema.classes, (schema.pair or ())[::-1]):
        for position, name in enumerate(names):
            if label_key(name) == label_key(text):
                return position
    raise InputError(f"{text[:60]!r} is not one of the outcomes. Choose from {listed(schema.classes)}.")


def read_side(text: str, schema: Schema) -> int:
    """A class's position; for a number, 1 for high and 0 for low."""
    if schema.classes:
        return int(read_outcome(text, schema))
    if text.strip().lower() not in ("high", "low"):
        raise InputError(f"{schema.label} is a number, so ask for the outcome high or low.")
    return int(text.strip().lower() == "high")


def answer_choices(schema: Schema) -> str:
    return f"{schema.pair[0]}, {schema.pair[1]} or same" if schema.pair else "yes or no"


def read_answer(text: str, schema: Schema) -> float:
    """Whether a statement holds; for a pair, which of the two it holds more of."""
    choices = YES_NO
    if schema.pair:
        choices = {"same": 0.0, label_key(schema.pair[0]): 1.0, label_key(schema.pair[1]): -1.0}
    if (value := choices.get(label_key(text))) is None:
        raise InputError(f"{text[:60]!r} is not an answer. Give {answer_choices(schema)}.")
    return value


def spell_answer(value: float, schema: Schema) -> str:
    if schema.pair:
        return schema.pair[int(value < 0)] if value else "same"
    return "yes" if value else "no"
