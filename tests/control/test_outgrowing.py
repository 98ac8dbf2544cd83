"""A bank whose first rows were unlike those that came later."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.features.bans import Bans
from fest_engine.proposing.text.corpus import Corpus
from support.control import edit, feature, refit
from support.reviews import PRAISE, count_of, make_bank, reviews
from support.serving import query
from support.tables import brief_of

pytestmark = pytest.mark.usefixtures("quick_fits")


def added(frame):
    return " ".join(fest.add_data("b", frame).finished().notes)


@pytest.mark.parametrize("column", ["author", "question"])
def test_what_repeats_only_in_added_rows_becomes_their_group(column):
    names = (
        reviews(60, 1).text if column == "question" else pd.Series([f"a{chr(97 + n // 9)}{n % 9}" for n in range(60)])
    )
    first = names[:30] if column == "question" else names[:10].repeat(3)
    make_bank(reviews(30).assign(**{column: first.to_numpy()}), "b")
    later = reviews(180, 2).assign(**{column: names[30:].repeat(6).to_numpy()})
    assert f"{column!r} repeats now" in added(later)
    spans = query("b", "SELECT count(DISTINCT split), min(split) FROM samples WHERE id > 30 GROUP BY group_key")
    assert {count for count, _ in spans} == {1} and len({split for _, split in spans}) == 3
    assert fest.add_data("b", later).finished().added == {}


def test_earlier_rows_are_still_known_once_a_group_replaces_the_id():
    rows = reviews(260).assign(post_id=[f"p{n}" for n in range(260)])
    rows["author"] = [f"user{n if n < 80 else 100 + n // 6}" for n in range(260)]
    make_bank(rows[:80], "b")
    assert "'author' repeats now" in added(rows[80:])
    assert fest.add_data("b", rows[75:85]).finished().added == {}


def orders(first, count, per_customer):
    rng, numbers = np.random.default_rng(first), np.arange(first, first + count)
    cells = {"qty": rng.integers(1, 30, count), "age": rng.integers(20, 60, count), "label": rng.choice([*"ab"], count)}
    return pd.DataFrame({"order_id": numbers, "customer_id": numbers // per_customer + 3 * first, **cells})


def test_earlier_rows_keep_their_ids_beside_a_group_and_join_it_when_they_come_back():
    make_bank(first := orders(0, 200, 1), "b")
    done = fest.add_data("b", orders(200, 200, 4)).finished()
    assert "repeats now" in " ".join(done.notes) and (sum(done.added.values()), done.labels_corrected) == (200, 0)
    fest.add_data("b", orders(400, 40, 4).assign(order_id=range(40)))
    assert query("b", "SELECT count(DISTINCT group_key) FROM samples WHERE id <= 200") == [(200,)]
    corrected = fest.add_data("b", first[:20].replace({"label": {"a": "b", "b": "a"}})).finished()
    assert (corrected.added, corrected.labels_corrected) == ({}, 20)
    fest.add_data("b", first.assign(age=first.age + 50))
    splits = query("b", "SELECT split FROM samples ORDER BY id")
    assert splits[440:] == splits[:200]


def test_where_inputs_repeat_records_are_known_by_their_ids_unless_those_were_dealt_afresh():
    make_bank(first := orders(0, 300, 1).assign(age=lambda rows: rows.age // 20).drop(columns="customer_id"), "b")
    assert fest.add_data("b", first.sample(100, random_state=0)).finished().added == {}
    others = first.sample(100, random_state=1).assign(order_id=range(100))
    assert sum(fest.add_data("b", others).finished().added.values()) == 100


def test_two_sorted_exports_that_both_count_from_one_are_different_records():
    def month(seed):
        rows = pd.DataFrame({"qty": np.sort(np.random.default_rng(seed).integers(1, 40, 1500))})
        return rows.assign(id=range(1500), label=np.where(rows.qty > 20, "a", "b"))

    make_bank(month(0), "b", keep=["qty"])
    assert sum(fest.add_data("b", month(1)).finished().added.values()) == 1500


def test_added_pairs_of_a_few_entries_make_a_tournament():
    make_bank(pd.DataFrame({"a": reviews(30, 2).text, "b": reviews(30, 3).text, "label": [*"ab"] * 15}), "b")
    entries, (first, second) = reviews(20, 1).text.to_numpy(), np.triu_indices(20, 1)
    assert "known entries" in added(pd.DataFrame({"a": entries[first], "b": entries[second], "label": "a"}))


def test_a_leak_that_few_rows_hid_is_named_until_it_is_banned():
    frame = reviews(200)
    frame["text"] += np.where(frame.label == "good", " zzflag", "")
    make_bank(frame[:20], "b")
    fest.add_data("b", frame)
    fest.propose_features("b", expressions=[count_of(PRAISE)])
    fest.score_features("b")
    assert "'zzflag' nearly decides" in refit(model="tree").summary
    edit("ban", words=["zzflag"])
    assert "nearly decides" not in refit(model="tree").summary


def test_a_callers_dropped_feature_runs_again_once_rows_are_added(judge, monkeypatch):
    monkeypatch.setattr("fest_engine.loop.proposing.proposers", lambda _: [])
    frame = reviews(200)
    frame.loc[40:, "text"] += np.where(frame.label[40:] == "good", " Hooray", "")
    make_bank(frame[:40], "b")
    fest.propose_features("b", expressions=[count_of(["hooray"])])
    fest.score_features("b")
    assert feature("f1").status == "dropped"
    fest.add_data("b", frame)
    assert [one.id for one in fest.evolve("b", model="tree").finished().features] == ["f1"]


def test_the_miner_does_not_see_words_that_are_spoken_for():
    frame = reviews(60)
    brief = brief_of(frame[["text"]], frame.label == "good", text="text")
    assert "great" in Corpus(brief, "text").terms
    brief.spoken_for = Bans(words=["great"])
    corpus = Corpus(brief, "text")
    assert not any("great" in term for term in corpus.terms) and corpus.counts.shape[1] == len(corpus.terms) > 20


def test_a_note_says_what_only_a_new_bank_can_read():
    make_bank(reviews(80).assign(note=["Called back.", *[""] * 79]), "b")
    german = [f"Das Zimmer {number} war sehr sauber und wir haben gut geschlafen." for number in range(30)]
    notes = added(reviews(30, 1).assign(text=german, note=german))
    assert "'note' varies now" in notes and "not English" in notes
