"""format_1.sql is a dump of a bank that release 0.1.0 made from reviews(40): fitted, edited, added to and tested."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import bank_path, open_bank
from fest_engine.bank.migrations import FORMAT
from support.control import edit
from support.reviews import reviews
from support.serving import contents, query


@pytest.fixture
def released(home):
    home.mkdir()
    with closing(sqlite3.connect(bank_path("b"))) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text("utf-8"))
    return contents("b")


def test_a_bank_of_format_1_opens_whole(released):
    report, history = fest.describe_bank("b"), fest.get_history("b")
    assert query("b", "PRAGMA user_version") == [(FORMAT,)] and set(released) < set(contents("b"))
    assert (sum(report.rows.values()), report.model.version, history.times_test_rows_scored) == (46, 2, 1)
    assert history.edits_in_force == ["e1: pin f2 [number of words]"]
    assert fest.explain_sample("b", text="A great lamp.").prediction == "good"
    jobs = query("b", "SELECT number FROM jobs")
    assert {fest.get_job(f"b:{number}").status for (number,) in jobs} == {"done"}


def test_a_bank_of_format_1_knows_its_rows_and_takes_edits(released):
    done = fest.add_data("b", pd.concat([reviews(40), reviews(6, seed=5), reviews(4, seed=6)])).finished()
    assert (done.already_known, sum(done.added.values())) == (46, 4)
    assert edit("undo").features_left == ["f2 [number of words]"]
    assert edit("roll_back", version=1).validation.after == 1


def test_a_version_that_was_stored_without_its_options_gets_them_back(released):
    edit("undo")
    limited = fest.fit_tree("b", options=fest.ModelOptions(max_leaves=2)).finished()
    with open_bank("b") as bank:
        bank.db.execute("UPDATE models SET body = json_remove(body, '$.options')")
        assert [bank.version(number).options.leaves for number in (1, limited.version)] == [16, 2]
