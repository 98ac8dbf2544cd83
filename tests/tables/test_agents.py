import re

import numpy as np
import pytest

import fest_engine as fest
from fest_engine.api.search_tree import search_tree_markdown
from fest_engine.bank import open_bank
from fest_engine.data.schema import Schema
from fest_engine.endpoint import Endpoint
from fest_engine.loop.agent_search import search_tree
from fest_engine.proposing.tables import tree_search
from fest_engine.proposing.tables.agents import STRATEGIES, EmbeddedAgent, Situation
from fest_engine.proposing.tables.downstream import feedback
from fest_engine.proposing.tables.llm_agents import LlmAgent
from fest_engine.proposing.tables.table import Table
from fest_engine.proposing.tables.tree_search import LAYERS, Node, Step, next_parents, standings, winner
from support.scripted_server import ScriptedServer, chat
from support.tables import make_bank, noise, seesaw, uniform

WITH_A_TREE = {"preset": "paper", "options": fest.ModelOptions(downstream="tree")}


def nodes_of(bank):
    with open_bank(bank) as opened:
        return search_tree(opened)


def node(number, parent, score, improvement=0.0, features=()):
    step = Step(agent="", reason="")
    return Node(number=number, parent=parent, step=step, features=features, score=score, improvement=improvement)


def layers(improvement):
    """A root and all the layers. `improvement(number)` gives each node's gain over its parent."""
    nodes = [node(0, None, 0.5)]
    while nodes[-1].round < LAYERS:
        for parent in next_parents(nodes):
            gain = improvement(len(nodes))
            nodes.append(node(len(nodes), parent.number, parent.score + gain, gain))
    return nodes


def test_each_agent_goes_on_from_its_own_set_and_w_is_the_mean_improvement_below():
    nodes = layers(lambda number: 0.1 if number == 5 else 0)
    assert [one.parent for one in nodes[:8]] == [None, 0, 0, 0, 1, 2, 3, 4]
    assert standings(nodes)[2] == pytest.approx((0.01, 10))


def test_tree_search_expands_the_promising_node_and_otherwise_the_least_visited():
    assert [one.number for one in next_parents(layers(lambda number: 0.2 if number == 26 else 0))] == [26] * 3
    assert next_parents(layers(lambda _: 0))[0].round == LAYERS


def test_a_leaf_that_only_recovers_from_a_bad_step_does_not_win():
    nodes = layers(lambda number: {25: -0.3, 28: 0.2, 3: 0.05}.get(number, 0))
    nodes += [node(number, 29, 0.5) for number in (31, 32, 33)]
    assert winner(nodes).number == 30


def test_the_paper_preset_searches_a_tree_and_fits_the_winner():
    bank = make_bank(seesaw())
    assert search_tree_markdown(bank) == ""
    fitted = fest.evolve(bank, **WITH_A_TREE).finished()
    nodes = nodes_of(bank)
    best = winner(nodes)
    assert len(nodes) == 46 and {one.step.agent for one in nodes[1:]} == set(STRATEGIES)
    assert any(one.step.deleted for one in nodes) and all(one.step.reason for one in nodes)
    assert best.score > nodes[0].score + 0.1
    assert f"node {best.number} won" in fitted.stopped_because and fitted.model == "tree"
    with open_bank(bank) as opened:
        assert {feature.definition for feature in opened.features.having("active")} == set(best.features)
    table = fest.render(bank, "search_tree").decode().splitlines()
    assert len(table) == 48 and table[2 + best.number].startswith(f"| {best.number} (winner) |")


def test_a_search_that_runs_out_of_time_still_ends_with_a_model():
    fitted = fest.evolve(make_bank(seesaw()), max_minutes=1e-9, **WITH_A_TREE).finished()
    assert fitted.stopped_because.startswith("the time budget was used up, and node 0 won")
    assert fitted.validation.verdict == "signal"


def test_a_search_whose_process_ended_goes_on_to_the_same_tree(monkeypatch):
    monkeypatch.setattr(tree_search, "LAYERS", 3)
    monkeypatch.setattr(tree_search, "EXPANSIONS", 1)
    bank = make_bank(seesaw())
    job = fest.evolve(bank, **WITH_A_TREE).job_id
    whole = nodes_of(bank)
    with open_bank(bank) as opened:
        unfinished = opened.jobs.get(int(job.rpartition(":")[2])).model_copy(update={"status": "running"})
        number = opened.jobs.start_or_join(unfinished).number
        for event in opened.history.events(action="searched")[:7]:
            opened.history.record(event.actor, "searched", **event.detail | {"job": number})
    taken, step = [], EmbeddedAgent.step
    monkeypatch.setattr(EmbeddedAgent, "step", lambda agent, situation: taken.append(agent) or step(agent, situation))
    assert fest.get_job(f"{bank}:{number}").status == "done"
    assert nodes_of(bank) == whole and len(taken) == len(whole) - 7 == 6


