import logging
import socket
import traceback

import pytest

from fest_engine.endpoint import Endpoint
from fest_engine.errors import ConfigurationError, FestError, ProviderError
from fest_engine.judging.chat import ChatJudge
from fest_engine.settings import Settings
from support.asking import TRUTH, numbered_texts, probabilities, questions_about
from support.scripted_server import KEY, MODEL, Response, error


@pytest.mark.parametrize("fault", ["429", "500", "dropped", "error with 200", "not json"])
def test_a_passing_fault_ends_in_the_right_answers(server, endpoint, judge, fault):
    server.queue(fault, fault)
    assert probabilities(judge) == TRUTH
    assert endpoint.usage.requests == len(server.requests) == 3


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [("429", "FEST_CONCURRENCY"), ("500", "Check the server"), ("dropped", "dropped"), ("error with 200", "502")],
)
def test_a_lasting_fault_is_a_provider_error(server, judge, fault, remedy):
    server.script = lambda request: fault
    with pytest.raises(ProviderError, match=remedy):
        probabilities(judge)


def test_a_timeout_is_retried_and_counted(server):
    server.queue("timeout")
    endpoint = Endpoint(server.settings(timeout_seconds=1), 100_000)
    assert probabilities(ChatJudge(endpoint, MODEL)) == TRUTH
    assert endpoint.usage.tokens >= server.tokens


def test_lasting_timeouts_name_the_setting(server):
    server.script = lambda request: "timeout"
    with pytest.raises(ProviderError, match="FEST_TIMEOUT_SECONDS"):
        probabilities(ChatJudge(Endpoint(server.settings(timeout_seconds=0.05), 100_000), MODEL))


def test_a_server_that_is_not_running_costs_nothing():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        endpoint = Endpoint(Settings(llm_model=MODEL, base_url=url, timeout_seconds=1), 100_000)
        with pytest.raises(ProviderError, match="Start the server"):
            probabilities(ChatJudge(endpoint, MODEL))
    assert endpoint.usage.tokens == 0


@pytest.mark.parametrize(
    ("fault", "raised", "remedy"),
    [
        ("bad key", ConfigurationError, "OPENAI_API_KEY"),
        (Response([{"error": {"message": "API key not valid."}}], 400), ConfigurationError, "OPENAI_API_KEY"),
        ("unknown model", ConfigurationError, "FEST_LLM_MODEL"),
        ("no quota", ProviderError, "Add credit"),
        (error(400, "Your credit balance is too low"), ProviderError, "Add credit"),
        (Response({"error": {"code": 402, "message": "Payment required"}}), ProviderError, "Add credit"),
        (error(429, "Slow down", retry_after="300"), ProviderError, "in 300 seconds"),
    ],
)
def test_what_retrying_cannot_cure_stops_after_one_request(server, judge, fault, raised, remedy):
    server.script = lambda request: fault
    with pytest.raises(raised, match=remedy):
        probabilities(judge, numbered_texts(40))
    assert len(server.requests) == 1


def test_every_answer_paid_for_arrives_before_the_error(server, judge):
    server.latency = 0.02
    server.queue(*[None] * 10, "no quota")
    found = {}
    with pytest.raises(ProviderError):
        for batch in judge.answer(questions_about(numbered_texts(200)), lambda: False):
            found |= batch
    assert len(found) == 3 * (len(server.requests) - 1) < 600


def test_a_rate_limited_server_is_not_flooded(server, judge):
    server.latency = 0.01
    server.script = lambda request: "429" if server.in_flight > 3 else None
    assert probabilities(judge, numbered_texts(60)) == TRUTH * 60
    assert len(server.requests) < 120


def test_a_sample_too_long_for_the_model_is_unknown(server, judge, caplog):
    server.script = lambda request: "too long" if "Day 0" in request.text else None
    assert probabilities(judge, numbered_texts(2)) == [None] * 3 + TRUTH
    assert "longer context" in caplog.text


@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
def test_secrets_reach_no_error_log_or_identity(server, kind, caplog, status):
    caplog.set_level(logging.DEBUG)
    secrets = [KEY, "the-user", "the-password", "path-token", "query-token"]
    url = server.url.replace("//", f"//{secrets[1]}:{secrets[2]}@") + f"/{secrets[3]}?key={secrets[4]}"
    server.script = lambda request: error(status, f"{request.headers['authorization']} {request.path} {secrets}")
    judge = kind(Endpoint(server.settings(base_url=url), 1_000_000), MODEL)
    with pytest.raises(FestError) as raised:
        probabilities(judge)
    sent = server.requests[0]
    assert sent.path.startswith("/v1/path-token/") and sent.path.endswith("?key=query-token")
    assert sent.headers["authorization"].startswith("Basic ")
    shown = "".join(traceback.format_exception(raised.value)) + caplog.text + judge.identity
    assert not [secret for secret in [*secrets, sent.headers["authorization"]] if secret in shown]


@pytest.mark.parametrize(
    "fault", [error(429, "Quota exceeded for input token count a minute."), error(400, "The output limit was reached.")]
)
def test_a_limit_that_passes_or_can_be_raised_costs_no_answer(server, chat_judge, fault):
    server.queue(fault)
    assert probabilities(chat_judge) == TRUTH


def test_a_judge_that_answers_nothing_is_an_error_but_a_run_of_refused_samples_is_not(server, judge):
    server.answer = lambda text, statement: True if "parcel" in text else None
    assert probabilities(judge, numbered_texts(50)) == [None] * 150
    server.answer = lambda text, statement: None
    with pytest.raises(ProviderError, match="nor about a harmless one"):
        probabilities(judge, numbered_texts(50))
