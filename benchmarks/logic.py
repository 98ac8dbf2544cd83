"""GLoRE and the other logic worlds, on fresh samples: python benchmarks/logic.py [WORLD ...]"""

import argparse
import sys

import numpy as np

import fest_engine as fest
import replay
from fest_engine.bank import open_bank
from fest_engine.bank.jobs import Job
from fest_engine.glore import RULES, score_glore
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.run import Run
from harness import print_header, print_row, use_home
from worlds import WORLDS


def scores(bank, samples):
    predictor = fest.get_model(bank).final
    with open_bank(bank) as opened:
        job = Job(
            step="", arguments={}, judge=predictor.judge or JudgeChoice(), llm_model=fest.load_settings().llm_model
        )
        sheet = Run(opened, job).outside_sheet(samples.frame[["text"]])
        features, predicted = list(predictor.features.values()), predictor.predict(sheet).predicted
        values = sheet.matrix(features)
    conditions = [condition for rule in predictor.model.rules() for condition in rule.conditions]
    cuts = [next(c.above for c in conditions if c.feature == f.id and np.isfinite(c.above)) for f in features]
    labels = [predictor.data.spell(value) for value in predicted]
    return score_glore([feature.definition for feature in features], values > cuts, labels, samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=[*RULES, *WORLDS])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--fresh", type=int, default=300)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--caller", action="store_true", help="state the true traits, as a caller would, and fit those")
    replay.add_options(parser)
    given = parser.parse_args()
    replay.obey(given)
    use_home()
    print_header("world", "fresh", "held-out phrasings", "IoU", "consistency", "IoU by embedding", "cosine", "seconds")
    for name in given.worlds:
        world = (RULES | WORLDS)[name]
        samples = world.generate(given.samples, given.seed)
        fest.create_bank(name, samples.frame, fest.data_options(label="label", task=samples.task))
        if given.caller:
            fest.propose_features(name, [trait.statement for trait in world.traits.values()])
            jobs = [fest.score_features(name), fest.fit_tree(name)]
        else:
            jobs = [fest.evolve(name, max_minutes=given.minutes)]
        fresh, held_out = (
            scores(name, world.generate(given.fresh, given.seed + 1, kind)) for kind in ("standard", "held_out")
        )
        print_row(
            name, fresh.accuracy, held_out.accuracy, fresh.by_agreement.iou, fresh.by_agreement.logical_consistency,
            fresh.by_embedding.iou, fresh.best_cosine, round(sum(job.cost.seconds for job in jobs)),
        )  # fmt: skip
        print(*(f"    {f.definition}" for f in jobs[-1].result.features), sep="\n", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
