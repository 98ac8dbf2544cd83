"""Unattended runs on folders of images: python benchmarks/images.py FOLDER [SET...] [--test]

Each set is a folder with train/ and test/, and in those a sub-folder for each class.
"""

import argparse
import time
from pathlib import Path

import fest_engine as fest
from fest_engine.features.framing import FRAMING
from harness import use_home


def show(bank, test):
    model = fest.get_rules(bank)
    print(model.summary, model.how_to_add_up)
    for rule in model.rules:
        print(f"  {rule.when}: {rule.then}")
    if test:
        print(fest.evaluate(bank).finished().summary, flush=True)


def run(folder, options):
    started, started_cpu = time.monotonic(), time.process_time()
    made = fest.create_bank(folder.name, folder, fest.data_options(seed=options.seed))
    job = fest.evolve(folder.name, max_minutes=options.max_minutes, seed=options.seed)
    print(f"\n## {folder.name}: {made.rows}\n{made.notes[0]}")
    seconds = f"{time.monotonic() - started:.0f} s, {time.process_time() - started_cpu:.0f} s of CPU"
    print(f"{seconds}, {job.cost.judgements:,} judgements")
    show(folder.name, options.test)
    if "Warning" in job.finished().summary:
        for measure in FRAMING:
            fest.edit_bank(folder.name, "ban", feature=f"{measure}(image)").finished()
        fest.evolve(folder.name, max_minutes=options.max_minutes, seed=options.seed)
        print("\nWith shape, background and placing banned:")
        show(folder.name, options.test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--test", action="store_true", help="also score the test folders")
    parser.add_argument("--max-minutes", type=float, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    use_home()
    for name in options.sets or sorted(path.parent.name for path in options.folder.glob("*/train")):
        run(options.folder / name, options)
