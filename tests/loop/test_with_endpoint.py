"""The loop against a scripted endpoint on loopback."""

import sqlite3

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.api.worker import owner_lock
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


def test_questions_that_got_no_answer_are_counted_and_asked_again(server):
    fest.evolve("bank").finished()
    server.answer = lambda text, statement: None
    assert "no answer to 18 question(s)" in fest.evaluate("bank").finished().summary
    server.answer = knows_praise
    healed = fest.evaluate("bank")
    assert (healed.result.score.value, healed.cost.judgements) == (1, 18)
    assert fest.evaluate("bank").cost.judgements == 0


def test_calls_that_queue_behind_a_fit_use_its_model(server, tmp_path):
    fest.propose_features("bank", expressions=["words(text)"])
    fest.score_features("bank")
    fest.fit_tree("bank", allow_constant=True)
    reviews(20).to_csv(tmp_path / "new.csv", index=False)
    with owner_lock("bank"):
        fest.evolve("bank", wait=fest.Wait(0))
        tested = fest.evaluate("bank", wait=fest.Wait(0))
        labelled = fest.predict("bank", tmp_path / "new.csv", tmp_path / "out.csv", wait=fest.Wait(0))
        assert "(evolve)" in tested.progress
    versions = {fest.get_job(job.job_id).finished()["version"] for job in (tested, labelled)}
    assert versions == {fest.get_rules("bank").version} != {1}
    assert fest.get_job(tested.job_id).finished()["score"]["value"] == 1


@pytest.mark.parametrize("cap", [300, 14_000, 20_000, 26_000])
def test_a_search_that_its_cap_stops_does_not_blame_the_data(server, cap):
    assert "Found no signal" not in fest.evolve("bank", max_tokens=cap).finished().summary


def test_a_statement_that_an_earlier_job_dropped_races_again_when_proposed(server):
    fest.propose_features("bank", [GOOD])
    with open_bank("bank") as bank:
        bank.features.move(bank.features.get(GOOD), "dropped", "fest", "there was no time")
    fest.dedup_features("bank")
    assert fest.evolve("bank").finished().validation.value == 1


def test_a_loaded_model_asks_again_after_a_passing_fault(server, tmp_path):
    fest.evolve("bank").finished()
    model, rows = fest.load_model(fest.export("bank", "model", tmp_path / "m.json").finished().out), reviews(4)
    server.answer = lambda text, statement: None
    assert model.predict(rows).unknown.all()
    server.answer = knows_praise
    assert not model.predict(rows).unknown.any()
