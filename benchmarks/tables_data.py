"""The tables of the table benchmarks, and their 55/45 splits."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

TRAINING_SHARE = 0.55


class Table(NamedTuple):
    file: str
    label: str
    numeric: bool = False
    left_out: tuple[str, ...] = ()
    rows: int | None = None
    """The size of a random sample, if not all rows are used."""


TABLES = {
    "balance_scale": Table("balance_scale.csv", "Class Name"),
    "concrete": Table("concrete.csv", "strength", numeric=True),
    "ai4i2020": Table(
        "ai4i2020.csv", "Machine failure", left_out=("UDI", "Product ID", "TWF", "HDF", "PWF", "OSF", "RNF")
    ),
    "abalone_rings": Table("abalone.csv", "Rings", numeric=True),
    "winequality_red": Table("winequality_red.csv", "quality", numeric=True),
    "california_housing": Table("california_housing.csv", "median_house_value", numeric=True, rows=5000),
    "diamonds": Table("diamonds.csv", "price", numeric=True, rows=5000),
    "bike_hour": Table(
        "bike_hour.csv", "cnt", numeric=True, left_out=("instant", "dteday", "casual", "registered"), rows=5000
    ),
    "ionosphere": Table("ionosphere.csv", "class"),
    "abalone": Table("abalone.csv", "Sex"),
    "diabetes": Table("diabetes_brfss2015.csv.gz", "Diabetes_012", rows=10_000),
}


def split_table(folder: Path, name: str, seed: int) -> pd.DataFrame:
    """The table in random order, with a `split` column that marks the last 45% as test."""
    table = TABLES[name]
    frame = pd.read_csv(folder / table.file, sep=";" if name == "winequality_red" else ",", encoding="utf-8-sig")
    frame = frame.drop(columns=list(table.left_out))
    if name == "winequality_red":
        frame = frame.drop_duplicates()
    if name == "diabetes":
        frame[table.label] = (frame[table.label] == 2).astype(int)
    frame = frame.iloc[np.random.default_rng(seed).permutation(len(frame))[: table.rows]].reset_index(drop=True)
    return frame.assign(split=np.where(np.arange(len(frame)) < TRAINING_SHARE * len(frame), "train", "test"))
