"""A bank whose judge changes between fits. The endpoint is scripted, and so are the embedded judge's answers."""

from unittest.mock import Mock

import pytest

import fest_engine as fest
from support.reviews import PRAISE, count_of, make_bank, reviews
from support.scripted_server import ScriptedServer

GOOD = "The review gives praise."


def praises(text, statement=""):
    return any(word in text.lower() for word in PRAISE)


@pytest.fixture
def server(monkeypatch, quick_fits):
    """Version 1 is judged by it. The embedded judge's answers lie on one side of its cut, and miss one word."""

    def probabilities(pairs, _):
        return [0.2 if praises(text.lower().replace("great", "")) else 0.01 for text, _ in pairs]

    monkeypatch.setattr("fest_engine.judging.embedded.nli_model", lambda _: Mock(probabilities=probabilities))
    with ScriptedServer(answer=praises, propose=lambda *_: [GOOD]) as started:
        for name, value in started.environment().items():
            monkeypatch.setenv(name, value)
        make_bank(reviews(160).assign(note=[f"private{row % 3}" for row in range(160)]))
        fit_with(GOOD)
        yield started


def fit_with(statement):
    fest.propose_features("bank", [statement])
    fest.score_features("bank")
    return fest.fit_tree("bank", model="tree").finished()


def test_choosing_the_embedded_judge_stops_an_llms_model_from_sending_rows(server, monkeypatch, tmp_path):
    fest.export("bank", "model", out=(file := tmp_path / "model.json"))
    monkeypatch.setenv("FEST_JUDGE", "embedded")
    sent = len(server.requests)
    for attempt in (lambda: fest.evaluate("bank"), lambda: fest.load_model(file).predict(reviews(3, seed=1))):
        with pytest.raises(fest.FestError, match="FEST_JUDGE is embedded"):
            attempt()
    assert len(server.requests) == sent


def test_evolve_replaces_a_better_model_whose_judge_is_gone(server, monkeypatch):
    monkeypatch.delenv("FEST_LLM_MODEL")
    monkeypatch.setattr("fest_engine.loop.evolving.propose", Mock())
    assert fest.evolve("bank", model="tree").finished().validation.value < 1
    assert fest.get_model("bank").final.judge.kind == "embedded"


@pytest.mark.parametrize("unset", [False, True])
def test_going_back_across_judges_needs_no_endpoint_and_compares_nothing(server, monkeypatch, unset):
    monkeypatch.setenv(*("FEST_LLM_MODEL", "") if unset else ("FEST_JUDGE", "embedded"))
    second = fest.fit_tree("bank", model="tree").finished()
    for version, score in ((1, 1), (second.version, second.validation.value)):
        back = fest.edit_bank("bank", "roll_back", version=version).finished()
        assert back.validation is None and f"{score:.3f}. The two versions were not compared" in back.summary
        assert fest.get_rules("bank").version == version


def test_a_set_rule_with_another_judges_cut_is_named_until_it_is_undone(server, monkeypatch):
    fest.edit_bank("bank", "set_rule", rule="r2", to="bad")
    assert "another judge's answers" not in fest.fit_tree("bank").finished().summary
    monkeypatch.delenv("FEST_LLM_MODEL")
    assert "set by e1 keep cuts from another judge" in fest.fit_tree("bank").finished().summary
    assert fest.edit_bank("bank", "undo").finished().model.validation.verdict == "signal"


def test_a_ban_keeps_a_rewording_out_under_the_next_judge(server, monkeypatch):
    fest.edit_bank("bank", "ban", feature="f1")
    monkeypatch.setenv("FEST_LLM_MODEL", "another")
    assert "judged" not in {feature.kind for feature in fit_with("The review offers praise.").features}


def test_a_ban_keeps_a_measured_twin_out_under_the_next_judge(server, monkeypatch):
    fest.edit_bank("bank", "ban", feature="f1")
    monkeypatch.setenv("FEST_LLM_MODEL", "another")
    fest.propose_features("bank", expressions=[f"{count_of(PRAISE)} > 0"])
    fest.score_features("bank", with_columns=False)
    assert not fest.fit_tree("bank").finished().features


def test_a_banned_statements_twin_is_known_by_the_last_judges_answers(server, monkeypatch):
    fest.edit_bank("bank", "ban", feature="f1")
    fest.propose_features("bank", ["Somebody enjoyed it."])
    fest.score_features("bank", with_columns=False)
    monkeypatch.setenv("FEST_LLM_MODEL", "another")
    fest.fit_tree("bank", allow_constant=True)
    assert fest.get_history("bank", feature="Somebody enjoyed it.").feature.status == "banned"


def test_a_seed_that_lost_under_one_judge_runs_again_under_the_next(server, monkeypatch):
    def status_after_proposing():
        fest.propose_features("bank")
        return fest.get_history("bank", feature="The guest is glad.").feature.status

    fit_with("The guest is glad.")
    assert status_after_proposing() == "merged"
    monkeypatch.setenv("FEST_LLM_MODEL", "another")
    assert status_after_proposing() == "candidate"


def test_guidelines_leave_tokens_for_a_model_and_a_check_ends_at_its_cap_with_what_it_has(server):
    guide = ["Be warm.", "Never be rude."]
    make_bank(reviews(160), "guided", positive="good")
    assert "token cap" in fest.evolve("guided", guidelines=guide, max_tokens=3000).finished().stopped_because
    checked = fest.check_guidelines(reviews(160), guide, max_tokens=6000)
    assert "token cap was reached" in checked.summary and 0 < checked.guidelines[0].unknown < 160


def test_no_proposer_is_shown_a_banned_column(server):
    def shown():
        server.requests.clear()
        fest.propose_features("bank")
        prompts = " ".join(request.prompt for request in server.requests)
        return ["private" in text for text in (prompts, fest.get_examples("bank").model_dump_json())]

    assert all(shown())
    fest.edit_bank("bank", "ban", column="note")
    assert not any(shown()) and server.requests
