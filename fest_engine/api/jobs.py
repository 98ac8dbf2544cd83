"""Starting durable jobs, waiting for them and cancelling them."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from fest_engine.api.endings import end_job
from fest_engine.api.worker import SECONDS_BETWEEN_TRIES, can_run, endpoint_of, in_the_way, is_owned, step_name, work_on
from fest_engine.bank import Bank, bank_names, open_bank
from fest_engine.bank.jobs import Cost, Job, JobStatus, Progress
from fest_engine.errors import ConfigurationError, FestError, InputError
from fest_engine.judging.choice import JudgeChoice, configured_judge
from fest_engine.roots import current_roots
from fest_engine.settings import load_settings

Result = TypeVar("Result")
LONGEST_POLL_SECONDS = 0.25
TRIES_TO_TAKE_OVER = 4


@dataclass(frozen=True)
class Wait:
    """How long a call waits for its job. The job goes on afterwards, for as long as the process lives."""

    seconds: float = math.inf
    on_progress: Callable[[str, Progress], None] = lambda job_id, progress: None


FOREVER = Wait()


class JobReport(BaseModel, Generic[Result]):
    status: JobStatus
    job_id: str
    progress: str = ""
    seconds_left: int | None = None
    """An estimate."""
    error: str | None = None
    result: Result | None = None
    cost: Cost
    spending_estimate: str = ""
    next_step: str = ""

    def finished(self) -> Result:
        if self.result is None:
            raise FestError(self.error or f"The job {self.job_id} is {self.status}. {self.next_step}")
        return self.result


def job_id(bank: str, number: int) -> str:
    return f"{bank}:{number}"


def run_job(
    bank: Bank, step: Callable[..., BaseModel], wait: Wait, judge: JudgeChoice | None = None, **arguments: Any
) -> dict[str, Any]:
    """Start `step(run, **arguments)`, or join the same job if it is running. Gives the fields of a JobReport."""
    settings = load_settings()
    job = Job(
        step=step_name(step),
        arguments=arguments,
        judge=judge or configured_judge(settings),
        llm_model=settings.llm_model,
        endpoint=endpoint_of(settings),
        proposer=settings.proposer,
        max_tokens=settings.max_tokens,
        roots=current_roots(),
    )
    return outcome(bank, bank.jobs.start_or_join(job).number, wait)


def outcome(bank: Bank, number: int, wait: Wait) -> dict[str, Any]:
    """The fields of a job's JobReport. A failure is raised."""
    report = _wait(bank, number, wait)
    if report.status == "failed":
        raise FestError(report.error)
    return dict(report)


def get_job(job: str, wait: Wait = FOREVER) -> JobReport[dict[str, Any]]:
    name, number = _parts(job)
    with open_bank(name) as bank:
        return _wait(bank, number, wait)


def cancel_job(job: str) -> JobReport[dict[str, Any]]:
    """Stop a job. Its answers and its best model so far are kept."""
    name, number = _parts(job)
    with open_bank(name) as bank:
        owned = is_owned(bank)
        with bank.db.writing():
            bank.jobs.cancel(number)
            # One that has no owner, or has not started, ends here.
            if (found := bank.jobs.get(number)) and found.status == "running" and not (owned and found.starts):
                end_job(bank, found.model_copy(update={"status": "cancelled"}))
        return _wait(bank, number, Wait(10))


def resume_jobs() -> None:
    """Go on with whatever a process that has since ended left running."""
    for name in bank_names():
        with suppress(FestError), open_bank(name) as bank:
            if running := bank.jobs.running():
                work_on(bank, running[-1].number)


def _parts(job: str) -> tuple[str, int]:
    name, _, number = job.strip().rpartition(":")
    if not (name and number.isdecimal() and len(number) < 18):
        raise InputError(f"{job[:80]!r} is not a job id. They look like reviews:3; describe_bank lists running jobs.")
    return name, int(number)


def _progress(bank: Bank, job: Job) -> Progress:
    if bank.jobs.cancelling(job.number):
        return Progress(message="Cancelling, once the work in hand is saved", fraction=job.progress.fraction)
    if not job.starts and (earlier := bank.jobs.running_before(job.number)):
        ahead = f"{job_id(bank.name, earlier.number)} ({earlier.step})"
        return Progress(message=f"Queued behind the job {ahead}, which runs first unless it is cancelled")
    return job.progress


def _is_abandoned(bank: Bank, job: Job) -> bool:
    """A process that stands by for it takes the lock within a few tries."""
    for _ in range(TRIES_TO_TAKE_OVER):
        if is_owned(bank) or not bank.jobs.is_running(job.number):
            return False
        time.sleep(SECONDS_BETWEEN_TRIES)
    return True


def _wait(bank: Bank, number: int, wait: Wait) -> JobReport[dict[str, Any]]:
    identifier, started = job_id(bank.name, number), time.monotonic()
    worker = None
    while (job := bank.jobs.get(number)) and job.status == "running":
        queue = [*bank.jobs.running(number - 1), job]
        if (stranded := in_the_way(queue) if can_run(job) else job) and _is_abandoned(bank, stranded):
            error = (
                f"The job {job_id(bank.name, stranded.number)} ({stranded.step}) was started with the endpoint "
                f"{stranded.endpoint}, and no process with those settings is running. Start one, or cancel the job."
            )
            with bank.db.writing():
                # Left in the queue, a refused call would be made after all, and again by whoever repeats it.
                if stranded is not job and bank.jobs.get(number) == job:
                    end_job(bank, job.model_copy(update={"status": "failed", "error": error}))
            raise ConfigurationError(error)
        worker = worker or work_on(bank, number)
        if worker.failure:
            raise worker.failure
        if (waited := time.monotonic() - started) >= wait.seconds:
            break
        wait.on_progress(identifier, _progress(bank, job))
        # A job's body may hold megabytes of rows, so between reports of progress only its status is read.
        next_report = min(waited + LONGEST_POLL_SECONDS, wait.seconds)
        while waited < next_report and bank.jobs.is_running(number):
            time.sleep(min(0.01 + waited / 10, LONGEST_POLL_SECONDS))
            waited = time.monotonic() - started
    if not job:
        raise InputError(f"There is no job {identifier}. describe_bank lists the bank's running jobs.")
    report = JobReport[dict[str, Any]](
        status=job.status, job_id=identifier, result=job.result, error=job.error, cost=job.cost
    )
    if job.status == "running":
        done = job.progress.fraction
        report.progress = _progress(bank, job).message
        report.seconds_left = round(job.cost.seconds * (1 - done) / done) if done > 0 else None
        report.next_step = f"Call get_job({identifier!r}) until it is done; each call waits for it."
    elif job.status == "cancelled":
        report.next_step = "Its answers and any model it fitted are kept. Repeat the call to go on from there."
    return report
