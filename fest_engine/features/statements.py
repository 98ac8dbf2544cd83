"""What a judged feature asks, and about which part of a row."""

import re

import pandas as pd

from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.judging.base import Item, Question

RELATION = re.compile(r"\{([^{}]+)\} implies \{([^{}]+)\}\.?")
RATHER_THAN = " | rather than: "
REWORDINGS = (
    ("The writer is ", "The writer feels "),
    ("The sentiment is ", "The writer's opinion is "),
    ("The tone is ", "The language is "),
    ("This text is about ", "The text mentions "),
    ("This text is about ", "The writer talks about "),
)
FEELS_AN_ACTION = re.compile(r" feels \w+ing\b")


def relation(premise: str, conclusion: str) -> str:
    """The statement that one text column follows from another."""
    return f"{{{premise}}} implies {{{conclusion}}}"


def either(wordings: list[str]) -> str:
    """The statement that holds when any of these wordings of one idea does."""
    return " | ".join(wordings)


def rather_than(statement: str, opposite: str) -> str:
    """The statement that holds as far as the first is better borne out than its opposite."""
    return f"{statement}{RATHER_THAN}{opposite}"


def poles(statement: str) -> list[list[str]]:
    """The wordings of a statement, and then those of its opposite if it names one."""
    if RELATION.fullmatch(statement):
        return [[statement]]
    return [[wording.strip() for wording in pole.split(" | ")] for pole in statement.split(RATHER_THAN, 1)]


def wordings(statement: str) -> list[str]:
    """Everything that the judge is asked."""
    return [wording for pole in poles(statement) for wording in pole]


def other_wordings(statement: str) -> list[str]:
    forms = [
        new + statement.removeprefix(start)
        for pair in REWORDINGS
        for start, new in (pair, pair[::-1])
        if statement.startswith(start)
    ]
    return [form for form in forms if not FEELS_AN_ACTION.search(form)]


def statement_name(statement: str) -> str:
    (first, *others), *opposite = poles(statement)
    if opposite and not others:
        (start, _, word), (other_start, _, other_word) = first.rpartition(" "), opposite[0][0].rpartition(" ")
        if start == other_start and start.endswith((" is", " are")):
            return f"{start} {word.rstrip('.')} rather than {other_word}"
    notes = [f"or {len(others)} other wordings"] if len(others) > 1 else [f"or: {other}" for other in others]
    notes += [f"rather than: {pole[0]}" for pole in opposite]
    return f"{first} ({'; '.join(notes)})" if notes else first


def whole_sample(schema: Schema) -> list[str]:
    """The columns that a statement is about unless it names one."""
    if schema.pair:
        return list(schema.readable)
    return schema.named("text") + schema.named("image") or list(schema.columns)


def items(schema: Schema, view: pd.DataFrame, columns: list[str]) -> list[Item]:
    kinds = schema.readable
    written = [name for name in columns if kinds[name] != "image"]
    pictures = [name for name in columns if kinds[name] == "image"]
    texts = [""] * len(view)
    if len(written) == 1 and kinds[written[0]] == "text":
        texts = view[written[0]].tolist()
    elif written:
        texts = [
            "\n".join(
                f"{name}: {cell}" for name, cell in zip(written, row, strict=True) if pd.notna(cell) and cell != ""
            )
            for row in view[written].to_numpy(dtype=object)
        ]
    images = view[pictures].to_numpy(dtype=object)
    return [Item(text, tuple(filter(None, paths))) for text, paths in zip(texts, images, strict=True)]


def questions(schema: Schema, view: pd.DataFrame, feature: Feature) -> list[list[Question]]:
    """For each row, a question for each wording."""
    if related := RELATION.fullmatch(feature.definition):
        pairs = zip(view[related[1]], view[related[2]], strict=True)
        return [[Question(Item(premise, whole=True), claim)] for premise, claim in pairs]
    statements = wordings(feature.definition)
    return [[Question(item, statement) for statement in statements] for item in items(schema, view, feature.columns)]
