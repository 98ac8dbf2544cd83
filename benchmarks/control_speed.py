"""CPU time and size of the calls that need no judging, through an MCP client, on banks of 100,000 samples.

The samples are resampled from text/deceptive_reviews and tables/diamonds.csv in the data folder.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from mcp import Client

import fest_engine as fest
from fest_mcp.server import build_server

REPEATS = 5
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


async def measure(bank: str, new_sample: dict) -> None:
    example = fest.query_rules(bank).rules[0].examples[0].id
    calls = {
        "describe_bank": ("describe_bank", {}),
        "get_examples": ("get_examples", {}),
        "query_rules": ("query_rules", {}),
        "query_rules, errors": ("query_rules", {"question": "where is it most often wrong?"}),
        "explain_sample, stored": ("explain_sample", {"sample_id": example}),
        "explain_sample, new": ("explain_sample", {"row": new_sample}),
        "get_history": ("get_history", {}),
        "get_history, feature": ("get_history", {"feature": "f1"}),
        "get_history, compare": ("get_history", {"compare": [1, 2]}),
    }
    refits = {
        "edit_bank, ban (refits)": ("edit_bank", {"action": "ban", "feature": fest.get_rules(bank).features[0].id}),
        "edit_bank, undo": ("edit_bank", {"action": "undo"}),
        "add_data, one row": ("add_data", {"rows": [new_sample]}),
    }
    async with Client(build_server()) as client:
        for title, (tool, arguments) in (calls | refits).items():
            times = []
            for _ in range(REPEATS if title in calls else 1):
                started = time.process_time()
                result = await client.call_tool(tool, {"bank": bank, **arguments})
                times.append(1000 * (time.process_time() - started))
            text = result.content[0].text
            assert not result.is_error, text
            print(f"  {title:26}{statistics.median(times):7.0f} ms (first {times[0]:.0f}){len(text):8,} characters")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--samples", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["FEST_HOME"] = home
        for make, model in ((reviews, "scorecard"), (diamonds, "tree")):
            bank, (frame, expressions) = make.__name__, make(arguments.data, arguments.samples + 1)
            fest.create_bank(bank, frame[1:], fest.data_options(label="label"))
            fest.propose_features(bank, expressions=expressions)
            fest.score_features(bank)
            fest.fit_tree(bank, model=model)
            fitted = fest.fit_tree(bank, model=model).finished()
            print(f"{bank}: a {model} of {len(fitted.features)} features and {len(fitted.rules)} rules", flush=True)
            asyncio.run(measure(bank, frame[:1].astype(str).to_dict("records")[0]))


if __name__ == "__main__":
    main()
