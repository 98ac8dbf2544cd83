import pytest

from support.control import Banks
from support.scripted_server import ScriptedServer


@pytest.fixture(scope="session")
def banks(tmp_path_factory):
    return Banks(tmp_path_factory.mktemp("banks"))


@pytest.fixture
def bank(banks, quick_fits):
    return banks


@pytest.fixture
def judge(monkeypatch):
    """An endpoint that says yes when a statement's last word is in the text."""
    with ScriptedServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
