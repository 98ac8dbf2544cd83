"""The default model on tables, and its formulas beside OpenFE's features for a depth-4 tree and a random forest.

python benchmarks/tables_openfe.py DATA/tables OPENFE_PYTHON WORK_FOLDER

OPENFE_PYTHON is the Python of an environment with OpenFE. Its features and CPU seconds for each split are kept in
WORK_FOLDER, and used again if they are there.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.proposing.tables.columns import COLUMN_REASON
from tables_data import TABLES, split_table
from tables_runs import BANK, MINUTES, empty_home, feature_values, make_bank, print_table, spread, without_gaps

COMPARED = [
    "balance_scale", "concrete", "ai4i2020", "abalone_rings", "winequality_red", "california_housing", "diamonds",
    "bike_hour",
]  # fmt: skip
MOST_FORMULAS = 10
TREES = 50


def openfe_features(options: argparse.Namespace, name: str, seed: int) -> tuple[np.ndarray, float]:
    kept = options.work.resolve() / f"{name}-{seed}.npz"
    if not kept.exists():
        worker = Path(__file__).resolve().with_name("tables_openfe_worker.py")
        command = [options.python.absolute(), worker, options.data.resolve(), name, str(seed), kept]
        subprocess.run(command, cwd=options.work, check=True, stdout=subprocess.DEVNULL)
    with np.load(kept) as found:
        return found["values"], float(found["seconds"])


def compare(options: argparse.Namespace, name: str, seed: int) -> dict[str, object]:
    table, frame = TABLES[name], split_table(options.data, name, seed)
    with empty_home():
        started = time.process_time()
        make_bank(name, frame, seed)
        fitted = fest.evolve(BANK, seed=seed, max_minutes=MINUTES).finished()
        seconds = time.process_time() - started
        tested = fest.evaluate(BANK).finished().score
        with open_bank(BANK) as bank:
            proposed = bank.history.events(action="proposed")
            found = {event.feature for event in proposed if event.detail["reason"] != COLUMN_REASON}
            formulas = [feature.definition for feature in bank.features.having("active") if feature.id in found]
        ours = feature_values(frame, formulas[:MOST_FORMULAS])
    theirs, their_seconds = openfe_features(options, name, seed)
    trains, target = (frame.pop("split") == "train").to_numpy(), frame.pop(table.label)
    raw = pd.get_dummies(frame).to_numpy(float)
    result = {"table": name, "metric": tested.metric, "default model": tested.value}
    result |= {"formulas": len(formulas), "FEST seconds": seconds, "OpenFE seconds": their_seconds}
    for features, added in {"raw": raw[:, :0], "OpenFE": theirs, "FEST": ours}.items():
        values = without_gaps(np.hstack([raw, added]), trains)
        learners = {
            "tree": (DecisionTreeRegressor if table.numeric else DecisionTreeClassifier)(max_depth=4),
            "forest": (RandomForestRegressor if table.numeric else RandomForestClassifier)(TREES),
        }
        for model, learner in learners.items():
            learner.set_params(random_state=seed).fit(values[trains], target[trains])
            result[f"{model}, {features}"] = learner.score(values[~trains], target[~trains])
    print(seed, result, fitted.model, [feature.definition for feature in fitted.features], file=sys.stderr, flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("data", "python", "work"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tables", nargs="+", default=COMPARED, choices=list(TABLES))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    runs = pd.DataFrame([compare(options, name, seed) for seed in range(options.seeds) for name in options.tables])
    by_table = runs.groupby("table", sort=False)
    print_table(by_table.agg({"metric": "first", "default model": spread, "formulas": "mean"}))
    for model in ("tree", "forest"):
        print_table(by_table[[name for name in runs if name.startswith(model)]].agg(spread))
    print_table(by_table[["FEST seconds", "OpenFE seconds"]].mean().round(1))
    print(runs[["FEST seconds", "OpenFE seconds"]].sum().round())


if __name__ == "__main__":
    main()
