"""Time and size of the calls that need no judging, from an MCP client over stdio, on banks of 100,000 samples.

The samples are resampled from text/deceptive_reviews and tables/diamonds.csv in the data folder.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from mcp import Client, StdioServerParameters

import fest_engine as fest

REPEATS = 5
BATCHES = (1, 100, 1000)
WORD_LISTS = [
    '"i", "my", "me"',
    '"chicago"',
    '"luxury", "amazing"',
    '"floor", "bathroom", "small"',
    '"husband", "family"',
]
STYLE = ["words", "sentences", "word_length", "capital_share", "numbers", "distinct_word_share"]


def reviews(data: Path, count: int) -> tuple[pd.DataFrame, list[str]]:
    """Each is 150 words drawn from its class, so that none is a near-duplicate of another."""
    source, random = pd.read_csv(data / "text/deceptive_reviews/train.csv"), np.random.default_rng(0)
    pools = {label: np.array(" ".join(rows.text).split(), object) for label, rows in source.groupby("label")}
    labels = random.choice(list(pools), count)
    texts = [" ".join(random.choice(pools[label], 150)) for label in labels]
    expressions = [f"count(text, {words})" for words in WORD_LISTS] + [f"{name}(text)" for name in STYLE]
    return pd.DataFrame({"text": texts, "label": labels}), expressions


def diamonds(data: Path, count: int) -> tuple[pd.DataFrame, list[str]]:
    frame = pd.read_csv(data / "tables/diamonds.csv").sample(count, replace=True, random_state=0)
    frame["carat"] += np.random.default_rng(0).normal(0, 0.005, count).round(5)
    return frame.rename(columns={"price": "label"}), ["carat", "x * y * z"]


def calls(bank: str, later: pd.DataFrame, folder: Path) -> Iterator[tuple[str, str, dict]]:
    """Each with its title and tool. Those that change the bank are taken back or differ, so none is a mere repeat."""
    features, example = fest.get_rules(bank).features, fest.query_rules(bank).rules[0].examples[0]
    rows = iter(later.astype(str).to_dict("records"))
    reads = {
        "describe_bank": {},
        "get_examples": {},
        "query_rules": {},
        "query_rules, errors": {"question": "where is it most often wrong?"},
        "query_rules, mistakes": {"mistakes": "false_positives"},
        "explain_sample, stored": {"sample_id": example.id},
        "explain_sample, new": {"row": next(rows)},
        "get_history": {},
        "get_history, feature": {"feature": "f1"},
        "get_history, compare": {"compare": [1, 2]},
        "export, picture": {},
        "export, report": {"out": str(folder / "report.html"), "overwrite": True},
    }
    for title, arguments in reads.items():
        yield from [(title, title.partition(",")[0], arguments)] * REPEATS
    other_label = next(label for label in later.label.astype(str) if label != example.label)
    for turn, feature in enumerate(features[:REPEATS]):
        edits = {
            "pin, in the model": {"action": "pin", "feature": feature.id},
            "set_rule": {"action": "set_rule", "rule": f"r{turn + 1}", "to": "3"},
            "label": {"action": "label", "samples": {example.id: other_label}},
            "ban (searches again)": {"action": "ban", "feature": feature.id},
            "direction (searches again)": {"action": "direction", "feature": feature.id, "to": "up"},
        }
        for title, arguments in edits.items():
            yield f"edit_bank, {title}", "edit_bank", arguments
            yield "edit_bank, undo", "edit_bank", {"action": "undo"}
    for size in BATCHES:
        for _ in range(REPEATS):
            yield f"add_data, {size:,} row(s)", "add_data", {"rows": list(islice(rows, size))}
    yield "fit_tree, after add_data", "fit_tree", {"model": fest.get_rules(bank).model}
    yield "fit_tree, again", "fit_tree", {"model": fest.get_rules(bank).model}
    yield "evaluate", "evaluate", {}
    yield from [("evaluate, again", "evaluate", {})] * REPEATS


async def measure(bank: str, later: pd.DataFrame, folder: Path) -> None:
    seen = defaultdict(list)
    async with Client(
        StdioServerParameters(command=sys.executable, args=["-m", "fest_mcp"], env=dict(os.environ))
    ) as client:
        await client.list_tools()
        (server,) = psutil.Process().children()

        def clocks() -> np.ndarray:
            return 1000 * np.array([time.perf_counter(), time.process_time() + sum(server.cpu_times()[:2])])

        for title, tool, arguments in calls(bank, later, folder):
            started = clocks()
            result = await client.call_tool(tool, {"bank": bank, **arguments})
            seen[title].append([*clocks() - started, len(result.content[0].text)])
            assert not result.is_error, result.content[0].text
    print(f"  {'ms, as median (slowest)':40}{'elapsed':>14}{'CPU':>14}  characters")
    for title, runs in seen.items():
        middle, most = np.median(runs, axis=0), np.max(runs, axis=0)
        times = "".join(f"{middle[clock]:.0f} ({most[clock]:.0f})".rjust(14) for clock in (0, 1))
        print(f"  {title:40}{times}{most[2]:12,.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--samples", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.update(FEST_HOME=str(Path(folder, "home")), FEST_ROOTS=folder)
        for make, model in ((reviews, "scorecard"), (diamonds, "tree")):
            frame, expressions = make(arguments.data, arguments.samples + REPEATS * sum(BATCHES) + 1)
            bank, started = make.__name__, time.process_time()
            fest.create_bank(bank, frame[: arguments.samples], fest.data_options(label="label"))
            print(f"{bank}: made in {time.process_time() - started:.1f} CPU seconds")
            fest.propose_features(bank, expressions=expressions)
            fest.score_features(bank)
            fest.fit_tree(bank, model=model)
            fitted = fest.fit_tree(bank, model=model).finished()
            print(f"  a {model} of {len(fitted.features)} features and {len(fitted.rules)} rules", flush=True)
            asyncio.run(measure(bank, frame[arguments.samples :], Path(folder)))


if __name__ == "__main__":
    main()
