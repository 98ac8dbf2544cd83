"""How images were cropped and what they stand on. That often tells their source rather than their content."""

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from fest_engine.data.schema import Schema
from fest_engine.features.expressions import Rows, parse, quote_column
from fest_engine.features.feature import Feature

PLACING = ("empty_space", "margin", "off_centre")
FRAMING = ("aspect_ratio", "background_brightness", "transparency", *PLACING)
MOST_LOOKED_AT = 300
FOLDS = 3
# The share of a guesser's errors that one measure must remove.
GIVES_AWAY = 0.8
LEANS_ON = 0.5
MEANING = "That may be a house style, or only a sign of where each class's images came from."


def giveaway_notes(schema: Schema, train: pd.DataFrame, target: np.ndarray) -> list[str]:
    """A warning for each image column whose framing nearly decides the label of these training rows."""
    if schema.pair or schema.target == "numeric" or not schema.named("image"):
        return []
    chosen = np.random.default_rng(0).permutation(len(train))[:MOST_LOOKED_AT]
    chosen = chosen[np.bincount(target[chosen].astype(int))[target[chosen].astype(int)] >= FOLDS]
    rows, labels = Rows(train.iloc[chosen]), target[chosen].astype(int)
    if (classes := len(set(labels))) < 2:
        return []
    notes = []
    for column in schema.named("image"):
        telling = []
        for expression in (parse(f"{name}({quote_column(column)})", schema.readable) for name in FRAMING):
            values = np.nan_to_num(expression.evaluate(rows, {}), nan=-1)[:, None]
            tree = DecisionTreeClassifier(max_leaf_nodes=classes, class_weight="balanced", random_state=0)
            right = cross_val_score(tree, values, labels, cv=FOLDS, scoring="balanced_accuracy").mean()
            if 1 - right <= (1 - GIVES_AWAY) * (1 - 1 / classes):
                telling.append(f"{expression.source} ({right:.0%})")
        if telling:
            notes.append(
                "Image shape, background or placing gives the label away. Each of these alone sorts the training "
                f"images: {', '.join(telling)}. {MEANING} To learn from the content, ban them with edit_bank."
            )
    return notes


def framing_warning(features: dict[str, Feature], importances: dict[str, float]) -> str:
    """A sentence to follow a model's summary, if it mostly reads the framing."""
    calls = tuple(f"{name}(" for name in FRAMING)
    found = [
        key for key, feature in features.items() if feature.kind == "measured" and feature.definition.startswith(calls)
    ]
    if sum(importances.get(key, 0) for key in found) < LEANS_ON:
        return ""
    named = "; ".join(f"{key}, {features[key].definition[:60]}" for key in found)
    return (
        f" Warning: it rests on image shape, background or placing ({named}), not on what is shown. "
        f"{MEANING} If so, ban those features with edit_bank."
    )
