"""LFG's table as the paper preset gives it: raw columns, Lasso selection, three layers and the full search.

python benchmarks/tables_lfg.py DATA/tables

The agents are the embedded strategies, or the LLM endpoint if FEST_LLM_MODEL is set.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.loop.agent_search import search_tree
from fest_engine.proposing.tables.tree_search import winner
from tables_data import TABLES, split_table
from tables_runs import BANK, MINUTES, empty_home, feature_values, make_bank, print_table, spread, without_gaps

LEARNERS = {
    "forest": lambda seed: RandomForestClassifier(50, random_state=seed),
    "tree": lambda seed: DecisionTreeClassifier(random_state=seed),
    "knn": lambda seed: KNeighborsClassifier(),
    "mlp": lambda seed: MLPClassifier(64, learning_rate_init=0.01, max_iter=30, random_state=seed),
}
METRICS = ["accuracy", "precision", "recall", "F1"]


def lasso_selection(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The columns that Lasso keeps for any class."""
    kept = [LassoCV(alphas=20).fit(values, target == kind).coef_ != 0 for kind in np.unique(target)]
    return np.any(kept, axis=0)


def compare(folder: Path, name: str, model: str, seed: int) -> list[dict[str, object]]:
    frame = split_table(folder, name, seed)
    trains, target = (frame["split"] == "train").to_numpy(), frame[TABLES[name].label].to_numpy()
    with empty_home():
        make_bank(name, frame, seed)
        fest.evolve(BANK, preset="paper", seed=seed, max_minutes=MINUTES, options=fest.ModelOptions(downstream=model))
        with open_bank(BANK) as bank:
            nodes = search_tree(bank)
        chosen = {
            "raw": nodes[0],
            "3 layers": winner([node for node in nodes if node.round <= 3]),
            "full": winner(nodes),
        }
        sets = {
            features: without_gaps(feature_values(frame, node.features), trains) for features, node in chosen.items()
        }
    sets = {features: StandardScaler().fit(values[trains]).transform(values) for features, values in sets.items()}
    sets = {"raw": sets["raw"], "Lasso": sets["raw"][:, lasso_selection(sets["raw"][trains], target[trains])]} | sets
    results = []
    for features, values in sets.items():
        predicted = LEARNERS[model](seed).fit(values[trains], target[trains]).predict(values[~trains])
        others = precision_recall_fscore_support(target[~trains], predicted, average="macro", zero_division=0)[:3]
        scores = zip(METRICS, [accuracy_score(target[~trains], predicted), *others], strict=True)
        results.append({"table": name, "model": model, "features": features, **dict(scores)})
    print(seed, results, file=sys.stderr, flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tables", nargs="+", default=["ionosphere", "abalone", "diabetes"], choices=list(TABLES))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    cases = [(name, model, seed) for seed in range(options.seeds) for name in options.tables for model in LEARNERS]
    runs = pd.DataFrame([result for case in cases for result in compare(options.data, *case)])
    print_table(runs.groupby(["table", "model", "features"], sort=False)[METRICS].agg(spread))


if __name__ == "__main__":
    main()
