import subprocess
import sys
import threading

import pandas as pd
import pytest
from joblib import parallel_config

import fest_engine as fest
from fest_engine.api import predicting
from fest_engine.api.spreading import SpreadJudge, Team
from fest_engine.api.worker import owner_lock
from fest_engine.bank import open_bank
from fest_engine.judging.base import Answer, Item, Question
from support.reviews import PRAISE, reviews
from support.scripted_server import ScriptedServer
from support.serving import boxes, contents, fit, fit_boxes, query

ROWS, CHUNK = 1000, 100
DIE = """
import os, sys, pathlib, fest_engine as fest
from fest_engine.api import predicting

def die_after(calls, owner, name, when=lambda *arguments: True):
    real, seen = getattr(owner, name), []
    def call(*arguments):
        result = real(*arguments)
        seen.extend([None] * when(*arguments))
        return os._exit(9) if len(seen) == calls else result
    setattr(owner, name, call)

predicting.ROWS_PER_CHUNK["quick"] = 100
{}
fest.predict("boxes", *sys.argv[1:])
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The input and the output, in a folder of their own."""
    fit_boxes()
    monkeypatch.setitem(predicting.ROWS_PER_CHUNK, "quick", CHUNK)
    (folder := tmp_path / "work").mkdir()
    boxes(ROWS, seed=1).to_csv(folder / "new.csv", index=False)
    return folder / "new.csv", folder / "out.csv"


@pytest.fixture
def measured(monkeypatch):
    """The first row of each chunk that is labelled, with the thread that did it."""
    chunks, measure = {}, predicting._measure

    def noting(predictor, frame):
        chunks[frame.index[0]] = threading.current_thread().name
        return measure(predictor, frame)

    monkeypatch.setattr(predicting, "_measure", noting)
    return chunks


def names_beside(out):
    return sorted(path.name for path in out.parent.iterdir())


def test_workers_give_the_same_file_as_one_process(files, measured):
    source, out = files
    assert fest.predict("boxes", source, out).finished().rows == ROWS
    alone = out.read_bytes()
    with parallel_config(backend="threading", n_jobs=3):
        fest.predict("boxes", source, out, overwrite=True)
    assert "fest-boxes" not in measured.values()
    assert out.read_bytes() == alone
    written = pd.read_csv(out)
    assert written[["width", "height", "size"]].equals(boxes(ROWS, seed=1))
    assert (written.prediction == written["size"]).mean() > 0.95
    assert names_beside(out) == ["new.csv", "out.csv"]


@pytest.mark.parametrize(
    ("moment", "chunks_left"),
    [
        ("die_after(4, predicting, 'write_table')", 6),
        ("die_after(1, pathlib.Path, 'replace', lambda _, to: to == pathlib.Path(sys.argv[2]))", 0),
    ],
    ids=["midway", "just after the file appears"],
)
def test_a_killed_prediction_goes_on_where_it_was(files, measured, moment, chunks_left):
    source, out = files
    assert subprocess.run([sys.executable, "-c", DIE.format(moment), source, out], check=False).returncode == 9
    assert out.exists() == (not chunks_left)
    resumed = fest.predict("boxes", source, out)
    assert (resumed.job_id, resumed.finished().rows, len(measured)) == ("boxes:3", ROWS, chunks_left)
    assert names_beside(out) == ["new.csv", "out.csv"]
    fest.predict("boxes", source, out.with_stem("fresh"))
    assert out.read_bytes() == out.with_stem("fresh").read_bytes()


def test_a_killed_prediction_does_not_replace_what_was_saved_since(files):
    files[1].write_text("old")
    script = DIE.format("die_after(2, predicting, 'write_table')").replace("argv[1:])", "argv[1:], overwrite=True)")
    assert subprocess.run([sys.executable, "-c", script, *files]).returncode == 9
    files[1].write_text("my own work")
    fest.evaluate("boxes")
    assert files[1].read_text() == "my own work"


def test_a_repeated_call_joins_its_job_or_returns_it(files):
    source, out = files
    with owner_lock("boxes"):
        first, again = (fest.predict("boxes", source, out, wait=fest.Wait(0)) for _ in range(2))
    assert (first.status, first.job_id) == ("running", again.job_id)
    done = fest.get_job(first.job_id)
    late = fest.predict("boxes", source, out)
    assert (late.job_id, late.finished().model_dump()) == (first.job_id, done.result)


