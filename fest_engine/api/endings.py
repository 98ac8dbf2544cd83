"""The end of a job, in whichever process it comes."""

from fest_engine.bank import Bank
from fest_engine.bank.jobs import Job
from fest_engine.models.options import OptionsInForce


def end_job(bank: Bank, job: Job) -> None:
    """Store the job with its status. One that is not done leaves no edit or option that no model obeys."""
    with bank.db.writing():
        if job.status != "done":
            _take_back(bank, job)
        bank.jobs.save(job)
        bank.history.record(
            "caller", "job", step=job.step, status=job.status, error=job.error, cost=job.cost.model_dump()
        )


def _take_back(bank: Bank, job: Job) -> None:
    current, book = bank.current(), job.checkpoint
    settled = current.edits == bank.edits.numbers() if current else "done" in book
    if "edits" in book and not settled:
        bank.edits.put_back(book["edits"])
    if "options_before" in book and not (current and current.options == bank.options()):
        bank.use_options(OptionsInForce(**book["options_before"]))
