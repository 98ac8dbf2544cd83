"""The paper's table for the endpoint in FEST_LLM_MODEL: python benchmarks/paper_table.py FOLDER [SET ...]

Every method learns from the same rows and is scored on the same test rows. Each has its own token cap,
FEST_MAX_TOKENS. Sets with a numeric target are skipped.
"""

import argparse

import fest_engine as fest
from baselines import METHODS, Task
from fest_engine.bank import open_bank
from fest_engine.endpoint import Endpoint
from harness import load_set, make_bank, print_header, print_row, set_folders, use_home


def run_fest(bank, preset, minutes):
    cost = fest.evolve(bank, preset=preset, max_minutes=minutes).cost
    tested = fest.evaluate(bank)
    with open_bank(bank) as opened:
        rounds = [event.detail for event in opened.history.events(action="round")]
    changes = [(len(detail["added"]), len(detail["removed"])) for detail in rounds]
    return tested.finished().accuracy, cost.requests + tested.cost.requests, cost.tokens + tested.cost.tokens, changes


def run_baseline(method, known, test, description):
    settings = fest.load_settings()
    task = Task(Endpoint(settings, settings.max_tokens), known, test, description)
    accuracy = float((method(task) == test.label.to_numpy()).mean())
    return accuracy, task.endpoint.usage.requests, task.endpoint.usage.tokens, task.changes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--rows", type=int, default=500, help="learn from at most this many rows")
    parser.add_argument("--test-rows", type=int, default=500)
    parser.add_argument("--minutes", type=float, default=60)
    given = parser.parse_args()
    use_home()
    print_header("set", "method", "accuracy", "requests", "tokens", "features added and removed, by round")
    for folder in set_folders(given.folder, given.sets):
        known, test = load_set(folder, given.rows)
        test = test[: given.test_rows]
        made = [make_bank(f"{folder.name}-{preset}", known, test) for preset in ("paper", "default")]
        if made[0].target == "numeric":
            continue
        description = f"{folder.name.replace('_', ' ')}: choose among {', '.join(made[0].training_rows_by_class)}"
        runs = {name: (run_baseline, method, known, test, description) for name, method in METHODS.items()}
        runs |= {f"FEST, {p}": (run_fest, f"{folder.name}-{p}", p, given.minutes) for p in ("paper", "default")}
        for name, (function, *arguments) in runs.items():
            try:
                *figures, changes = function(*arguments)
                print_row(folder.name, name, *figures, " ".join(f"+{added}/-{removed}" for added, removed in changes))
            except fest.FestError as error:
                print_row(folder.name, name, "", "", "", f"stopped: {error}")


if __name__ == "__main__":
    main()
