import os

import pytest
from hypothesis import settings

# Tests run in two processes, and threads that wait for a busy core only slow both.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The hub's client overflows on a timeout of over 24 days, which is how some mirrors ask for none.
if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), 1_000_000))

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
def quick_fits(monkeypatch):
    """Two folds, once, for tests that fit many models and do not depend on how well their size is chosen."""
    monkeypatch.setattr("fest_engine.models.selection.FOLDS", 2)
    monkeypatch.setattr("fest_engine.models.selection.REPEATED_UNDER_ROWS", 0)


@pytest.fixture
def anyio_backend():
    return "asyncio"
