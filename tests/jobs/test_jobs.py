import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

import fest_engine as fest
from fest_engine import embeddings
from fest_engine.api.jobs import run_job
from fest_engine.api.scratch import scratch_folder
from fest_engine.api.worker import MOST_STARTS_AT_ONE_POINT, job_step, owner_lock
from fest_engine.bank import open_bank
from fest_engine.bank.jobs import Job
from fest_engine.judging.asking import StoppedError
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.run import Run
from support.serving import boxes

NO_WAIT = fest.Wait(0)
started, release = [], threading.Event()


class Held(BaseModel):
    name: str


@job_step
def _hold(run, name):
    """Runs until the test releases it."""
    started.append(name)
    if name == "download":
        embeddings.logger.warning("Downloading the model %s", "tiny")
    while not release.wait(0.01):
        if run.should_stop():
            raise StoppedError
    if name == "bug":
        raise KeyError("oops")
    if name == "full disk":
        with run.bank.db.writing():
            run.finish(Held(name=name))
            raise OSError("No space")
    return Held(name=name)


@pytest.fixture(autouse=True)
def bank():
    started.clear()
    release.clear()
    fest.create_bank("boxes", boxes(30), fest.data_options(label="size"))
    yield
    release.set()
    for thread in threading.enumerate():
        if thread.name == "fest-boxes":
            thread.join()


def start(name):
    with open_bank("boxes") as bank:
        return run_job(bank, _hold, NO_WAIT, name=name)["job_id"]


def left_behind(name, **fields):
    """A job as a process that has ended leaves it."""
    with open_bank("boxes") as bank:
        job = bank.jobs.start_or_join(Job(step="hold", arguments={"name": name}, judge=JudgeChoice(), **fields))
    return f"boxes:{job.number}"


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_repeated_calls_join_one_job():
    with ThreadPoolExecutor(6) as pool:
        (job,) = set(pool.map(start, ["same"] * 6))
    waiting = fest.get_job(job, NO_WAIT)
    assert waiting.status == "running" and job in waiting.next_step
    release.set()
    assert fest.get_job(job).result == {"name": "same"}
    assert started == ["same"]


def test_a_repeated_call_does_not_join_a_job_that_runs_before_a_change():
    first, between, again = map(start, "aba")
    assert len({first, between, again}) == 3 and start("a") == again


def test_a_repeated_call_joins_a_job_that_only_has_readers_behind_it():
    fest.evolve("boxes")
    first = start("a")
    fest.evaluate("boxes", wait=NO_WAIT)
    assert start("a") == first


def test_a_queued_matrix_leaves_a_file_that_was_saved_meanwhile(tmp_path):
    fest.evolve("boxes")
    start("a")
    job = fest.export("boxes", "matrix", out := tmp_path / "matrix.csv", wait=NO_WAIT).job_id
    out.write_text("mine")
    release.set()
    assert "already exists" in fest.get_job(job).error and out.read_text() == "mine"


def test_jobs_run_one_at_a_time_in_order_without_anyone_waiting():
    for name in "abc":
        start(name)
    until(lambda: started)
    assert started == ["a"]
    release.set()
    until(lambda: not fest.describe_bank("boxes").running_jobs)
    assert started == ["a", "b", "c"]


def test_cancelling_stops_a_running_job_and_ends_a_queued_one_at_once():
    running, queued = start("running"), start("queued")
    until(lambda: started)
    assert fest.cancel_job(queued).status == "cancelled"
    assert fest.get_job(running, NO_WAIT).status == "running"
    fest.cancel_job(running)
    assert fest.get_job(running).status == "cancelled"
    assert started == ["running"]
    release.set()
    again = start("running")
    assert again != running and fest.get_job(again).status == "done"
    assert fest.cancel_job(again).status == "done"


def test_a_job_waits_for_the_owner_and_takes_over_when_it_is_gone():
    release.set()
    with owner_lock("boxes"):
        job = start("a")
        assert fest.get_job(job, fest.Wait(0.3)).status == "running"
        assert not started
    until(lambda: started)


