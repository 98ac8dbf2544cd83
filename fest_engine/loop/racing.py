"""The score step: candidates race on a few rows, and only the promising ones are judged on more."""

import math
import time
from functools import cache, cached_property

import numpy as np

from fest_engine.features.feature import Feature, FeatureStatus
from fest_engine.features.sheet import Sheet
from fest_engine.features.statements import wordings
from fest_engine.judging.asking import Asker
from fest_engine.loop.renewing import relearn
from fest_engine.loop.run import Run
from fest_engine.loop.standings import Standing, standing
from fest_engine.models.cuts import standardised
from fest_engine.models.predictor import Predictor
from fest_engine.models.problem import Problem
from fest_engine.models.ranking import Ranked, rank
from fest_engine.proposing.tables.columns import COLUMN_REASON

# The miner's best few statements say nearly all that its others do, so more answers than this gain little.
USUAL_ANSWERS = 2500
MOST_STATEMENTS = 60
MEASURED_FINALISTS = 36
JUDGED_FINALISTS = 12
FINALISTS_SHARE = 0.6
STAGE_ROWS = (12, 16, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256, 384, 512)
TASTE_ROWS, FAIR_START_ROWS, FEWEST_ROWS = 4, 40, 24
# The first statements of a model are strong enough to show on a few rows, so a short budget is best spread wide.
WIDE_START, WIDE_START_ROWS_PER_CLASS = 24, 6
# In nats. A statement has to promise more, since judging it on every row is dear.
LEAST_GAIN = 1.0
LEAST_JUDGED_GAIN = 2.4
NEVER_TRUE_NATS = 6.0
FAINTLY_TRUE = 0.2
DROPPED_PARTNERS = 60
SAME_ANSWERS = 0.985


