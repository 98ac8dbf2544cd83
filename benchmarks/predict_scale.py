"""Time and memory of `fest predict` as the rows grow tenfold, and the same predictions from worker processes.

python benchmarks/predict_scale.py [--dask] [--judged]    (--dask needs `dask[distributed]`; Linux or macOS)
"""

import argparse
import filecmp
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import parallel_config

import fest_engine as fest
from harness import print_header, print_row, use_home

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reviews import BLAME, PRAISE, count_of, reviews
from support.serving import fit, query

SIZES = (100_000, 1_000_000)
BLOCK = 20_000


def table(rows, seed):
    frame = pd.DataFrame(np.random.default_rng(seed).uniform(1, 10, (rows, 8)).round(2), columns=list("abcdefgh"))
    return frame.assign(label=np.where((frame.a * frame.b > 20) ^ (np.log(frame.c) / frame.d > 0.3), "yes", "no"))


MODELS = {
    "formula": (table, ["a * b", "log(c) / d"]),
    "measured": (reviews, [count_of(PRAISE[:4]), count_of(BLAME), "words(text)"]),
}


def write_rows(make, rows, path):
    for seed in range(1, rows // BLOCK + 1):
        make(BLOCK, seed).drop(columns="label").to_csv(path, mode="a", header=seed == 1, index=False)


def measured_run(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of the command, start-up included."""
    started = time.monotonic()
    command = subprocess.Popen([sys.executable, "-m", "fest_engine", *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{time.monotonic() - started:.1f}", f"{usage.ru_utime + usage.ru_stime:.1f}", round(megabytes)


@contextmanager
def dask_cluster():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
        parallel_config(backend="dask"),
    ):
        yield client


def compare_workers(folder, sources, dask):
    """The workers go first, so that a judged model finds no stored answers."""
    with dask_cluster() if dask else parallel_config(n_jobs=2) as client:
        for name, source in sources.items():
            spread = fest.predict(name, source, folder / "spread.csv", overwrite=True)
            query(name, "DELETE FROM answers WHERE sample IS NULL")
            with parallel_config(backend="sequential"):
                fest.predict(name, source, folder / "alone.csv", overwrite=True)
            both = [pd.read_csv(folder / f"{part}.csv").prediction for part in ("spread", "alone")]
            print(
                f"{name} on {'Dask' if dask else 'two processes'}: {(both[0] == both[1]).sum():,} of {len(both[0]):,} "
                f"predictions agree, files identical: {filecmp.cmp(folder / 'spread.csv', folder / 'alone.csv', False)}"
                f", {spread.cost.judgements} judgements"
            )
        if dask:
            print(
                "Tasks run by each worker:",
                [*client.run(lambda dask_worker: dask_worker.state.executed_count).values()],
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dask", action="store_true", help="compare with a local Dask cluster, not two processes")
    parser.add_argument("--judged", action="store_true", help="also compare a model that needs the embedded judge")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        use_home(folder := Path(scratch))
        print_header("Model", "Rows", "Seconds", "CPU seconds", "Peak MB")
        for name, (make, expressions) in MODELS.items():
            fit(name, make(2000, 0), "label", expressions=expressions)
            for rows in options.sizes:
                write_rows(make, rows, source := folder / f"{name}-{rows}.csv")
                cost = measured_run("predict", name, source, "--out", folder / "out.csv", "--overwrite")
                print_row(name, f"{rows:,}", *cost)
        sources = {name: folder / f"{name}-{options.sizes[0]}.csv" for name in MODELS}
        if options.judged:
            fit("judged", reviews(60), "label", statements=["The writer is pleased."])
            reviews(220, seed=1).to_csv(sources.setdefault("judged", folder / "judged.csv"), index=False)
        compare_workers(folder, sources, options.dask)


if __name__ == "__main__":
    main()
