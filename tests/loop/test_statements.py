"""How a judge's answers become a feature's value, with a scripted judge that gives set probabilities."""

from unittest.mock import Mock

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.data.schema import Schema
from fest_engine.features.admission import admit
from fest_engine.features.feature import Proposal
from fest_engine.features.sheet import Sheet
from fest_engine.features.statements import other_wordings
from fest_engine.judging.asking import Asker
from fest_engine.judging.base import Answer
from support.reviews import FILLER, PRAISE, make_bank, reviews
from support.scripted_server import ScriptedServer

ONE = Schema(label="label", target="binary", classes=["no", "yes"], columns={"text": "text"})
PAIR = ONE.model_copy(update={"columns": {"a": "text", "b": "text"}, "pair": ("a", "b")})


class Judge:
    """Each text lists its own answers, as in 'in=0.2 out=0.7'."""

    identity = "scripted"

    def answer(self, questions, stop):
        for question in questions:
            given = dict(part.split("=") for part in question.item.text.split()).get(question.statement)
            yield {question: Answer(given and float(given), question.statement)}


def statement(text, schema):
    return admit(Proposal(definition=text, judged=True), schema, None, 10)[0]


def sheet(schema, **columns):
    return Sheet(schema, pd.DataFrame(columns), Asker(Judge), of_bank=False)


@pytest.mark.parametrize(
    ("definition", "name"),
    [
        ("The room is warm. | rather than: The room is cold.", "The room is warm rather than cold."),
        ("The room is warm. | rather than: The hall is cold.", "The room is warm. (rather than: The hall is cold.)"),
        ("No dogs. | rather than: No cats.", "No dogs. (rather than: No cats.)"),
    ],
)
def test_opposites_that_differ_in_one_word_are_named_in_one_sentence(definition, name):
    assert statement(definition, ONE).name == name


def test_opposites_are_weighed_against_each_other_and_either_can_be_unknown():
    feature = statement("indoors | inside | rather than: outdoors", ONE)
    assert feature.name == "indoors (or: inside; rather than: outdoors)"
    rows = sheet(
        ONE,
        text=[
            "indoors=0.001 inside=0.04 outdoors=0.001",
            "indoors=0.04 inside=0.04 outdoors=0.9",
            "indoors=0.3 inside=0.1 outdoors=0.3",
            "indoors=0.9 inside=0.9",
        ],
    )
    assert rows.matrix([feature])[:, 0] == pytest.approx([0.866, 0.064, 0.5, float("nan")], abs=0.001, nan_ok=True)
    assert [rows.evidence[feature.id, 0, row] for row in (0, 1)] == ["inside", "outdoors"]


def test_a_pairs_lead_is_in_odds_unless_the_feature_was_stored_without_that():
    rows = sheet(PAIR, a=["warm=0.1", "warm=0.9", "warm=1"], b=["warm=0.01", "warm=0.99", "warm=0"])
    feature = statement("warm", PAIR)
    assert rows.matrix([feature])[:, 0] == pytest.approx([0.13, -0.13, 1], abs=0.001)
    stored = feature.model_copy(update={"id": "old", "state": {}})
    assert rows.matrix([stored])[:, 0] == pytest.approx([0.09, -0.09, 1])


@pytest.mark.parametrize(("at_most", "status"), [(0.01, "dropped"), (0.9, "active")])
def test_a_statement_that_is_never_true_needs_more_than_a_weak_link_to_the_label(monkeypatch, at_most, status):
    def answer(text, asked):
        return at_most if asked == "It is about food." and PRAISE[0] in text.lower() else 0.001

    with ScriptedServer(answer=answer) as server:
        for variable, value in (server.environment() | {"FEST_JUDGE": "decisions"}).items():
            monkeypatch.setenv(variable, value)
        make_bank(reviews(100))
        fest.propose_features("bank", ["It is about food.", *(f"It is about a {word}." for word in FILLER[:12])])
        fest.score_features("bank")
    with open_bank("bank") as bank:
        assert bank.features.get("It is about food.").status == status


def test_a_feeling_is_reworded_but_an_action_is_not():
    assert other_wordings("The writer is lonely.") == ["The writer feels lonely."]
    assert other_wordings("The writer is selling something.") == []


@pytest.mark.parametrize(("amazing", "reason"), [(0.9, "reached 1.000"), (0.002, "did not improve")])
def test_a_perfect_score_ends_the_search_unless_a_band_of_answers_picks_out_a_phrasing(amazing, reason, monkeypatch):
    chances = dict.fromkeys(PRAISE, 0.9) | {"amazing": amazing, "poor": 0.0002, "awful": 0.0002}

    def probabilities(pairs, _):
        return [next((chances[word] for word in chances if word in text.lower()), 0.02) for text, _ in pairs]

    monkeypatch.setattr("fest_engine.judging.embedded.nli_model", lambda _: Mock(probabilities=probabilities))
    monkeypatch.setattr("fest_engine.loop.evolving.propose", Mock())
    make_bank(reviews())
    fest.propose_features("bank", ["It is praised."])
    result = fest.evolve("bank", model="tree").finished()
    assert result.validation.value == 1
    assert reason in result.stopped_because
