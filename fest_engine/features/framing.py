"""How images were cropped and what they stand on. That often tells their source rather than their content."""

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from fest_engine.data.images import file_traits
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
    """A warning for each image column whose framing, format or size nearly decides the label of these training rows."""
    if schema.pair or schema.target == "numeric" or not schema.named("image"):
        return []
    chosen = np.random.default_rng(0).permutation(len(train))[:MOST_LOOKED_AT]
    chosen = chosen[np.bincount(target[chosen].astype(int))[target[chosen].astype(int)] >= FOLDS]
    rows, labels = Rows(train.iloc[chosen]), target[chosen].astype(int)
    if len(set(labels)) < 2:
        return []
    notes = []
    for column in schema.named("image"):
        expressions = (parse(f"{name}({quote_column(column)})", schema.readable) for name in FRAMING)
        if telling := _telling({found.source: found.evaluate(rows, {}) for found in expressions}, labels):
            notes.append(
                "Image shape, background or placing gives the label away. Each of these alone sorts the training "
                f"images: {telling}. {MEANING} To learn from the content, ban them with edit_bank."
            )
        formats, sizes = np.array([*map(file_traits, train[column].iloc[chosen])]).T
        if telling := _telling({"the file format": formats, "the size in pixels": sizes}, labels):
            notes.append(
                f"How the images were saved gives the label away: {telling}. Measures of colour and detail can pick "
                "that up and seem to be about the content. Give every class the same formats and sizes."
            )
    return notes


def _telling(measures: dict[str, np.ndarray], labels: np.ndarray) -> str:
    """Names those that nearly decide the label alone."""
    found, classes = [], len(set(labels))
    tree = DecisionTreeClassifier(max_leaf_nodes=classes, class_weight="balanced", random_state=0)
    for name, values in measures.items():
        filled = np.nan_to_num(values, nan=-1)[:, None]
        right = cross_val_score(tree, filled, labels, cv=FOLDS, scoring="balanced_accuracy").mean()
        if 1 - right <= (1 - GIVES_AWAY) * (1 - 1 / classes):
            found.append(f"{name} ({right:.0%})")
    return ", ".join(found)


def framing_features(features: dict[str, Feature], importances: dict[str, float]) -> list[str]:
    """Those that read the framing, if the model mostly rests on them."""
    calls = tuple(f"{name}(" for name in FRAMING)
    found = [
        key for key, feature in features.items() if feature.kind == "measured" and feature.definition.startswith(calls)
    ]
    return found if sum(importances.get(key, 0) for key in found) >= LEANS_ON else []


def framing_warning(features: dict[str, Feature], importances: dict[str, float]) -> str:
    """A sentence to follow a model's summary."""
    if not (found := framing_features(features, importances)):
        return ""
    named = "; ".join(f"{key}, {features[key].definition[:60]}" for key in found)
    return (
        f" Warning: it rests on image shape, background or placing ({named}), not on what is shown. "
        f"{MEANING} If so, ban those features with edit_bank."
    )
