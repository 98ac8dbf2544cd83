"""What in a row gave a feature its value."""

import pandas as pd

from fest_engine.features.expressions import parse
from fest_engine.features.expressions.families.searches import WORD_LIST
from fest_engine.features.expressions.tokens import tokens_of
from fest_engine.features.expressions.tree import Call, Column, walk
from fest_engine.features.feature import Feature
from fest_engine.features.sheet import Sheet
from fest_engine.models.ranges import number


def evidence(sheet: Sheet, feature: Feature, row: int, side: int) -> str:
    """The judge's quote, the listed words that were found, or the cells that a formula read."""
    if feature.kind == "judged":
        return sheet.evidence.get((feature.id, side, row), "")
    found = []
    for node in walk(parse(feature.definition, sheet.schema.readable).tree):
        if isinstance(node, Column) and node.kind not in ("text", "image"):
            cell = sheet.views[side][node.name].iloc[row]
            shown = "empty" if pd.isna(cell) or cell == "" else number(cell) if node.kind == "number" else cell
            found.append(f"{node.name} = {shown}")
        elif isinstance(node, Call) and node.function.parameters == WORD_LIST:
            column = node.arguments[0]
            assert isinstance(column, Column)
            tokens = tokens_of(sheet.rows[side].cells(column.name))
            for place, entry in enumerate(node.texts, 1):
                if count := tokens.per_row(tokens.find(node.normalised(place)))[row]:
                    found.append(f'"{entry}"' + f" ×{count}" * bool(count > 1))
    return ", ".join(dict.fromkeys(found))