class Race:
    def __init__(self, run: Run) -> None:
        self._run, self._rows, self._features = run, run.rows, run.bank.features
        version = run.bank.current()
        self._model: Predictor | None = version.held_out if version else None
        self.standings: list[Standing] = []
        self._seconds = cache(lambda count: run.judge.seconds(self._rows.items(self._rows.train, count)))

    @cached_property
    def is_first(self) -> bool:
        """Whether no statement has been through a race yet."""
        return not any(feature.kind == "judged" for feature in self._features.having("active", "dropped"))

    @property
    def _fewest_rows(self) -> int:
        wide = WIDE_START_ROWS_PER_CLASS * max(2, len(self._rows.schema.classes))
        return min(wide, FEWEST_ROWS) if self.is_first else FEWEST_ROWS

    def full_price(self) -> float:
        """The nominal seconds that one judged feature takes to get into a model."""
        validation = self._rows.items(self._rows.validation, len(self._rows.validation))
        return self._seconds(self._rows.judged_count) + 0.8 * self._run.judge.seconds(validation)

    def usual_price(self) -> float:
        """The nominal seconds that a search of the usual depth takes."""
        items = self._rows.items(self._rows.train, FAIR_START_ROWS)
        # Priced one by one, so that texts whose sentences repeat, and so cost little, are searched further.
        one_answer = float(np.mean([self._run.judge.seconds([item]) for item in items]))
        finalists = max(2, len(self._rows.schema.classes))
        return max(USUAL_ANSWERS * one_answer, finalists * self.full_price() / FINALISTS_SHARE)

    def places(self, allowance: float) -> int:
        """How many statements a race with this allowance can give a fair start."""
        if allowance < 1.2 * self.full_price():
            return 0
        places = 0.17 * allowance / self._seconds(FAIR_START_ROWS)
        if self.is_first:
            places = max(places, min(WIDE_START, 0.25 * allowance / self._seconds(self._fewest_rows)))
        return int(np.clip(places, 6, MOST_STATEMENTS))

    def score(self, allowance: float, *, judged: bool = True) -> list[Standing]:
        relearn(self._run)
        candidates = self._features.having("candidate")
        if measured := [feature for feature in candidates if feature.kind != "judged"]:
            count = self._rows.count_for(self._model.features.values() if self._model else ())
            self._admit(self._heat(measured, count, MEASURED_FINALISTS, LEAST_GAIN), count)
        if judged and (statements := [feature for feature in candidates if feature.kind == "judged"]):
            self._race(statements, allowance)
        return self.standings

    def review(self) -> list[Standing]:
        """The standings of the features that are already active."""
        active = self._features.having("active")
        problem = self._rows.problem(active, np.arange(self._rows.count_for(active)))
        return [standing(problem, place, "kept") for place in range(len(active))]

    def _race(self, alive: list[Feature], allowance: float) -> None:
        last, fewest = self._rows.judged_count, self._fewest_rows
        # A first taste shows how fast this judge really is, before the plan is fixed.
        self._rows.train.matrix(alive[:1], np.arange(1))
        left = self._run.allowance()
        reached = self._judge(alive, 0, min(last, TASTE_ROWS), timed=(local := self._run.job.judge.kind == "embedded"))
        if not local:
            # An endpoint's first requests go one at a time, so only a whole wave of them shows its speed.
            reached = self._judge(alive, reached, min(last, reached + self._run.settings.concurrency, FEWEST_ROWS))
        allowance *= min(1, self._run.allowance() / max(left, 1e-9))
        price = self.full_price()
        finalists = round(np.clip(FINALISTS_SHARE * allowance / price, 1, JUDGED_FINALISTS))
        if len(alive) <= JUDGED_FINALISTS and len(alive) * price <= allowance:
            finalists = len(alive)
        stages = math.ceil(math.log2(len(alive) / finalists)) if len(alive) > finalists else 0
        each = max(0, allowance - finalists * price) / max(1, stages)
        for stage in range(stages, 0, -1):
            further = [count for count in STAGE_ROWS if max(reached + 1, fewest) <= count < last] or [last]
            within = [n for n in further if len(alive) * (self._seconds(n) - self._seconds(reached)) <= each]
            reached = self._judge(alive, reached, max(within, default=further[0]))
            keep = max(finalists, math.ceil(len(alive) / 2))
            promise = LEAST_GAIN if 2 * reached >= last else LEAST_JUDGED_GAIN
            alive = self._heat(alive, reached, *((finalists, promise) if stage == 1 else (keep, -np.inf)))
            if not alive:
                return
        self._judge(alive, reached, last)
        self._run.charge(len(alive) * (price - self._seconds(last)), 0)
        self._admit(alive, last)

    def _judge(self, features: list[Feature], reached: int, count: int, *, timed: bool = True) -> int:
        self._run.report(f"Scoring {len(features)} statements on {count} rows")
        started = time.monotonic()
        self._rows.train.matrix(features, np.arange(count))
        questions = sum(len(wordings(feature.definition)) for feature in features)
        nominal = questions * (self._seconds(count) - self._seconds(reached))
        self._run.charge(nominal, time.monotonic() - started if timed else nominal)
        return count

    def _heat(self, contenders: list[Feature], count: int, keep: int, least_gain: float) -> list[Feature]:
        """The contenders that go on. The others are dropped."""
        partners = self._partners(contenders, count)
        problem = self._rows.problem(contenders + partners, np.arange(count), weighted=False)
        never_true = self._never_true(contenders, count)
        problem.costs[: len(contenders)] += NEVER_TRUE_NATS * never_true
        ranked = rank(problem, len(contenders), self._rows.scores(self._model, count), keep)
        ahead = [entry for entry in ranked if entry.gain >= least_gain]
        kept = {place for entry in ahead for place in (entry.position, entry.partner) if place is not None}
        kept |= {place for place, feature in enumerate(contenders) if feature.pinned or self._confirmed(feature)}
        with self._run.bank.db.writing():
            for place, feature in enumerate(contenders):
                if place not in kept:
                    reason = _why_behind(problem, place, count, never_true=never_true[place])
                    self._settle(problem, place, f"dropped: {reason}")
                    self._move(feature, "dropped", reason)
            for feature in (problem.features[place] for place in kept):
                if feature.status == "dropped":
                    self._features.move(feature, "candidate", "fest", "it works together with a new feature")
        going_on = [self._features.get(problem.features[place].id) for place in _best_first(ahead, kept)]
        return [feature for feature in going_on if feature.status == "candidate"]

    def _confirmed(self, feature: Feature) -> bool:
        """The formula search has its own trials, which include models that this race does not."""
        if feature.kind != "formula":
            return False
        events = self._run.bank.history.events(action="proposed", feature=feature.id)
        return any(event.actor == "miner" and event.detail["reason"] != COLUMN_REASON for event in events)

    def _never_true(self, contenders: list[Feature], count: int) -> np.ndarray:
        """Which statements the judge denies of every row.

        How firmly it denies one can still go with the label, but a rule built on that does not mean what it says.
        """
        if contenders[0].kind != "judged":
            return np.zeros(len(contenders), bool)
        sides = range(2 if self._rows.schema.pair else 1)
        answers = np.vstack([self._rows.train.matrix(contenders, np.arange(count), side) for side in sides])
        return np.count_nonzero(answers > FAINTLY_TRUE, axis=0) == 0

    def _partners(self, contenders: list[Feature], count: int) -> list[Feature]:
        """Features that a contender might only work together with, and whose values here cost nothing."""
        active = self._features.having("active")
        dropped = [feature for feature in self._features.having("dropped") if not feature.fitted_choices]
        if contenders[0].kind != "judged":
            return [feature for feature in active + dropped[-DROPPED_PARTNERS:] if feature.kind != "judged"]
        dropped = [feature for feature in dropped if feature.kind == "judged"][-DROPPED_PARTNERS:]
        stored = Asker(None, self._run.bank.answers, self._run.judge.identity)
        values = Sheet(self._rows.schema, self._rows.train.frame[:count], stored, of_bank=True).matrix(dropped)
        return active + [
            feature for feature, column in zip(dropped, values.T, strict=True) if np.isfinite(column).all()
        ]

    def _admit(self, finalists: list[Feature], count: int) -> None:
        """Make finalists active, except those whose answers agree with a feature that already is."""
        if not finalists:
            return
        judged = any(feature.kind == "judged" for feature in finalists)
        active = [feature for feature in self._features.having("active") if judged or feature.kind != "judged"]
        problem = self._rows.problem(active + finalists, np.arange(count))
        columns = np.column_stack([standardised(problem, place) for place in range(len(problem.features))])
        agreement, kept = (columns.T * problem.weights) @ columns / count, list(range(len(active)))
        with self._run.bank.db.writing():
            for place, feature in enumerate(finalists, len(active)):
                twins = [other for other in kept if agreement[place, other] >= SAME_ANSWERS]
                # A formula close to its parent may differ exactly where it matters.
                if twins and feature.kind != "formula" and not feature.pinned:
                    twin = problem.features[twins[0]].id
                    self._move(feature, "merged", f"its answers agree with {twin}", into=twin)
                    self._settle(problem, place, f"merged: its answers agree with {twin}")
                else:
                    kept.append(place)
                    strength = self._settle(problem, place, "kept").strength
                    self._move(feature, "active", f"strength {strength} on {count} rows")

    def _move(self, feature: Feature, status: FeatureStatus, reason: str, **detail: str) -> None:
        detail |= {"judge": self._run.judge.identity} if feature.kind == "judged" else {}
        self._features.move(feature, status, "fest", reason, **detail)

    def _settle(self, problem: Problem, place: int, outcome: str) -> Standing:
        self.standings.append(standing(problem, place, outcome))
        return self.standings[-1]


def _why_behind(problem: Problem, place: int, count: int, *, never_true: bool) -> str:
    if not np.ptp(problem.filled[:, place]):
        return f"it has the same value on all {count} rows tried"
    if never_true:
        return f"the judge found it true of none of the {count} rows tried"
    return f"on {count} rows it added less to the model than other features"


def _best_first(ahead: list[Ranked], kept: set[int]) -> list[int]:
    return list(dict.fromkeys([entry.position for entry in ahead] + sorted(kept)))
