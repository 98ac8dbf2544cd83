"""LFG with a real small LLM on loopback as its three agents: python benchmarks/tables_real_agents.py DATA/tables"""

import argparse
import os
import sys
from pathlib import Path

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.loop.agent_search import search_tree
from tables_data import TABLES, split_table
from tables_runs import BANK, empty_home, make_bank

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.real_server import real_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table", default="balance_scale", choices=list(TABLES))
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    with real_server(options.model, "bfloat16") as url, empty_home():
        os.environ.update(FEST_LLM_MODEL=options.model, OPENAI_BASE_URL=url, FEST_CONCURRENCY="1")
        make_bank(options.table, split_table(options.data, options.table, 0), 0)
        job = fest.evolve(BANK, preset="paper", max_minutes=options.minutes)
        with open_bank(BANK) as bank:
            for node in search_tree(bank):
                print(f"{node.number}, from {node.parent}: {node.score:.3f} {node.step}")
        print(job.finished().stopped_because, job.cost, fest.evaluate(BANK).finished().summary, sep="\n")


if __name__ == "__main__":
    main()
