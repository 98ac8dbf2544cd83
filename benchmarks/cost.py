"""Answers asked for by the default search and by the paper preset: python benchmarks/cost.py FOLDER [SET ...]

Both get one pool of statements and one judge, and no measured features. Each has a bank of its own, so each is
charged for every answer it asks for.
"""

import argparse
import sys
from unittest.mock import patch

import fest_engine as fest
import replay
from fest_engine.loop import proposing
from fest_engine.proposing.miner import Miner
from harness import load_set, make_bank, print_header, print_row, set_folders, use_home

POOL = 90


class Pool:
    """The miner's statements for the first brief that asks for any, handed out in order."""

    name = "pool"

    def __init__(self):
        self.statements = []

    def propose(self, brief):
        wanted = brief.limit
        if wanted and not self.statements:
            brief.limit = POOL
            self.statements = [proposal for proposal in Miner().propose(brief) if proposal.judged]
        tried = {feature.definition for feature in brief.tried}
        return [proposal for proposal in self.statements if proposal.definition not in tried][:wanted]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--minutes", type=float, nargs="+", default=[5], help="budgets to try the default search with")
    replay.add_options(parser)
    given = parser.parse_args()
    replay.obey(given)
    use_home()
    print_header("set", "search", "test score", "answers", "times fewer than the paper preset")
    for folder in set_folders(given.folder, given.sets):
        pool, found = Pool(), []
        for number, (preset, minutes) in enumerate([*(("default", m) for m in given.minutes), ("paper", 600)]):
            make_bank(bank := f"{folder.name}-{number}", *load_set(folder))
            with patch.object(proposing, "proposers", lambda run, pool=pool: [pool]):
                answers = fest.evolve(bank, preset=preset, max_minutes=minutes).cost.judgements
            name = preset if preset == "paper" else f"{preset}, {minutes:g} min"
            print(name, answers, *(f.name for f in fest.get_rules(bank).features), sep="\n    ", file=sys.stderr)
            found.append((name, fest.evaluate(bank).finished().score.value, answers))
        for name, score, answers in found:
            print_row(folder.name, name, score, answers, f"{found[-1][2] / max(1, answers):.1f}")


if __name__ == "__main__":
    main()
