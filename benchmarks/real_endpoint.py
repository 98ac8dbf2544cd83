"""The whole loop with a real small LLM on loopback as proposer and judge: python benchmarks/real_endpoint.py"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import fest_engine as fest
from fest_engine.glore import generate_glore
from harness import use_home

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.real_server import real_server


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--samples", type=int, default=60)
    parser.add_argument("--pairs", default="4")
    parser.add_argument("--minutes", type=float, default=25)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    use_home()
    with real_server(given.model, "bfloat16") as url, tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            FEST_LLM_MODEL=given.model, OPENAI_BASE_URL=url, FEST_PROPOSER="llm", FEST_JUDGE="chat",
            FEST_PAIRS=given.pairs, FEST_CONCURRENCY="1",
        )  # fmt: skip
        fest.create_glore_bank("h1", "h1", given.samples, given.seed)
        job = fest.evolve("h1", max_minutes=given.minutes)
        print(job.result.summary, job.result.stopped_because, job.cost, *job.result.rules, sep="\n", flush=True)
        print(fest.evaluate("h1").finished().summary, flush=True)
        generate_glore("h1", given.samples, given.seed + 1).frame.to_csv(
            fresh := Path(folder, "fresh.csv"), index=False
        )
        print(fest.evaluate("h1", fresh).finished().summary)


if __name__ == "__main__":
    main()
