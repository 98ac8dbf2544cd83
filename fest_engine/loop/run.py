"""One job at work on a bank: its judge, its clock, its spending and its rows."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from fest_engine.bank import Bank
from fest_engine.bank.jobs import Cost, Job, Progress
from fest_engine.data.missing_images import MissingImages
from fest_engine.errors import ConfigurationError
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.judging.base import Judge, Question
from fest_engine.judging.choice import check_same_judge, make_judge
from fest_engine.loop.presets import PRESETS
from fest_engine.loop.rows import WorkingRows
from fest_engine.models.version import Version
from fest_engine.settings import load_settings

if TYPE_CHECKING:
    import pandas as pd

    from fest_engine.endpoint import Endpoint

DEFAULT_MINUTES = 5.0
# The rest of the time goes to loading, proposing and fitting.
JUDGING_SHARE = 0.66
WARM_UP_SECONDS = 20
SECONDS_BETWEEN_SAVES = 0.3


class Run:
    def __init__(self, bank: Bank, job: Job) -> None:
        self.bank, self.job = bank, job
        self.settings = load_settings().model_copy(update={"llm_model": job.llm_model})
        self.settings.proposer = job.proposer or self.settings.proposer
        self.settings.max_tokens = min(job.max_tokens or self.settings.max_tokens, self.settings.max_tokens)
        self.preset = PRESETS[job.arguments.get("preset", "default")]
        self.seed: int = job.arguments.get("seed") or 0
        self.budget: float = 60 * (job.arguments.get("max_minutes") or np.inf)
        self.cancelled = False
        self.stretch = (0.0, 1.0)
        """The part of the whole job that progress is now reported within."""
        self.asker = Asker(lambda: self.judge, bank.answers, stop=self.should_stop, on_answers=self._count)
        self._before, self._started = job.cost.model_copy(), time.monotonic()
        self._saved = self._polled = 0.0
        self._doing = ""
        self._endpoint: Endpoint | None = None

    def endpoint(self) -> Endpoint:
        if not self.job.llm_model:
            raise ConfigurationError(
                "This needs an LLM endpoint, and FEST_LLM_MODEL is not set. Set it, with OPENAI_API_KEY and "
                "OPENAI_BASE_URL; or unset FEST_JUDGE and FEST_PROPOSER and fit again with the embedded models."
            )
        if not self._endpoint:
            from fest_engine.endpoint import Endpoint

            cap = self.job.arguments.get("max_tokens") or self.settings.max_tokens
            self._endpoint = Endpoint(self.settings, cap - self._before.tokens)
        return self._endpoint

    @cached_property
    def rows(self) -> WorkingRows:
        rows = WorkingRows(self.bank, self.asker)
        if self.bank.schema.named("image"):
            MissingImages(self.bank.schema, rows.train.frame, rows.validation.frame).refuse_a_banks_loss()
        return rows

    @cached_property
    def judge(self) -> Judge:
        choice = self.job.judge
        if not choice.model:
            choice.model, choice.shared_layers = self.bank.get("embedded_judge"), self.bank.get("shared_layers", 0)
        judge = make_judge(choice, self.bank.schema.language, self.endpoint)
        check_same_judge(choice, judge, self.settings)
        return judge

    def has_judge_of(self, version: Version) -> bool:
        """Otherwise its cuts were learned on other answers, and this run's would misrepresent it."""
        return not version.final.judge or version.final.judge.identity == self.judge.identity

    def version_in_use(self) -> Version:
        """The one in use when this job's turn came, which may have been fitted while it waited. Its judge answers."""
        # A stored job may name its version, and have labelled some rows with it.
        number = self.job.checkpoint.get("version") or self.job.arguments.get("version")
        version = self.bank.version(number) if number else self.bank.fitted()
        self.job.checkpoint["version"] = version.number
        self.job.judge = version.final.judge or self.job.judge
        return version

    def outside_sheet(self, frame: pd.DataFrame) -> Sheet:
        return Sheet(self.bank.schema, frame, self.asker, of_bank=False)

    @property
    def elapsed(self) -> float:
        return self._before.seconds + time.monotonic() - self._started

    def should_stop(self, seconds_needed: float = 0) -> bool:
        if not self.cancelled and time.monotonic() - self._polled > SECONDS_BETWEEN_SAVES:
            self._polled, self.cancelled = time.monotonic(), self.bank.jobs.cancelling(self.job.number)
        return self.cancelled or self.elapsed + seconds_needed > self.budget

    def allowance(self) -> float:
        """The nominal seconds of judging still to spend.

        It follows the plan, which makes a run reproducible, unless the clock shows that the plan will not fit.
        """
        by_the_clock = (0.93 * self.budget - self.elapsed) / self.job.checkpoint.get("slowness", 1)
        return max(0, min(self.planned_allowance(), by_the_clock))

    def planned_allowance(self) -> float:
        return max(0, JUDGING_SHARE * self.budget - self.planned)

    @property
    def planned(self) -> float:
        """The nominal seconds of judging spent so far."""
        return self.job.checkpoint.get("planned", 0)

    def charge(self, nominal: float, taken: float) -> None:
        """Book some judging against the plan, and learn how far this judge is from its nominal speed."""
        book = self.job.checkpoint
        book["planned"], book["taken"] = self.planned + nominal, book.get("taken", 0) + taken
        slowness = book["taken"] / max(book["planned"], 1e-9)
        # The first answers always come a little slowly, and that alone must not change the plan.
        book["slowness"] = max(1, slowness) if slowness > 2 or book["taken"] > WARM_UP_SECONDS else 1

    def report(self, doing: str) -> None:
        self._doing = doing
        self.save(Progress(message=doing, fraction=min(0.99, self.elapsed / self.budget)))

    def save(self, progress: Progress | None = None) -> None:
        self._saved = time.monotonic()
        if progress:
            progress.fraction = float(np.interp(progress.fraction, (0, 1), self.stretch))
            self.job.progress = progress
        self.job.cost = self.spent()
        self.bank.jobs.save(self.job)

    def spent(self) -> Cost:
        cost = self.job.cost.model_copy(update={"seconds": round(self.elapsed, 2)})
        if self._endpoint:
            usage = self._endpoint.usage
            cost.requests, cost.tokens = self._before.requests + usage.requests, self._before.tokens + usage.tokens
            cost.dollars = None if usage.dollars is None else (self._before.dollars or 0) + usage.dollars
        return cost

    def finish(self, result: BaseModel) -> None:
        """In the transaction that makes the job's change, so that a restart can neither repeat it nor deny it."""
        self.job.checkpoint["done"] = result.model_dump(mode="json")
        self.save()

    def _count(self, answered: Sequence[Question], waiting: int) -> None:
        self.job.cost.judgements += len(answered)
        if self._endpoint or time.monotonic() - self._saved > SECONDS_BETWEEN_SAVES:
            done = self.job.cost.judgements
            fraction = self.elapsed / self.budget if np.isfinite(self.budget) else done / (done + waiting)
            self.save(Progress(message=f"{self._doing}: {waiting:,} answers to go", fraction=min(0.99, fraction)))