@pytest.mark.parametrize("model", ["forest", "tree", "knn", "mlp"])
@pytest.mark.parametrize("target", ["numeric", "binary"])
def test_every_downstream_model_prefers_the_informative_feature(model, target):
    frame = uniform("ab", 120)
    schema = Schema(label="label", target=target, classes=["no", "yes"], columns=dict.fromkeys(frame, "number"))
    table = Table(schema, frame, (frame.a if target == "numeric" else frame.a > 5).to_numpy(float))
    assert feedback(table, ["a"], model, 0).score > 0.85 > feedback(table, ["b"], model, 0).score


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer() as scripted:
        for name, value in scripted.environment().items():
            monkeypatch.setenv(name, value)
        yield scripted


def test_llm_agents_see_each_others_reasons_and_their_words_stay_text(server):
    def script(request):
        if "You are the combiner" in request.prompt:
            return chat("**Reason:** Area | size <b>counts</b>.\n1. Add: `a * b`\n- Delete: c")
        return chat("Add: __import__('os')\nDelete: nothing_here")

    server.script = script
    frame = uniform("abc", 150)
    bank = make_bank(frame.assign(label=frame.a * frame.b + noise(150)))
    job = fest.evolve(bank, max_tokens=15_000, **WITH_A_TREE)
    assert job.finished().stopped_because.startswith("the token cap was reached") and job.cost.tokens <= 15_000
    _, reshaper, combiner, *_ = nodes_of(bank)
    assert combiner.features == ["a", "b", "a * b"] and combiner.improvement > 0
    assert reshaper.features == ["a", "b", "c"] and len(reshaper.step.refused) == 2
    assert all("Why: Area | size" in request.prompt for request in server.requests[3:6])
    row = search_tree_markdown(bank).splitlines()[4]
    assert len(re.findall(r"(?<!\\)\|", row)) == 12 and r"\<b\>" in row


@pytest.mark.parametrize(
    ("reply", "added", "deleted"),
    [
        (chat("Add: a / b\nAdd: a * b", "length"), ["a / b"], []),
        (chat("Add: b * a\nAdd: a * b\nAdd: a / 0"), ["b * a"], []),
        (chat("Delete: a\nDelete: b"), [], ["a"]),
        (chat("I would rather not."), [], []),
        (chat(None, refusal="No."), [], []),
    ],
)
def test_only_the_sound_parts_of_a_reply_are_used(server, reply, added, deleted):
    server.queue(reply)
    frame, root = uniform("ab", 30), node(0, None, 0.5, features=["a", "b"])
    table = Table(Schema(label="y", target="numeric", columns=dict.fromkeys(frame, "number")), frame, noise(30))
    agent = LlmAgent(Endpoint(server.settings(), 100_000), "combiner")
    step = agent.step(Situation(table, [root], root, np.ones((30, 1))))
    assert (step.added, step.deleted) == (added, deleted)


@pytest.mark.parametrize(
    "written", ["`Left-Weight` * log(log)", "`Left-Weight * log(log)`", "Left-Weight * log(`log`)"]
)
def test_an_agent_may_misplace_its_backticks(server, written):
    server.queue(chat(f"Add: {written}"))
    frame, root = uniform(["Left-Weight", "Left", "log"], 30), node(0, None, 0.5, features=["Left"])
    table = Table(Schema(label="y", target="numeric", columns=dict.fromkeys(frame, "number")), frame, noise(30))
    agent = LlmAgent(Endpoint(server.settings(), 100_000), "combiner")
    assert agent.step(Situation(table, [root], root, np.ones((30, 1)))).added == ["`Left-Weight` * log(log)"]


def test_mending_backticks_leaves_quoted_values_alone(server):
    server.queue(chat('Add: `rent type == "low rent type here"`'))
    frame = uniform("a", 30).assign(**{"rent type": ["low rent type here", "other"] * 15})
    schema = Schema(label="y", target="numeric", columns={"a": "number", "rent type": "category"})
    root, agent = node(0, None, 0.5, features=["a"]), LlmAgent(Endpoint(server.settings(), 100_000), "combiner")
    step = agent.step(Situation(Table(schema, frame, noise(30)), [root], root, np.ones((30, 1))))
    assert step.added == ['`rent type` == "low rent type here"']
