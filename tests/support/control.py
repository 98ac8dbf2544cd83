"""Fitted banks of every shape, made once and copied into each test's home."""

import shutil

import pandas as pd

import fest_engine as fest
from fest_engine.bank import bank_path, open_bank
from support import shapes

# With fewer rows, cross-validation is repeated and takes longer.
SHAPES = shapes.shapes(400)
# Each column is a feature too, and fewer of them fit faster.
SHAPES |= {
    name: shapes.Shape(SHAPES[name].frame.drop(columns=["day", "it's"]), ["width * height", "age"])
    for name in ("binary", "multiclass", "numeric")
}
KINDS = [(shape, model) for shape in ("binary", "multiclass", "numeric", "pair") for model in ("tree", "scorecard")]


class Banks:
    def __init__(self, folder):
        self._folder = folder

    def __call__(self, shape="binary", model="tree"):
        """Makes the bank `b`."""
        kept, path = self._folder / f"{shape}-{model}.db", bank_path("b")
        if kept.exists():
            path.parent.mkdir(exist_ok=True)
            shutil.copy(kept, path)
        else:
            shapes.fit("b", SHAPES[shape], model)
            with open_bank("b") as bank:
                bank.db.execute("VACUUM INTO ?", [str(kept)])
        with open_bank("b") as bank:
            bank.db.enable_wal()
        return fest.get_rules("b")


def edit(action, **arguments):
    return fest.edit_bank("b", action, **arguments).finished()


def refit(**options):
    return fest.fit_tree("b", **options).finished()


def used():
    return [feature.id for feature in fest.get_rules("b").features]


def feature(name):
    with open_bank("b") as bank:
        return bank.features.get(name)


def ids(split):
    with open_bank("b") as bank:
        return list(bank.samples.drawn(split).frame.index)


def predicted(frame, folder):
    """What `predict` writes for these rows."""
    frame.to_csv(folder / "rows.csv", index=False)
    fest.predict("b", folder / "rows.csv", folder / "out.csv", overwrite=True).finished()
    return pd.read_csv(folder / "out.csv", dtype=str, keep_default_na=False)
