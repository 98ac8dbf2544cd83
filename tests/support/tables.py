"""Small tables whose rules are known."""

from itertools import product

import numpy as np
import pandas as pd

import fest_engine as fest
from fest_engine.data.schema import Schema
from fest_engine.models.problem import outcomes
from fest_engine.proposing.base import Brief


def seesaw():
    """Every way to load a seesaw, and the side that goes down."""
    frame = pd.DataFrame(product(range(1, 6), repeat=4), columns=["left kg", "left m", "right kg", "right m"])
    turning = frame["left kg"] * frame["left m"] - frame["right kg"] * frame["right m"]
    return frame.assign(label=np.select([turning > 0, turning < 0], ["left", "right"], "level"))


def uniform(names, rows=400, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 9, (rows, len(names))).round(2), columns=list(names))


def noise(rows, seed=1):
    return np.random.default_rng(seed).normal(size=rows)


def make_bank(frame, **options):
    fest.create_bank("table", frame, fest.data_options(label="label", **options))
    return "table"


def brief_of(frame, target, **kinds):
    """The second round's brief for a numeric label. Columns are numbers unless `kinds` says otherwise."""
    schema = Schema(label="label", target="numeric", columns=dict.fromkeys(frame, "number") | kinds)
    target = np.asarray(target, float)
    return Brief(schema, schema.views(frame), target, outcomes(target, schema) - target.mean(), [], round=1)
