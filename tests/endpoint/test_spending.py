import threading

import pytest

from fest_engine.endpoint import Endpoint, Usage
from fest_engine.endpoint.concurrency import Slot, Throttle
from fest_engine.errors import CapReachedError, ConfigurationError
from fest_engine.judging.base import Item
from fest_engine.judging.chat import ChatJudge
from fest_engine.prompts import Prompt
from fest_engine.settings import load_settings
from support.asking import TRUTH, numbered_texts, probabilities, questions_about
from support.scripted_server import MODEL, chat

HELLO = Prompt("hello", "Be brief.", "Say hello.")


def test_a_key_and_an_address_alone_turn_nothing_on(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, server.environment()[name])
    with pytest.raises(ConfigurationError, match="FEST_LLM_MODEL"):
        Endpoint(load_settings(), 1000)
    assert not server.requests


def test_usage_is_what_the_server_reported(server):
    server.queue(chat("Hello.", usage={"prompt_tokens": 100, "completion_tokens": 4, "total_tokens": 110}))
    endpoint = Endpoint(server.settings(input_price=1000, output_price=20_000), 1000)
    assert endpoint.text(HELLO, reply_tokens=20) == "Hello."
    assert endpoint.usage.model_dump() == {"requests": 1, "tokens": 110, "dollars": pytest.approx(0.3)}


def test_a_reply_without_usage_counts_as_its_bound(server, endpoint):
    server.queue(chat("Hello.", usage=None))
    endpoint.text(HELLO, reply_tokens=20)
    assert endpoint.usage.tokens > server.tokens
    assert endpoint.usage.dollars is None


def test_a_request_that_could_pass_the_cap_is_not_sent(server):
    endpoint = Endpoint(server.settings(), 100)
    with pytest.raises(CapReachedError, match="FEST_MAX_TOKENS"):
        endpoint.text(HELLO, reply_tokens=100)
    assert (server.requests, endpoint.usage) == ([], Usage())


@pytest.mark.parametrize("lost", [0, 3])
def test_the_cap_holds_with_requests_in_flight_and_replies_lost(server, kind, lost):
    server.latency = 0.02
    server.queue(None, *["dropped"] * lost)
    endpoint, found = Endpoint(server.settings(), 6000), {}
    with pytest.raises(CapReachedError):
        for batch in kind(endpoint, MODEL).answer(questions_about(numbered_texts(300)), lambda: False):
            found |= batch
    assert server.tokens <= endpoint.usage.tokens <= 6000
    assert endpoint.usage.tokens > 5000
    assert server.most_in_flight > 1
    assert len(found) == 3 * (len(server.requests) - lost)


def test_a_prompt_that_a_gateway_adds_is_allowed_for(server):
    usage = {"prompt_tokens": 3000, "completion_tokens": 1, "total_tokens": 3001}
    server.script = lambda request: chat("Yes.", usage=usage)
    with pytest.raises(CapReachedError):
        probabilities(ChatJudge(Endpoint(server.settings(), 20_000), MODEL), numbered_texts(30), ["It is red."])
    assert server.tokens <= 20_000


def test_a_sample_takes_one_request_and_concurrency_is_bounded(server, kind):
    server.latency = 0.02
    judge = kind(Endpoint(server.settings(concurrency=4), 1_000_000), MODEL)
    texts = numbered_texts(24)
    assert probabilities(judge, texts) == TRUTH * 24
    assert len(server.requests) == 24
    assert 1 < server.most_in_flight <= 4
    assert 0.5 < judge.estimate_tokens([Item(text) for text in texts], 3) / server.tokens < 2


def test_stopping_keeps_what_was_in_flight_and_starts_no_more(server, judge):
    server.latency = 0.02
    found, threads = {}, set()

    def stop():
        threads.add(threading.current_thread())
        return len(found) >= 9

    for batch in judge.answer(questions_about(numbered_texts(200)), stop):
        found |= batch
    assert 9 <= len(found) == 3 * len(server.requests) < 200
    assert threads == {threading.current_thread()}


def test_a_slow_server_is_sent_no_more_than_it_can_finish_in_time(monkeypatch):
    monkeypatch.setattr("fest_engine.endpoint.concurrency.time", type("Clock", (), {"monotonic": lambda: 30.0}))
    throttle = Throttle(16, timeout_seconds=120)
    throttle.answered(Slot("long", started=0, place=1))
    throttle.answered(Slot("short", started=29, place=1))
    assert [throttle.limit(kind) for kind in ("long", "short", "new")] == [2, 16, 1]
