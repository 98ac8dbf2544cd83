"""The end of a job, in whichever process it comes."""

import shutil
from pathlib import Path

from fest_engine.api.scratch import scratch_folder
from fest_engine.bank import Bank
from fest_engine.bank.jobs import Job
from fest_engine.models.options import OptionsInForce


def end_job(bank: Bank, job: Job) -> None:
    """Store the job with its status. Unless done, it leaves no chunks, and no edit or option that no model obeys."""
    with bank.db.writing():
        if "done" in job.checkpoint:
            job.status, job.error, job.result = "done", None, job.result or job.checkpoint["done"]
        if job.status != "done":
            _take_back(bank, job)
        bank.jobs.save(job)
        bank.history.record(
            "caller", "job", step=job.step, status=job.status, error=job.error, cost=job.cost.model_dump()
        )


def _take_back(bank: Bank, job: Job) -> None:
    current, book = bank.current(), job.checkpoint
    # Only one that had its turn: a queued job shares the folder with any running one that has the same output.
    if job.step == "predict" and job.starts:
        shutil.rmtree(scratch_folder(bank, Path(job.arguments["out"])), ignore_errors=True)
    if "edits" in book and not (current and current.edits == bank.edits.numbers()):
        bank.edits.put_back(book["edits"])
    for identifier, status in book.get("statuses", {}).items():
        if (feature := bank.features.get(identifier)).status == "active":
            bank.features.move(feature, status, "caller", "the edit that needed it was not made")
    if "options_before" in book and not (current and current.options == bank.options()):
        bank.use_options(OptionsInForce(**book["options_before"]))
