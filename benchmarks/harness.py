"""What the text benchmarks share: loading a set, and a throwaway home for banks."""

import os
import tempfile
from pathlib import Path

import pandas as pd

import fest_engine as fest

PAIR = ("text_a", "text_b")


def use_home(folder=None):
    os.environ["FEST_HOME"] = str(folder or tempfile.mkdtemp(prefix="fest-benchmark-"))


def set_folders(folder, names):
    """Each set is a folder with train.csv, test.csv and perhaps val.csv, whose target column is `label`."""
    return [Path(folder) / name for name in names] or sorted(path.parent for path in Path(folder).glob("*/test.csv"))


def load_set(folder, rows=None):
    """Train and val pooled (or the first `rows` of them), and test."""
    read = {
        part: pd.read_csv(folder / f"{part}.csv", dtype=str, keep_default_na=False)
        for part in ("train", "val", "test")
        if (folder / f"{part}.csv").exists()
    }
    test = read.pop("test")
    return pd.concat(read.values(), ignore_index=True)[:rows], test


def make_bank(name, known, test, seed=0):
    """FEST divides `known` into training and validation rows; `test` is sealed."""
    frame = pd.concat([known.assign(split=""), test.assign(split="test")])
    pair = PAIR if set(PAIR) <= set(frame.columns) else None
    return fest.create_bank(name, frame, fest.data_options(label="label", split="split", pair=pair, seed=seed))


def print_row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))
