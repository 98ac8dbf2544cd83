import pytest

import fest_engine as fest
from fest_engine.bank import bank_path
from fest_engine.bank.connection import Connection
from support.reviews import make_bank, reviews
from support.scripted_server import ScriptedServer
from support.serving import boxes, fit_boxes, query, stored_answers


def test_a_full_disk_is_named_and_the_work_goes_on_once_there_is_room(monkeypatch):
    make_bank(reviews(120))
    fest.propose_features("bank", ["It says great.", "It says poor."])
    [(pages,)] = query("bank", "PRAGMA page_count")
    connect = Connection.__init__

    def with_little_room(self, path):
        connect(self, path)
        self.execute(f"PRAGMA max_page_count = {pages + 2}")

    with ScriptedServer() as judge:
        for name, value in judge.environment().items():
            monkeypatch.setenv(name, value)
        with monkeypatch.context() as full:
            full.setattr(Connection, "__init__", with_little_room)
            with pytest.raises(fest.FestError, match=r"disk is full.*everything saved so far is kept"):
                fest.score_features("bank")
            with pytest.raises(fest.FestError, match="disk is full"):
                make_bank(reviews(2000), "second")
        stored, asked_before = stored_answers("bank"), len(judge.requests)
        assert stored and list(fest.list_banks().banks) == ["bank"]
        assert fest.score_features("bank").status == "done"
    assert not stored & {(r.text, statement) for r in judge.requests[asked_before:] for statement in r.statements}
    assert query("bank", "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096].ljust(len(data), b"\7"),
    ],
    ids=["emptied", "replaced", "cut short", "overwritten"],
)
def test_a_damaged_bank_is_named_left_alone_and_harms_no_other(damage):
    fit_boxes("sound")
    path = bank_path("broken")
    fest.create_bank("broken", boxes(), fest.data_options(label="size"))
    path.write_bytes(damaged := damage(path.read_bytes()))
    for action in (fest.describe_bank, fest.evolve, fest.get_rules):
        with pytest.raises(fest.InputError, match=r"damaged.*Restore a backup"):
            action("broken")
    fest.resume_jobs()
    listed = fest.list_banks().banks
    assert "damaged" in listed["broken"] and "validation" in listed["sound"]
    assert path.read_bytes() == damaged


def test_a_bank_from_a_newer_version_is_refused_unchanged():
    fest.create_bank("future", boxes(), fest.data_options(label="size"))
    query("future", "PRAGMA user_version = 999")
    before = bank_path("future").read_bytes()
    with pytest.raises(fest.ConfigurationError, match=r"newer FEST.*Upgrade"):
        fest.evolve("future")
    assert bank_path("future").read_bytes() == before


def test_a_home_that_cannot_be_made_is_named(home):
    home.write_text("a file, not a folder")
    with pytest.raises(fest.ConfigurationError, match="FEST_HOME"):
        fest.create_bank("boxes", boxes(), fest.data_options(label="size"))
