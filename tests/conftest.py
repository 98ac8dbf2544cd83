import os

import pytest
from hypothesis import settings

# Tests run in two processes, and threads that wait for a busy core only slow both.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty FEST_HOME, its own root folder and none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith(("FEST_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("FEST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FEST_ROOTS", str(tmp_path))
    return tmp_path / "home"


@pytest.fixture
def anyio_backend():
    return "asyncio"
