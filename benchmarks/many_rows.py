"""Time and accuracy as the rows grow: python benchmarks/many_rows.py FOLDER SET SET ...

The sets' texts are pooled, and the task is to tell which set each came from.
"""

import argparse

import pandas as pd

import fest_engine as fest
from harness import load_set, make_bank, print_header, print_row, set_folders, use_home

TEST_ROWS = 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000])
    given = parser.parse_args()
    use_home()
    # Numbered, since a set's name would be a hint.
    parts = [
        load_set(folder)[0][["text"]].assign(label=f"set {number}")
        for number, folder in enumerate(set_folders(given.folder, given.sets), 1)
    ]
    pooled = pd.concat(parts).drop_duplicates("text").sample(frac=1, random_state=0)
    print_header("rows", "test", "95% interval", "TF-IDF", "features", "answers", "seconds")
    for rows in given.rows:
        make_bank(bank := f"rows-{rows}", known := pooled[TEST_ROWS:][:rows], pooled[:TEST_ROWS])
        job = fest.evolve(bank)
        tested = fest.evaluate(bank).finished()
        print_row(
            len(known), tested.score.value, f"{tested.score.low:.2f} to {tested.score.high:.2f}", tested.tfidf_baseline,
            len(job.finished().features), job.cost.judgements, round(job.cost.seconds),
        )  # fmt: skip


if __name__ == "__main__":
    main()