def test_a_repeated_call_joins_its_job_although_the_model_has_changed_since(files):
    fest.fit_tree("boxes", model="scorecard")
    with owner_lock("boxes"):
        first = fest.predict("boxes", *files, wait=fest.Wait(0))
        with open_bank("boxes") as bank:
            bank.use_version(1)
        assert fest.predict("boxes", *files, wait=fest.Wait(0)).job_id == first.job_id
    assert fest.get_job(first.job_id).result["version"] == 1


@pytest.mark.parametrize("changed", ["input", "output", "model"])
def test_an_earlier_output_is_not_passed_off_or_replaced_after_a_change(files, changed):
    source, out = files
    fest.predict("boxes", source, out)
    if changed == "model":
        fest.propose_features("boxes", expressions=["width"])
        fest.score_features("boxes")
        fest.fit_tree("boxes", model="scorecard")
    else:
        boxes(20).to_csv(source if changed == "input" else out, index=False)
    before = out.read_bytes()
    with pytest.raises(fest.InputError, match="already exists"):
        fest.predict("boxes", source, out)
    assert out.read_bytes() == before


def test_a_file_that_appears_while_the_job_waits_is_not_replaced(files):
    source, out = files
    with owner_lock("boxes"):
        job = fest.predict("boxes", source, out, wait=fest.Wait(0)).job_id
        out.write_text("mine")
    assert "already exists" in fest.get_job(job).error
    assert out.read_text() == "mine"


def test_a_faulty_last_row_leaves_the_old_output_and_nothing_else(files):
    source, out = files
    out.write_text("old")
    with source.open("a") as file:
        file.write("wide,3,small\n")
    with pytest.raises(fest.FestError, match="row 1001, column 'width'"):
        fest.predict("boxes", source, out, overwrite=True)
    assert out.read_text() == "old"
    assert names_beside(out) == ["new.csv", "out.csv"]


def test_earlier_predictions_in_the_input_are_all_kept(files):
    source, out = files
    fest.predict("boxes", source, out)
    for _ in range(2):
        fest.predict("boxes", out, out, overwrite=True)
    assert {"prediction", "prediction_input", "prediction_input_input"} <= set(pd.read_csv(out))


def test_a_judged_model_pays_once_and_keeps_no_text(tmp_path, monkeypatch):
    monkeypatch.setitem(predicting.ROWS_PER_CHUNK, "slow", 8)
    new = reviews(20, seed=1)
    new.assign(text="Zanzibar " + new.text).to_csv(tmp_path / "new.csv", index=False)
    with ScriptedServer(answer=lambda text, _: any(word in text.lower() for word in PRAISE)) as judge:
        for name, value in judge.environment().items():
            monkeypatch.setenv(name, value)
        fit("reviews", reviews(60), "label", statements=["It praises something."])
        costs = [fest.predict("reviews", tmp_path / "new.csv", tmp_path / out).cost for out in ("a.csv", "b.csv")]
    assert [cost.judgements for cost in costs] == [20, 0]
    assert pd.read_csv(tmp_path / "b.csv").prediction.tolist() == new.label.tolist()
    assert "Zanzibar" not in "".join(contents("reviews"))
    assert query("reviews", "SELECT count(*) FROM answers WHERE sample IS NULL") == [(20,)]


class LengthJudge:
    identity = advice = "length"

    def answer(self, questions, stop):
        yield {question: Answer(len(question.item.text) / 1000) for question in questions}


def test_a_spread_judge_brings_every_answer_back_and_refuses_another_judge():
    questions = [Question(Item("x" * length), "It is long.") for length in range(500)]
    with parallel_config(backend="threading", n_jobs=2):
        spread = SpreadJudge(judge := LengthJudge(), Team())
    answers = {
        question: answer for batch in spread.answer(questions, lambda: False) for question, answer in batch.items()
    }
    assert answers == next(judge.answer(questions, None))
    judge.identity = "length in half precision"
    with pytest.raises(fest.ConfigurationError, match="half precision"):
        next(spread.answer(questions, lambda: False))
