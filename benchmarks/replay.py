"""Keeping the embedded judge's computations in a file, so that later benchmark runs need not repeat them.

Banks still ask for, count and store every answer. Only the time changes, so a replayed run ignores the clock and
follows its plan, as a run on two free cores does.
"""

import sqlite3

import numpy as np

from fest_engine.judging.nli import Entailment
from fest_engine.loop.run import Run


def record(path, *, replay):
    """Without `replay`, everything is computed afresh and only written down, so timings stay true."""
    db = sqlite3.connect(path, timeout=60, check_same_thread=False)
    db.execute("CREATE TABLE IF NOT EXISTS found (model, premise, claim, p, PRIMARY KEY (model, premise, claim))")
    compute = Entailment._compute

    def remembering(self, pairs, shared_layers):
        model = f"{self.name} sharing {shared_layers}" if shared_layers else self.name
        query = "SELECT p FROM found WHERE model = ? AND premise = ? AND claim = ?"
        known = {pair: p for pair in pairs if replay for (p,) in db.execute(query, (model, *pair))}
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, compute(self, new, shared_layers).tolist(), strict=True))
            with db:
                db.executemany("REPLACE INTO found VALUES (?, ?, ?, ?)", [(model, *p, known[p]) for p in new])
        return np.array([known[pair] for pair in pairs])

    Entailment._compute = remembering
    if replay:
        Run.should_stop = lambda run, seconds_needed=0: False
        Run.allowance = Run.planned_allowance


def add_options(parser):
    parser.add_argument("--record", metavar="FILE", help="write the judge's computations to this file")
    parser.add_argument("--replay", metavar="FILE", help="also reuse those in it; the seconds then mean nothing")


def obey(given):
    if path := given.replay or given.record:
        record(path, replay=bool(given.replay))
