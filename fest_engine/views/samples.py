"""The training samples shown under each rule, with their evidence marked."""

import base64
import io
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.images import load_image, visible
from fest_engine.data.schema import ColumnKind
from fest_engine.errors import InputError
from fest_engine.features.expressions import parse
from fest_engine.features.expressions.tree import Call, walk
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.models.rule import Rule
from fest_engine.roots import real_path
from fest_engine.views.outline import Outline, class_colour

LONGEST_EXCERPT = 600
CONTEXT = 80
THUMBNAIL_PIXELS = 128
MOST_CELLS = 8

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
                cells.append(Cell(name, [] if thumbnail else [("image not found", False)], thumbnail=thumbnail))
            else:
                spelled = f"{value:.6g}" if kind == "number" else str(value).removesuffix(" 00:00:00")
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
                _mark(marked, text, sheet.evidence.get((feature.id, side, row), ""), whole_words=False)
        elif column in feature.columns or set(feature.columns) - outline.schema.columns.keys():
            for sought, whole_words in _sought(feature.definition, tuple(outline.schema.readable.items())):
                _mark(marked, text, sought, whole_words=whole_words)
    return marked


@lru_cache(maxsize=64)
def _sought(definition: str, columns: tuple[tuple[str, ColumnKind], ...]) -> list[tuple[str, bool]]:
    """What an expression looks for in a text, and whether as whole words."""
    return [
        (sought, call.function.repeats)
        for call in walk(parse(definition, dict(columns)).tree)
        if isinstance(call, Call) and call.function.parameters[:1] == ("text",)
        for entry in call.texts
        for sought in (entry if call.function.name == "count_chars" else [entry])
    ]


def _mark(marked: np.ndarray, text: str, sought: str, *, whole_words: bool) -> None:
    prefix = whole_words and sought.endswith("*")
    if whole_words:
        # The dotted capital is the one letter that lowering makes longer.
        text, sought = (part.replace("İ", "i").lower() for part in (text, sought.removesuffix("*")))
    start = -1
    while sought and (start := text.find(sought, start + 1)) >= 0:
        end = start + len(sought)
        while prefix and text[end : end + 1].isalnum():
            end += 1
        before, after = text[max(0, start - 2) : start][::-1], "" if prefix else text[end : end + 2]
        if not whole_words or not (_goes_on(before) or _goes_on(after)):
            marked[start:end] = True


def _goes_on(beside: str) -> bool:
    """Whether these two characters, read away from a match, belong to its word. The "I" of "I'm" is not counted."""
    return beside.lstrip("'’")[:1].isalnum()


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
