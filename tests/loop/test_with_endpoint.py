"""The loop against a scripted endpoint on loopback."""

import sqlite3

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import bank_path, open_bank
from support.reviews import PRAISE, make_bank, reviews
from support.scripted_server import KEY, ScriptedServer, last_word_occurs

GOOD = "The review gives praise."


def knows_praise(text, statement):
    return any(word in text.lower() for word in PRAISE) if statement == GOOD else last_word_occurs(text, statement)


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(answer=knows_praise, propose=lambda subject, other: [GOOD, "It mentions a lamp."]) as started:
        for name, value in (started.environment() | {"FEST_PROPOSER": "llm", "FEST_INPUT_PRICE": "1"}).items():
            monkeypatch.setenv(name, value)
        make_bank(reviews(120))
        yield started


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_loop_runs_on_an_endpoint_and_reports_what_it_spent(server, preset):
    job = fest.evolve("bank", preset=preset)
    assert [feature.definition for feature in job.finished().features] == [GOOD]
    assert job.result.validation.value == 1
    assert (job.cost.requests, job.cost.tokens) == (len(server.requests), server.tokens)
    assert job.cost.dollars > 0 and "tokens" in job.spending_estimate
    with open_bank("bank") as bank:
        assert bank.history.events(action="job")[-1].detail["cost"]["tokens"] == server.tokens
    assert KEY not in "".join(sqlite3.connect(bank_path("bank")).iterdump()) + job.model_dump_json()


def test_a_run_stops_under_its_cap_and_goes_on_without_asking_twice(server, monkeypatch):
    monkeypatch.setenv("FEST_JUDGE", "decisions")
    fest.propose_features("bank", [GOOD])
    with pytest.raises(fest.FestError, match="cap"):
        fest.score_features("bank", max_tokens=1200)
    assert 0 < server.tokens <= 1200
    fest.score_features("bank")
    assert fest.fit_tree("bank").finished().validation.value == 1
    assert fest.fit_tree("bank").cost.requests == 0
    texts = [request.text for request in server.requests]
    assert len(texts) == len(set(texts))


def test_a_key_alone_sends_nothing(server, monkeypatch):
    monkeypatch.delenv("FEST_LLM_MODEL")
    monkeypatch.delenv("FEST_PROPOSER")
    assert fest.evolve("bank", max_minutes=0.001).finished().features
    assert server.requests == []


def test_a_model_is_never_run_with_another_judge(server, monkeypatch, tmp_path):
    fest.evolve("bank")
    reviews(5, seed=9).to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.delenv("FEST_LLM_MODEL")
    with pytest.raises(fest.FestError, match="FEST_LLM_MODEL"):
        fest.predict("bank", tmp_path / "new.csv", tmp_path / "out.csv")


def test_an_answer_that_never_comes_is_named_as_unknown_in_the_prediction(server, tmp_path):
    fest.evolve("bank")
    pd.DataFrame({"text": ["A wonderful stay."]}).to_csv(tmp_path / "new.csv", index=False)
    server.queue(*["refusal"] * 10)
    assert fest.predict("bank", tmp_path / "new.csv", tmp_path / "out.csv").finished().rows_with_unknowns == 1
    assert pd.read_csv(tmp_path / "out.csv").unknown[0] == f"[{GOOD}]"
