"""The one owner of a bank's jobs: a thread that holds the bank's OS lock and runs them in order."""

import contextvars
import json
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from fest_engine import embeddings
from fest_engine.api.endings import end_job
from fest_engine.bank import Bank, bank_path, open_bank
from fest_engine.bank.home import explaining_faults
from fest_engine.bank.jobs import Job
from fest_engine.errors import ConfigurationError, FestError
from fest_engine.judging.asking import StoppedError
from fest_engine.loop.run import Run
from fest_engine.roots import confined
from fest_engine.settings import Settings, load_settings

Step = TypeVar("Step", bound=Callable[..., BaseModel])

SECONDS_BETWEEN_TRIES = 0.2
MOST_STARTS_AT_ONE_POINT = 5

logger = logging.getLogger(__name__)
_steps: dict[str, Callable[..., BaseModel]] = {}
_workers: dict[Path, "Worker"] = {}
_roster = threading.Lock()


def step_name(step: Callable[..., BaseModel]) -> str:
    return step.__name__.lstrip("_")


def job_step(step: Step) -> Step:
    """Let `step(run, **arguments)` be a job. Banks store it by name, so that any process can resume it."""
    _steps[step_name(step)] = step
    return step


def owner_lock(bank: str) -> FileLock:
    return FileLock(bank_path(bank).with_suffix(".jobs.lock"), blocking=False)


def is_owned(bank: Bank) -> bool:
    try:
        with owner_lock(bank.name):
            return False
    except Timeout:
        return True


def endpoint_of(settings: Settings) -> str | None:
    if not settings.llm_model:
        return None
    from fest_engine.endpoint.address import Address

    return Address(settings).origin


def can_run(job: Job) -> bool:
    """A job's data goes only to the endpoint that it was started with."""
    return job.endpoint is None or job.endpoint == endpoint_of(load_settings())


def in_the_way(queue: list[Job]) -> Job | None:
    """An earlier change that this process cannot run. It may be half made, so the next change must not overtake it."""
    for place, job in enumerate(queue):
        if can_run(job):
            return next((other for other in queue[:place] if other.changes_the_bank and job.changes_the_bank), None)
    return None


class Worker:
    """Runs a bank's jobs up to number `last`, or stands by for as long as another process does.

    Later jobs are left to whoever asked for them: a command is about to exit, and would cut them off.
    """

    def __init__(self, path: Path, last: int) -> None:
        self.path, self.last = path, last
        self.failure: FestError | None = None
        """Set when the bank itself cannot be written, so that not even a failure can be stored."""
        self.asked_again = False

    def work(self) -> None:
        try:
            while True:
                if self._drain():
                    with _roster:
                        if not self.asked_again:
                            del _workers[self.path]
                            return
                        self.asked_again = False
                else:
                    time.sleep(SECONDS_BETWEEN_TRIES)
        except Exception as error:
            self.failure = error if isinstance(error, FestError) else ConfigurationError(_unexpected(error))
            with _roster:
                del _workers[self.path]

    def _drain(self) -> bool:
        """Whether nothing is left to do."""
        with open_bank(self.path.stem) as bank:
            if self._next(bank):
                with suppress(Timeout), owner_lock(bank.name):
                    while job := self._next(bank):
                        _run(bank, job)
            return not any(map(can_run, bank.jobs.running(self.last)))

    def _next(self, bank: Bank) -> Job | None:
        queue = bank.jobs.running(self.last)
        return None if in_the_way(queue) else next(filter(can_run, queue), None)


def work_on(bank: Bank, number: int) -> Worker:
    """See to it that a job and those before it get done, for as long as this process lives."""
    with _roster:
        if worker := _workers.get(bank.path):
            worker.last, worker.asked_again = max(worker.last, number), True
        else:
            worker = _workers[bank.path] = Worker(bank.path, number)
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=(worker.work,), name=f"fest-{bank.name}", daemon=True).start()
        return worker


def _run(bank: Bank, job: Job) -> None:
    run = Run(bank, job)
    try:
        with explaining_faults(bank.path), confined(job.roots), _showing_downloads(run):
            if "done" not in job.checkpoint:
                _start(run)
                job.result, job.status = _steps[job.step](run, **job.arguments).model_dump(mode="json"), "done"
                bank.measurements.save()
    except StoppedError:
        job.status = "cancelled" if run.cancelled else "failed"
        job.error = None if run.cancelled else "The time ran out. Repeat the call to go on; every answer is kept."
    except FestError as error:
        job.status, job.error = "failed", str(error)
    except Exception as error:
        job.status, job.error = "failed", _unexpected(error)
    with bank.db.writing():
        if job.status != "done" and (stored := bank.jobs.get(job.number)) and "done" not in stored.checkpoint:
            # The transaction that was to store it has failed.
            job.checkpoint.pop("done", None)
        run.save()
        end_job(bank, job)


def _start(run: Run) -> None:
    job = run.job
    # A job that takes its process down would otherwise take down every server that resumes it.
    point = json.dumps([job.cost.judgements, job.checkpoint])
    job.starts, job.started_at = 1 + job.starts * (point == job.started_at), point
    if job.starts > MOST_STARTS_AT_ONE_POINT:
        raise FestError(
            f"The process ended {MOST_STARTS_AT_ONE_POINT} times at the same point of this job, perhaps for lack of "
            "memory. Repeat the call to try again; everything saved so far is kept."
        )
    with run.bank.db.writing():
        if run.bank.jobs.cancelling(job.number):
            run.cancelled = True
            raise StoppedError
        run.report("Starting")


def _unexpected(error: Exception) -> str:
    logger.info("A job failed", exc_info=error)
    return f"{type(error).__name__}: {str(error)[:1000]}. Everything saved so far is kept."


@contextmanager
def _showing_downloads(run: Run) -> Iterator[None]:
    """A model's first download takes minutes, and an MCP client does not show the log that announces it."""
    thread = threading.get_ident()

    def show(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            run.report(record.getMessage())
        return True

    embeddings.logger.addFilter(show)
    try:
        yield
    finally:
        embeddings.logger.removeFilter(show)
