import pytest

from fest_engine.endpoint import Endpoint
from fest_engine.judging.chat import ChatJudge
from fest_engine.judging.decisions import DecisionsJudge
from support.scripted_server import MODEL, ScriptedServer


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("fest_engine.endpoint.transport.FIRST_PAUSE_SECONDS", 0)


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def endpoint(server):
    return Endpoint(server.settings(), 1_000_000)


@pytest.fixture
def chat_judge(endpoint):
    return ChatJudge(endpoint, MODEL)


@pytest.fixture(params=[ChatJudge, DecisionsJudge])
def kind(request):
    return request.param


@pytest.fixture
def judge(kind, endpoint):
    return kind(endpoint, MODEL)
