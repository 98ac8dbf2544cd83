"""The training samples shown under each rule, with their evidence marked."""

import base64
import io
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.images import load_image, visible
from fest_engine.data.schema import ColumnKind
from fest_engine.data.sentences import WORD
from fest_engine.errors import InputError
from fest_engine.features.expressions import parse
from fest_engine.features.expressions.families.searches import WORD_LIST
from fest_engine.features.expressions.tokens import tokenise
from fest_engine.features.expressions.tree import Call, walk
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.models.ranges import number
from fest_engine.models.rule import Rule
from fest_engine.roots import real_path
from fest_engine.views.outline import Outline, class_colour

LONGEST_EXCERPT = 600
CONTEXT = 80
THUMBNAIL_PIXELS = 128
MOST_CELLS = 8
NO_IMAGE = "image not found, or outside FEST_ROOTS"

Span = tuple[str, bool]
"""A stretch of text, and whether it is evidence."""


@dataclass
class Cell:
    column: str
    spans: list[Span]
    long: bool = False
    thumbnail: str = ""


@dataclass
class ShownSample:
    id: str
    label: str
    colour: str
    cells: list[Cell]


def rule_samples(bank: Bank, outline: Outline, asker: Asker, most: int) -> dict[str, list[ShownSample]]:
    """By rule id: about `most` samples in all, and at least one for each rule that has any."""
    each = max(1, most // max(1, len(outline.outcomes)))
    chosen = {outcome.id: outcome.record.examples[:each] for outcome in outline.outcomes}
    frame, target = bank.samples.shown(sorted({sample for samples in chosen.values() for sample in samples}))
    sheet, schema = Sheet(outline.schema, frame, asker, of_bank=True, corrected=True), outline.schema
    sheet.matrix([feature for feature in outline.predictor.features.values() if feature.kind == "judged"])
    columns = {name: frame[name].tolist() for name in schema.columns}

    def shown(rule: Rule, row: int) -> ShownSample:
        cells = []
        for name in _columns(outline, rule):
            value, kind = columns[name][row], schema.columns[name]
            if pd.isna(value) or value == "":
                cells.append(Cell(name, [("missing", False)]))
            elif kind == "text":
                side = schema.pair.index(name) if schema.pair else 0
                cells.append(Cell(name, excerpt(value, _marks(outline, sheet, rule, row, side, name, value)), True))
            elif kind == "image":
                thumbnail = _thumbnail(value)
                cells.append(Cell(name, [] if thumbnail else [(NO_IMAGE, False)], thumbnail=thumbnail))
            else:
                spelled = number(value) if kind == "number" else str(value).removesuffix(" 00:00:00")
                cells.append(Cell(name, [(spelled[:CONTEXT], False)]))
        colour = "" if schema.target == "numeric" else class_colour(int(target[row]))
        return ShownSample(frame.index[row], schema.spell(target[row]), colour, cells)

    return {
        name: [shown(rule, frame.index.get_loc(sample)) for sample in samples]
        for (name, samples), rule in zip(chosen.items(), outline.wording.rules, strict=True)
    }


def _columns(outline: Outline, rule: Rule) -> list[str]:
    """The columns that the rule reads, then any other texts and images."""
    schema, features = outline.schema, outline.predictor.features
    read = [name for condition in rule.conditions for name in features[condition.feature].columns]
    wanted = [name for name in read if name in schema.columns] + schema.named("image") + schema.named("text")
    return list(schema.pair or dict.fromkeys(wanted or schema.columns))[:MOST_CELLS]


def _marks(outline: Outline, sheet: Sheet, rule: Rule, row: int, side: int, column: str, text: str) -> np.ndarray:
    marked = np.zeros(len(text), bool)
    for condition in rule.conditions:
        feature = outline.predictor.features[condition.feature]
        if feature.kind == "judged":
            # The quote that comes with a no is only the nearest miss.
            said_yes = sheet.known([feature], side)[row, 0] > (
                0.5 if outline.schema.pair else min(0.5, condition.above)
            )
            if said_yes and (outline.schema.pair or np.isfinite(condition.above)):
                _mark_string(marked, text, sheet.evidence.get((feature.id, side, row), ""))
        elif column in feature.columns or set(feature.columns) - outline.schema.columns.keys():
            phrases, strings = _sought(feature.definition, tuple(outline.schema.readable.items()))
            if phrases:
                _mark_phrases(marked, text, phrases)
            for string in strings:
                _mark_string(marked, text, string)
    return marked


@lru_cache(maxsize=64)
def _sought(definition: str, columns: tuple[tuple[str, ColumnKind], ...]) -> tuple[list[str], list[str]]:
    """What an expression looks for in a text: the entries of word lists, and exact strings."""
    phrases, strings = list[str](), list[str]()
    for call in walk(parse(definition, dict(columns)).tree):
        if isinstance(call, Call) and call.function.parameters == WORD_LIST:
            phrases += map(call.normalised, range(1, len(call.texts) + 1))
        elif isinstance(call, Call) and call.function.parameters[:1] == ("text",):
            strings += "".join(call.texts) if call.function.name == "count_chars" else call.texts
    return phrases, strings


def _mark_string(marked: np.ndarray, text: str, string: str) -> None:
    for found in re.finditer(re.escape(string), text):
        marked[found.start() : found.end()] = True


def _mark_phrases(marked: np.ndarray, text: str, phrases: list[str]) -> None:
    # The dotted capital is the one letter that lowering makes longer.
    spans = [word.span() for word in WORD.finditer(text.replace("İ", "i").lower().replace("’", "'"))]
    tokens = tokenise([text])
    for phrase in phrases:
        for place in tokens.find(phrase):
            marked[spans[place][0] : spans[place + phrase.count(" ")][1]] = True


def excerpt(text: str, marked: np.ndarray) -> list[Span]:
    """A long text is cut to its evidence, what surrounds that, and as much of its start as still fits."""
    places = np.arange(len(text))
    marks = np.concatenate([[-np.inf], places[marked], [np.inf]])
    after = np.searchsorted(marks, places)
    distance = np.minimum(marks[after] - places, places - marks[after - 1])
    kept = np.zeros(len(text), bool)
    kept[np.argsort(np.minimum(distance, CONTEXT), kind="stable")[:LONGEST_EXCERPT]] = True
    edges = np.flatnonzero(np.diff(kept * (1 + marked), prepend=-1, append=-1)).tolist()
    return [(text[start:end], bool(marked[start])) if kept[start] else (" … ", False) for start, end in pairwise(edges)]


def _thumbnail(path: str) -> str:
    """A data address, or nothing for an image that has since moved or is outside the roots."""
    try:
        image = load_image(real_path(path), THUMBNAIL_PIXELS)
    except InputError:
        return ""
    file = io.BytesIO()
    visible(image).save(file, "WEBP", quality=60)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
