import shutil
import sqlite3
from contextlib import closing

import pytest

import fest_engine as fest
from fest_engine.bank import bank_path
from support.scripted_server import ScriptedServer
from support.shapes import discs, fit, shapes, sixteen_leaves, stays


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("shelf")


@pytest.fixture
def bank(shelf, home, tmp_path, monkeypatch, quick_fits):
    """Gives a fresh copy of the bank `SHAPE-MODEL`, which is fitted once for all tests."""
    monkeypatch.chdir(tmp_path)

    def copy(name):
        shape, model = name.split("-")
        if (kept := shelf / f"{name}.db").exists():
            home.mkdir(exist_ok=True)
            shutil.copy(kept, bank_path(name))
        else:
            fit(name, sixteen_leaves() if shape == "big" else shapes()[shape], model)
            with closing(sqlite3.connect(bank_path(name))) as db:
                db.execute("VACUUM INTO ?", [str(kept)])
        return name

    return copy


@pytest.fixture
def image_bank(tmp_path, quick_fits):
    fit("discs", discs(tmp_path), "tree")
    return "discs"


@pytest.fixture
def endpoint(monkeypatch):
    with ScriptedServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def judged_bank(endpoint, quick_fits):
    """Judged by a scripted endpoint, whose evidence is the start of a text."""
    fest.create_bank("judged", stays(), fest.data_options(label="label"))
    fest.propose_features("judged", ["It mentions a garden.", "It mentions a kettle."])
    fest.score_features("judged")
    fest.fit_tree("judged", model="tree")
    return "judged"
