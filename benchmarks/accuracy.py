"""Unattended test scores on a folder of text sets: python benchmarks/accuracy.py FOLDER [SET ...]"""

import argparse
import re
import sys

import fest_engine as fest
import replay
from harness import load_set, make_bank, print_header, print_row, set_folders, use_home

PLAIN_PUNCTUATION = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "..."})


def plain(frame):
    def normalise(text):
        return re.sub(r"\s*(—|–|--+| - )\s*", ", ", text.translate(PLAIN_PUNCTUATION))

    return frame.assign(**{name: frame[name].map(normalise) for name in frame.columns if name != "label"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--rows", type=int, help="learn from this many rows, validation included")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--shuffle-labels", action="store_true")
    parser.add_argument("--plain-punctuation", action="store_true")
    parser.add_argument("--home", help="keep the banks here")
    replay.add_options(parser)
    given = parser.parse_args()
    replay.obey(given)
    use_home(given.home)
    print_header(
        "set", "metric", "validation", "test", "95% interval", "TF-IDF", "model", "answers", "seconds", "verdict"
    )
    for folder in set_folders(given.folder, given.sets):
        for seed in range(given.seeds):
            parts = load_set(folder, given.rows)
            if given.plain_punctuation:
                parts = [plain(part) for part in parts]
            if given.shuffle_labels:
                parts = [part.assign(label=part.label.sample(frac=1, random_state=seed).to_numpy()) for part in parts]
            make_bank(bank := f"{folder.name}-{seed}", *parts, seed)
            job = fest.evolve(bank, max_minutes=given.minutes, seed=seed)
            found, tested = job.finished(), fest.evaluate(bank).finished()
            print_row(
                folder.name, tested.score.metric, found.validation.value, tested.score.value,
                f"{tested.score.low:.2f} to {tested.score.high:.2f}", tested.tfidf_baseline,
                f"{found.model}, {len(found.features)}", job.cost.judgements, round(job.cost.seconds),
                found.validation.verdict,
            )  # fmt: skip
            print(*(f"    {feature.name}" for feature in found.features), sep="\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
