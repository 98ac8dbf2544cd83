"""The one owner of a bank's jobs: a thread that holds the bank's OS lock and runs them in order."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from fest_engine.bank import Bank, bank_path, open_bank
from fest_engine.bank.jobs import Job
from fest_engine.errors import FestError
from fest_engine.judging.asking import StoppedError
from fest_engine.loop.run import Run
from fest_engine.settings import load_settings

Step = TypeVar("Step", bound=Callable[..., BaseModel])

logger = logging.getLogger(__name__)
_steps: dict[str, Callable[..., BaseModel]] = {}
_workers: dict[str, threading.Thread] = {}
_starting = threading.Lock()
_failures: dict[str, FestError] = {}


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


def work_on(bank: str) -> None:
    key = str(bank_path(bank))
    with _starting:
        if failure := _failures.pop(key, None):
            raise failure
        if key not in _workers or not _workers[key].is_alive():
            _workers[key] = threading.Thread(target=_drain, args=(bank, key), name=f"fest-{bank}", daemon=True)
            _workers[key].start()


def _drain(name: str, key: str) -> None:
    try:
        with owner_lock(name), open_bank(name) as bank:
            has_endpoint = bool(load_settings().llm_model)
            while job := next((job for job in bank.jobs.running() if has_endpoint or not job.llm_model), None):
                _run(bank, job)
    except Timeout:
        return
    except FestError as error:
        # The bank itself cannot be written, so the failure goes straight to whoever is waiting.
        _failures[key] = error


def _run(bank: Bank, job: Job) -> None:
    run = Run(bank, job)
    try:
        if bank.jobs.cancelling(job.number):
            run.cancelled = True
            raise StoppedError
        run.report("Starting")
        job.result, job.status = _steps[job.step](run, **job.arguments).model_dump(mode="json"), "done"
    except StoppedError:
        job.status = "cancelled" if run.cancelled else "failed"
        job.error = None if run.cancelled else "The time ran out. Repeat the call to go on; every answer is kept."
    except FestError as error:
        job.status, job.error = "failed", str(error)
    except Exception as error:
        logger.info("The job %s failed", job.step, exc_info=True)
        job.status, job.error = "failed", f"{type(error).__name__}: {error}. Everything saved so far is kept."
    with bank.db.writing():
        run.save()
        bank.history.record(
            "caller", "job", step=job.step, status=job.status, error=job.error, cost=job.cost.model_dump()
        )
