"""Long work, saved as it goes."""

import math
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from fest_engine.bank.connection import Connection
from fest_engine.judging.choice import JudgeChoice
from fest_engine.settings import ProposerSetting

JobStatus = Literal["running", "done", "failed", "cancelled"]
READING_STEPS = ("evaluate", "predict", "matrix")


class Cost(BaseModel):
    judgements: int = 0
    """Answers that a judge was asked for. Stored ones are free and not counted."""
    requests: int = 0
    tokens: int = 0
    dollars: float | None = None
    seconds: float = 0


class Progress(BaseModel):
    message: str = "Queued"
    fraction: float = 0


class Job(BaseModel):
    number: int = 0
    status: JobStatus = "running"
    step: str
    arguments: dict[str, Any]
    judge: JudgeChoice
    llm_model: str | None = None
    """With `judge`, fixed when the job is made, so that a process with other settings never sends its data away."""
    endpoint: str | None = None
    proposer: ProposerSetting | None = None
    max_tokens: int | None = None
    roots: list[Path] | None = None
    """The folders that its caller was confined to. They hold in whichever process runs it."""
    starts: int = 0
    """How many times it has been started from the point `started_at`."""
    started_at: str = ""
    progress: Progress = Progress()
    cost: Cost = Cost()
    checkpoint: dict[str, Any] = {}
    result: dict[str, Any] | None = None
    error: str | None = None

    @property
    def request(self) -> tuple[object, ...]:
        """Equal for a call and its repeat."""
        # The others take the judge of the model that is in use when their turn comes.
        judge = self.judge.kind if self.changes_the_bank and self.step != "edit" else None
        return self.step, self.arguments, judge, self.llm_model, self.endpoint

    @property
    def changes_the_bank(self) -> bool:
        return self.step not in READING_STEPS


class JobStore:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def start_or_join(self, job: Job) -> Job:
        with self._db.writing():
            for other in reversed(self.running()):
                if self.cancelling(other.number):
                    continue
                if other.request == job.request:
                    return other
                # Whatever runs before this one sees the bank as it was, which is not what a later call asks about.
                if other.changes_the_bank:
                    break
            job.number = self._db.execute("SELECT coalesce(max(number), 0) + 1 FROM jobs").fetchone()[0]
            self._db.execute("INSERT INTO jobs VALUES (?, ?, 0, ?)", [job.number, job.status, job.model_dump_json()])
        return job

    def get(self, number: int) -> Job | None:
        row = self._db.execute("SELECT body FROM jobs WHERE number = ?", [number]).fetchone()
        return Job.model_validate_json(row[0]) if row else None

    def is_running(self, number: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM jobs WHERE number = ? AND status = 'running'", [number]).fetchone())

    def running(self, up_to: float = math.inf) -> list[Job]:
        query = "SELECT body FROM jobs WHERE status = 'running' AND number <= ? ORDER BY number"
        rows = self._db.execute(query, [up_to]).fetchall()
        return [Job.model_validate_json(body) for (body,) in rows]

    def running_before(self, number: int) -> Job | None:
        query = "SELECT min(number) FROM jobs WHERE status = 'running' AND number < ?"
        return self.get(self._db.execute(query, [number]).fetchone()[0] or 0)

    def of_step(self, step: str) -> list[Job]:
        rows = self._db.execute("SELECT body FROM jobs WHERE json_extract(body, '$.step') = ?", [step]).fetchall()
        return [Job.model_validate_json(body) for (body,) in rows]

    def save(self, job: Job) -> None:
        self._db.execute(
            "UPDATE jobs SET status = ?, body = ? WHERE number = ?", [job.status, job.model_dump_json(), job.number]
        )

    def cancel(self, number: int) -> None:
        """Ask the job's owner to stop it."""
        self._db.execute("UPDATE jobs SET cancel = 1 WHERE number = ?", [number])

    def cancelling(self, number: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM jobs WHERE number = ? AND cancel", [number]).fetchone())