def test_a_process_leaves_later_jobs_to_whoever_asked_for_them_until_it_resumes_all():
    mine, theirs = start("mine"), left_behind("theirs")
    release.set()
    fest.get_job(mine)
    until(lambda: "fest-boxes" not in [thread.name for thread in threading.enumerate()])
    assert fest.describe_bank("boxes").running_jobs == [theirs]
    fest.resume_jobs()
    until(lambda: started == ["mine", "theirs"])


@pytest.mark.parametrize("here", [{}, {"FEST_LLM_MODEL": "m", "OPENAI_BASE_URL": "https://other.example/v1"}])
def test_a_job_is_not_resumed_with_another_endpoint_or_none(monkeypatch, here):
    for name, value in here.items():
        monkeypatch.setenv(name, value)
    job = left_behind("private", llm_model="m", endpoint="https://private.example")
    release.set()
    queued = left_behind("queued")
    for call in (lambda: fest.get_job(job), lambda: fest.get_job(queued), lambda: start("refused")):
        with pytest.raises(fest.ConfigurationError, match=r"boxes:1 .*private\.example"):
            call()
    assert fest.cancel_job(job).status == "cancelled"
    assert (fest.get_job(queued).status, fest.get_job(start("later")).status) == ("failed", "done")
    assert started == ["later"]


def test_a_job_keeps_its_cap_and_its_proposer_in_a_process_with_other_settings():
    job = Job(step="hold", arguments={}, judge=JudgeChoice(), proposer="miner", max_tokens=40)
    with open_bank("boxes") as bank:
        settings = Run(bank, job).settings
    assert (settings.proposer, settings.max_tokens) == ("miner", 40)


@pytest.mark.parametrize("ending", [fest.get_job, fest.cancel_job])
def test_a_job_whose_change_was_stored_is_done_although_its_process_died(ending):
    report = ending(left_behind("stored", checkpoint={"done": {"name": "stored"}}, starts=1))
    assert (report.status, report.result, started) == ("done", {"name": "stored"}, [])


@pytest.mark.parametrize("starts", [0, 1])
def test_cancelling_a_killed_prediction_removes_its_chunks_but_a_queued_one_leaves_them(tmp_path, starts):
    job = Job(step="predict", arguments={"out": str(tmp_path / "out.csv")}, judge=JudgeChoice(), starts=starts)
    with open_bank("boxes") as bank:
        (chunks := scratch_folder(bank, tmp_path / "out.csv")).mkdir()
        number = bank.jobs.start_or_join(job).number
    assert fest.cancel_job(f"boxes:{number}").status == "cancelled"
    assert chunks.exists() == (not starts)


def test_a_job_whose_last_transaction_fails_is_not_done():
    release.set()
    with pytest.raises(fest.FestError, match="No space"):
        fest.get_job(start("full disk")).finished()


def test_a_job_that_keeps_ending_its_process_is_given_up():
    release.set()
    stuck = left_behind("stuck", starts=MOST_STARTS_AT_ONE_POINT, started_at="[0, {}]")
    advancing = left_behind("advancing", starts=MOST_STARTS_AT_ONE_POINT, started_at="[0, {}]", checkpoint={"round": 1})
    assert "same point" in fest.get_job(stuck).error
    assert fest.get_job(advancing).status == "done"


def test_a_bug_fails_its_own_job_only():
    broken, following = start("bug"), start("next")
    release.set()
    assert "KeyError" in fest.get_job(broken).error
    assert fest.get_job(following).status == "done"


def test_a_model_download_shows_as_progress():
    job = start("download")
    until(lambda: fest.get_job(job, NO_WAIT).progress == "Downloading the model tiny")


@pytest.mark.parametrize("job", ["", "7", "boxes:", "boxes:x", "boxes:99", "nowhere:1", "boxes:" + "9" * 30])
def test_an_unknown_job_is_an_input_error(job):
    for action in (fest.get_job, fest.cancel_job):
        with pytest.raises(fest.InputError):
            action(job)
