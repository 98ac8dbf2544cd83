import subprocess
import sys

import pytest

from fest_engine.endpoint import Endpoint, uses_decisions
from fest_engine.endpoint.address import Address
from fest_engine.endpoint.doctor import check_endpoint
from fest_engine.endpoint.providers import HOSTED, OLLAMA, OTHER, provider_at
from fest_engine.errors import ConfigurationError, ProviderError
from fest_engine.judging.chat import ChatJudge
from fest_engine.settings import Settings
from support.asking import TRUTH, probabilities
from support.scripted_server import MODEL, Response, chat, error


@pytest.mark.parametrize(
    ("url", "name", "cap_field"),
    [
        ("https://eu.api.openai.com/v1", "OpenAI", "max_completion_tokens"),
        ("https://api.anthropic.com/v1/", "Anthropic", "max_tokens"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "Gemini", "max_tokens"),
        ("https://openrouter.ai/api/v1", "OpenRouter", "max_tokens"),
        ("http://localhost:11434/v1", OLLAMA.name, "max_tokens"),
        ("http://localhost:8080/v1", OTHER.name, "max_tokens"),
        ("https://api.openai.com.example.org/v1", OTHER.name, "max_tokens"),
    ],
)
def test_the_provider_is_read_from_the_url(url, name, cap_field):
    provider = provider_at(url)
    assert provider.name == name
    assert provider.dialect.parameters(50, 0.1)[cap_field] == 50


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"llm_model": "gpt-6-luna"}, True),
        ({"llm_model": "large", "judge_model": "gpt-6-luna"}, True),
        ({"llm_model": "large"}, False),
        ({"judge_model": "gpt-6-luna"}, False),
        ({"llm_model": "gpt-6-luna", "base_url": "http://127.0.0.1:8000/v1"}, False),
    ],
)
def test_decisions_is_chosen_only_where_it_is_served(given, expected):
    assert uses_decisions(Settings(**given)) is expected


@pytest.mark.parametrize(
    "given", [{"base_url": "localhost:8000"}, {"base_url": "http://a:secret@b:port/"}, {"api_key": "secret\nkey"}]
)
def test_an_unusable_setting_is_named_and_not_shown(given):
    with pytest.raises(ConfigurationError, match="OPENAI_") as raised:
        Address(Settings(**given))
    assert "secret" not in str(raised.value)


def test_only_hosted_providers_need_a_key(server, monkeypatch):
    assert probabilities(ChatJudge(Endpoint(server.settings(api_key=None), 10_000), MODEL)) == TRUTH
    monkeypatch.setitem(HOSTED, "127.0.0.1", HOSTED["api.openai.com"])
    with pytest.raises(ConfigurationError, match="OPENAI_API_KEY"):
        Endpoint(server.settings(api_key=None), 10_000)


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("temperature", error(400, "`temperature` is deprecated for this model.")),
        ("max_tokens", error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")),
        ("reasoning_effort", Response([{"error": {"message": 'Unknown name "reasoning_effort"'}}], 400)),
        ("reasoning_effort", Response({"detail": "Unexpected fields in the request: {'reasoning_effort'}"}, 422)),
    ],
)
def test_a_rejected_parameter_is_dropped_for_the_rest_of_the_run(server, chat_judge, field, complaint):
    server.script = lambda request: complaint if field in request.body else None
    assert probabilities(chat_judge) == TRUTH
    server.requests.clear()
    assert probabilities(chat_judge) == TRUTH
    assert len(server.requests) == 1
    assert all(request.cap for request in server.requests)


def test_any_other_rejection_is_quoted(server, judge):
    server.script = lambda request: error(400, "This model does not read images")
    with pytest.raises(ProviderError, match="does not read images"):
        probabilities(judge)


@pytest.mark.parametrize("thought", [None, "<think>Let me see"])
def test_a_model_that_must_think_is_given_room(server, chat_judge, thought):
    server.script = lambda request: chat(thought, "length") if request.cap < 1000 else chat("<think>No?</think> Yes.")
    assert probabilities(chat_judge, statements=["It is red."]) == [1.0]
    assert len(server.requests) == 2


def test_a_server_that_ignores_the_reply_limit_is_refused(server, chat_judge):
    server.script = lambda request: chat("Yes.", usage={"prompt_tokens": 9, "total_tokens": 900})
    assert probabilities(chat_judge, statements=["It is red."]) == [1.0]
    with pytest.raises(ProviderError, match="ignores the limit"):
        probabilities(chat_judge, statements=["It is red."])
    assert "max_completion_tokens" in server.requests[1].body


@pytest.mark.parametrize(("words", "read", "expected"), [(3000, 4096, None), (9000, 3500, None), (3000, 3500, 0.0)])
def test_an_answer_about_a_prompt_that_ollama_cut_is_unknown(server, chat_judge, words, read, expected):
    server.queue(chat("No.", system_fingerprint="fp_ollama", usage={"prompt_tokens": read, "total_tokens": read + 2}))
    assert probabilities(chat_judge, ["word " * words], ["It is red."]) == [expected]


def test_the_doctor_reports_each_step(server):
    server.answer = lambda text, statement: "damaged" in statement
    assert [(check.name, check.ok) for check in check_endpoint(server.settings())] == [
        ("endpoint", True),
        ("model", True),
        ("judge", True),
    ]
    server.answer = lambda text, statement: True
    assert "larger model" in check_endpoint(server.settings(judge="decisions"))[-1].detail
    server.queue("bad key")
    last = check_endpoint(server.settings())[-1]
    assert (last.name, last.ok, "OPENAI_API_KEY" in last.detail) == ("model", False, True)


@pytest.mark.parametrize(("judge_setting", "ok"), [("auto", True), ("chat", False)])
def test_the_doctor_sends_nothing_without_a_model(server, judge_setting, ok):
    assert [check.ok for check in check_endpoint(server.settings(llm_model=None, judge=judge_setting))] == [ok]
    assert not server.requests


def test_usage_is_imported_without_openai():
    code = "import sys; from fest_engine.endpoint import Usage; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
