import gc
import os
import ssl
from functools import cache

import pytest
from hypothesis import settings

# Tests run in two processes, and threads that wait for a busy core only slow both.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The hub's client overflows on a timeout of over 24 days, which is how some mirrors ask for none.
if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), 1_000_000))

# Every job that has an endpoint would read the system's certificates again, which takes longer than most such tests.
ssl.create_default_context = cache(ssl.create_default_context)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Otherwise every full collection of garbage walks through all of PyTorch's objects.
    gc.freeze()


def pytest_sessionfinish():
    # Or PyTorch's compiler reports its frozen objects as leaks.
    gc.unfreeze()


@pytest.fixture(autouse=True, scope="session")
def without_waiting_for_the_disk():
    """That guards only against a power cut, and took a twentieth of the tests' time."""
    from fest_engine.bank.connection import Connection

    connect = Connection.__init__

    def unsynced(db, path):
        connect(db, path)
        db.execute("PRAGMA synchronous = OFF")

    Connection.__init__ = unsynced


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
