import numpy as np
import pytest

from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.judging.base import Item
from fest_engine.judging.chat import ChatJudge
from fest_engine.proposing.base import Brief, Contrast, Example
from fest_engine.proposing.llm import LlmProposer
from fest_engine.proposing.statements import usable_statements
from support.scripted_server import chat

PETS = ["Dogs are welcome.", "Cats are welcome.", "Pets are welcome."]
HEATING = ["The heating is broken.", "The heating does not work."]


def brief(pairs=3, **changes):
    schema = Schema(label="rented", task="Which flats get rented?", target="binary", columns={"text": "text"})
    contrasts = [
        Contrast(Example(f"good{n}", "yes", Item(PETS[n % 3])), Example(f"bad{n}", "no", Item(HEATING[n % 2])))
        for n in range(pairs)
    ]
    return Brief(schema, [], np.empty(0), np.empty(0), contrasts, **changes)


@pytest.fixture(autouse=True)
def repeats_the_sample(server):
    server.propose = lambda subject, other: [subject]


def prompts(server, kind):
    return [request.prompt for request in server.requests if request.kind == kind]


def test_both_framings_are_clustered_and_summed_up(server, endpoint):
    pets, heating = LlmProposer(endpoint).propose(brief(limit=2))
    assert pets.definition in PETS and sorted(pets.sample_ids) == ["good0", "good1", "good2"]
    assert heating.definition in HEATING and heating.judged
    assert (len(prompts(server, "propose")), len(prompts(server, "summarise"))) == (6, 2)


@pytest.mark.parametrize(("summary", "kept"), [("Animals are allowed.", True), ("I cannot do that.", False)])
def test_a_summary_is_used_if_it_is_a_statement(server, endpoint, summary, kept):
    server.script = lambda request: chat(summary) if request.kind == "summarise" and "welcome" in request.text else None
    pets, _ = LlmProposer(endpoint, clusters=2).propose(brief())
    assert pets.definition in ([summary] if kept else PETS)


@pytest.mark.parametrize(("options", "requests", "guided"), [({}, 24, True), ({"most_pairs": None}, 30, False)])
def test_the_published_proposer_sees_every_pair_and_no_guidance(server, endpoint, options, requests, guided):
    in_use = [Feature(id="f", name="garden", kind="judged", definition="It has a garden.", columns=["text"])]
    LlmProposer(endpoint, **options).propose(brief(15, in_use=in_use, advice="Keep it short."))
    sent = prompts(server, "propose")
    assert len(sent) == requests
    assert {("It has a garden." in prompt, "Keep it short." in prompt) for prompt in sent} == {(guided, guided)}


@pytest.mark.parametrize("fault", ["refusal", "empty", "truncated"])
def test_bad_replies_give_no_features_and_a_warning(server, endpoint, caplog, fault):
    server.script = lambda request: fault
    assert LlmProposer(endpoint).propose(brief()) == []
    assert "no usable feature" in caplog.text


def test_a_stopped_run_sends_nothing(server, endpoint):
    assert LlmProposer(endpoint).propose(brief(stop=lambda: True)) == []
    assert not server.requests


def test_what_small_models_write_is_made_to_stand_alone():
    entries = [
        "Heating is by gas in Sample A.",
        "Sample A has a garden, while sample B does not.",
        '"the rent is low."',
        "It is larger than sample B.",
        "I'm sorry, I can't do that.",
        "In sample A",
    ]
    assert usable_statements(entries) == ["Heating is by gas.", "The sample has a garden.", "The rent is low."]


def test_a_sample_s_own_name_and_what_both_samples_say_are_left_out(server, endpoint):
    ritz = "The Ritz hotel is old. The Internet is slow. It stands on the north bank of the river."
    inn = "The hotel is new, with fast internet. It stands on the north bank of the river."
    written = [
        "The Ritz hotel is old.",
        "The Ritz has a garden.",
        "The Ritz's staff are rude.",
        "The Internet is slow.",
        "The Ritz stands on the north bank of the river.",
    ]
    server.propose = lambda subject, other: written if subject == ritz else []
    given = brief()
    given.contrasts = [Contrast(Example("1", "yes", Item(ritz)), Example("2", "no", Item(inn)))]
    found = {proposal.definition for proposal in LlmProposer(endpoint).propose(given)}
    assert found == {"The hotel is old.", "It has a garden.", "Its staff are rude.", "The Internet is slow."}


def test_a_screen_lets_through_the_suggestion_that_separates_the_pairs(server, endpoint):
    server.propose = lambda subject, other: ["It mentions a garden.", "Guests are welcome", "It mentions a lift."]
    proposer = LlmProposer(endpoint, clusters=1, screen=ChatJudge(endpoint, endpoint.model))
    assert [proposal.definition.rstrip(".") for proposal in proposer.propose(brief())] == ["Guests are welcome"]
