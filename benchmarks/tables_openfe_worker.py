"""OpenFE's ten best features for one split. tables_openfe.py runs this with the Python of OpenFE's own environment."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from openfe import OpenFE, transform

from tables_data import TABLES, split_table

FEATURES = 10
# OpenFE's own halving leaves too few rows in a block of a smaller table.
ROWS_FOR_BLOCKS = 2000


def main(folder: Path, name: str, seed: int, out: Path) -> None:
    table, frame = TABLES[name], split_table(folder, name, seed)
    trains, label = frame.pop("split") == "train", frame.pop(table.label)
    target = pd.DataFrame({"target": label if table.numeric else pd.factorize(label, sort=True)[0]})
    # LightGBM refuses names such as "Torque [Nm]".
    frame.columns = [f"c{place}" for place in range(frame.shape[1])]
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(object), "category"))
    started = sum(os.times()[:4])
    found = OpenFE().fit(
        data=frame[trains],
        label=target[trains],
        task="regression" if table.numeric else "classification",
        n_data_blocks=8 if trains.sum() > ROWS_FOR_BLOCKS else 1,
        n_jobs=1,
        seed=seed,
        verbose=False,
    )
    parts = transform(frame[trains], frame[~trains], found[:FEATURES], n_jobs=1)
    seconds = sum(os.times()[:4]) - started
    np.savez(out, values=pd.concat(parts).iloc[:, frame.shape[1] :].astype(float).to_numpy(), seconds=seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
