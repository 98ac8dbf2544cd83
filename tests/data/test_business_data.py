"""Columns and labels as they come out of real systems."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.data.dataset import prepare
from fest_engine.data.values import encode_labels
from fest_engine.features.expressions import parse
from support.reviews import FILLER, reviews

ROWS = 400


def prepared(options=None, **columns):
    rows = pd.DataFrame({"body": reviews(ROWS).text, "label": ["yes", "no"] * (ROWS // 2)} | columns).astype("str")
    return prepare(rows, fest.data_options(**options or {}))


def phrases(count, words):
    rng = random.Random(0)
    return [" ".join(rng.sample(FILLER, words)) for _ in range(count)]


def kept_together(data, size):
    return pd.Series(data.splits).groupby(np.arange(ROWS) % (ROWS // size)).nunique().max() == 1


def test_the_answers_to_one_question_stay_in_one_split():
    data = prepared(question=phrases(20, 7) * 20, id=range(ROWS))
    assert "question" in data.schema.columns and kept_together(data, 20)


def test_replies_stay_with_their_thread():
    subjects = [start + subject for start in ("", "Re: ", "RE: Fwd: ", "AW: ") for subject in phrases(100, 4)]
    assert kept_together(prepared(subject=subjects), 4)


@pytest.mark.parametrize("subjects", [phrases(25, 3) * 16, phrases(10, 7) * 12 + phrases(280, 6)])
def test_stock_subjects_do_not_take_the_place_of_an_id(subjects):
    data = prepared({"kinds": {"subject": "text"}}, subject=subjects, ticket_id=range(ROWS))
    assert data.schema.id_column == "ticket_id"


@pytest.mark.parametrize(("name", "spelled"), [("email", "p{}@example.com"), ("Customer Number", "7{:03}")])
def test_a_column_that_names_a_person_is_an_id(name, spelled):
    columns = {name: [spelled.format(row % 50) for row in range(ROWS)]}
    assert kept_together(data := prepared(**columns), 8) and name in data.schema.ignored
    assert name in prepared({"keep": [name]}, **columns).schema.columns


def test_a_measurement_or_a_ledgers_account_is_no_person():
    schema = prepared(user=np.arange(ROWS) % 99, account=[f"A{row % 40}" for row in range(ROWS)]).schema
    assert [*schema.columns] == ["body", "user", "account"]


def test_a_question_outranks_its_raters_and_anonymous_authors_are_no_group():
    people = [f"p{row // 10}" for row in range(ROWS)]
    assert prepared(question=phrases(20, 7) * 20, user=people).schema.id_column == "question"
    assert "lie in several splits" in " ".join(prepared(question=phrases(20, 7) * 20, user_id=people).notes)
    assert prepared(author=["[deleted]"] * 50 + people[50:]).schema.id_column == "author"


def test_a_column_of_whole_emails_is_a_text():
    assert prepared(email=reviews(ROWS, 1).text).schema.columns["email"] == "text"


@pytest.mark.parametrize(
    "spell",
    [
        lambda moment: int(moment.timestamp()),
        lambda moment: int(moment.timestamp() * 1000),
        lambda moment: moment.timestamp() + 0.25,
        lambda moment: f"{moment:%d/%b/%Y:%H:%M:%S} +0000",
        lambda moment: f"{moment:%a %b %d %H:%M:%S} +0000 {moment:%Y}",
    ],
)
def test_a_logs_times_order_the_split(spell):
    moments = pd.date_range("2024-03-01", periods=ROWS, freq="61s")
    data = prepared(timestamp=[*map(spell, moments)])
    assert (data.frame["timestamp"] == moments).all() and set(data.splits[-50:]) == {"test"}


def test_unix_times_may_say_never_and_reach_sql_unchanged():
    times = np.where(np.arange(ROWS) % 50 == 49, 0, 1_709_251_200 + 7919 * np.arange(ROWS))
    data = prepared(login_at=times, login_ts=times * 1000, cpu_time_ns=np.linspace(1.1e9, 2.9e9, ROWS).astype(int))
    assert data.schema.named("date") == ["login_at", "login_ts"]
    with closing(sqlite3.connect(":memory:")) as db:
        pd.DataFrame({"login_at": times, "login_ts": times * 1000}).to_sql("rows", db)
        for name in data.schema.named("date"):
            hours = pd.read_sql(f"SELECT {parse(f'hour({name})', data.schema.readable).to_sql({})} FROM rows", db)
            assert np.array_equal(hours.iloc[:, 0], data.frame[name].dt.hour, equal_nan=True)


def test_merchants_are_texts_and_codes_are_not():
    shops = ["TARGET", "UBER *TRIP", "SHELL", "AMZN", "COSTCO"]
    schema = prepared(
        description=[f"{shops[row % 5]} #{row * 37}" for row in range(ROWS)], order=[f"ORD {n}" for n in range(ROWS)]
    ).schema
    assert schema.columns["description"] == "text" and "give it the kind text" in schema.ignored["order"]


@pytest.mark.parametrize("alone", ["refund", "bug; refund"])
def test_the_positive_class_can_be_an_entry_of_a_list(alone):
    labels = [alone, "billing; Refund", "billing", "refunded"] * 100
    data = prepared({"positive": "refund"}, label=labels)
    assert data.target.tolist() == [1, 1, 0, 0] * 100
    assert "look like lists" in " ".join(prepared(label=labels).notes)


def test_a_class_with_a_comma_is_no_list():
    data = prepared({"positive": "Food"}, label=["Food", "Food, Drink and Tobacco", "Energy", "?"] * 100)
    assert data.target.tolist() == [1, 0, 0, 0] * 100


def test_a_programs_mark_for_no_value_is_no_class():
    data = prepared(label=["yes", "no", "yes", "no", "NULL"] * 80)
    assert (data.schema.classes, len(data.target)) == (["no", "yes"], 320)
    assert np.isnan(encode_labels(pd.DataFrame({"label": ["#N/A"]}), data.schema)).all()
    assert prepared(label=["null", "effect"] * 200).schema.target == "binary"
    assert "Read 'N/A' as a label" in " ".join(prepared(label=["yes", "no", "no", "N/A"] * 100).notes)
