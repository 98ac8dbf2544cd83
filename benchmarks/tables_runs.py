"""Running FEST on a split, and taking its features to another model."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

import fest_engine as fest
from fest_engine.api.banks import read_source
from fest_engine.bank import open_bank
from fest_engine.data.values import typed_frame
from fest_engine.features.expressions import Rows, parse
from tables_data import TABLES

BANK = "benchmark"
# The budget is wall-clock, and it must not be what ends a run on a busy machine.
MINUTES = 60


@contextmanager
def empty_home() -> Iterator[None]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["FEST_HOME"] = home
        yield


def make_bank(name: str, frame: pd.DataFrame, seed: int) -> None:
    table = TABLES[name]
    fest.create_bank(
        BANK, frame, fest.data_options(label=table.label, target="numeric" if table.numeric else "classes", seed=seed)
    )


def feature_values(frame: pd.DataFrame, sources: list[str]) -> np.ndarray:
    """Shape (rows, sources). Group statistics are fitted on the training rows."""
    with open_bank(BANK) as bank:
        schema = bank.schema
    rows, values = Rows(typed_frame(read_source(frame), schema)), np.empty((len(frame), len(sources)))
    for place, source in enumerate(sources):
        expression = parse(source, schema.readable)
        values[:, place] = expression.evaluate(rows, expression.fit(rows.take(frame["split"] == "train")))
    return values


def without_gaps(values: np.ndarray, trains: np.ndarray) -> np.ndarray:
    known = pd.DataFrame(values).replace([np.inf, -np.inf], np.nan).clip(-1e30, 1e30)
    return known.fillna(known[trains].median()).fillna(0).to_numpy()


def spread(scores: pd.Series) -> str:
    return f"{scores.mean():.3f} ± {scores.std():.3f}".replace("0.", ".")


def print_table(table: pd.DataFrame) -> None:
    table = table.reset_index()
    for row in [table.columns, ["---"] * table.shape[1], *table.to_numpy()]:
        print(f"| {' | '.join(map(str, row))} |")
    print()
