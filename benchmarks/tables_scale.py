"""`fest evolve` on a long, a wide and a mixed table: CPU seconds, peak memory and the model. Not for Windows.

python benchmarks/tables_scale.py DATA/tables [long] [wide] [mixed]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tables_runs import BANK, MINUTES, empty_home

WIDE_ROWS, WIDE_COLUMNS = 1500, 10_000


def wide_table(path: Path) -> Path:
    """Counts, as in a table of word frequencies. Three columns decide the label, with some noise."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.poisson(4, (WIDE_ROWS, WIDE_COLUMNS))).add_prefix("c")
    total = frame["c17"] * frame["c4242"] + 4 * frame["c9001"] + random.normal(0, 3, WIDE_ROWS)
    frame.join((total > total.median()).rename("label")).to_csv(path, index=False)
    return path


def measure(arguments: list[str | Path]) -> None:
    command = [sys.executable, "-m", "fest_engine", "evolve", *arguments, "--bank", BANK, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    gigabytes = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{usage.ru_utime + usage.ru_stime:.0f} CPU seconds, {gigabytes:.2f} GB. {result['summary']}")
    print(f"Stopped because {result['stopped_because']}.")
    for feature in result["features"]:
        print(f"  {feature['kind']}: {feature['definition']}")


def main(folder: Path, cases: list[str]) -> None:
    unhurried = ["--max-minutes", str(MINUTES)]
    for case in cases or ["long", "wide", "mixed"]:
        with empty_home():
            if case == "long":
                measure([folder / "diabetes_brfss2015.csv.gz", "--label", "Diabetes_012", *unhurried])
            elif case == "wide":
                measure([wide_table(Path(os.environ["FEST_HOME"]) / "wide.csv"), "--label", "label", *unhurried])
            else:
                measure([folder / "titanic.csv", "--label", "Survived"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
