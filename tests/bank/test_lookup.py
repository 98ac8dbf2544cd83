"""Added rows are placed by an index, and must land where a comparison with every row would put them."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd

import fest_engine as fest
from fest_engine.bank import lookup
from fest_engine.bank.samples import SampleStore
from support.drawings import block
from support.reviews import make_bank
from support.serving import query

N = 200


def texts(seed=0, rows=N):
    return [" ".join(f"w{word}" for word in row) for row in np.random.default_rng(seed).integers(3000, size=(rows, 30))]


def table(labels=("yes", "no"), **columns):
    frame = pd.DataFrame(columns)
    return frame.assign(label=np.random.default_rng(0).choice(labels, len(frame)))


def splits():
    return [split for (split,) in query("b", "SELECT split FROM samples ORDER BY id")]


def add(frame):
    before = len(splits())
    fest.add_data("b", frame).finished()
    return splits()[before:]


def test_added_rows_join_their_near_duplicates_or_group_and_the_rest_restore_the_shares():
    make_bank(table(text=texts(), user=[f"u{n}" for n in range(N)]), "b", group="user")
    users = [f"new{n}" for n in range(50)] + [f"U{n}" for n in range(50, 100)] + [""] * 100
    reworded = [f"{text.upper()}, and more" for text in texts()[:50]]
    assert add(table(text=reworded + texts(1, 150), user=users))[:100] == splits()[:100]
    assert Counter(splits()) == {"train": 260, "validation": 80, "test": 60}


def test_a_row_joins_one_that_was_itself_added_later():
    make_bank(table(text=texts()), "b")
    first = add(table(text=texts(1, 40)))
    assert len(set(first)) == 3 and add(table(text=[f"So {text}" for text in texts(1, 40)])) == first


def test_a_copy_joins_its_original_although_it_resembles_a_row_of_another_split():
    pairs = [text for start in texts(0, 30) for text in (f"{start} one of three", f"{start} or else none")]
    make_bank(table(text=pairs + texts(1, 140), split=["train", "test"] * 100), "b")
    assert set(add(table(text=[f"{text}!" for text in pairs[1::2]]))) == {"test"}


def test_a_pair_joins_those_that_share_a_side_in_either_place():
    make_bank(table(("a", "b"), a=texts(), b=texts(1)), "b", pair=("a", "b"))
    assert add(table(("a", "b"), a=texts(2, 50), b=texts()[:50])) == splits()[:50]


def test_evaluate_scores_a_new_text_against_a_known_one_but_not_a_known_pair(tmp_path):
    make_bank(known := table(("a", "b"), a=texts(), b=texts(1)), "b", pair=("a", "b"))
    fest.propose_features("b", expressions=["characters(text)"])
    fest.fit_tree("b", allow_constant=True)
    pd.concat([known, known[:50].assign(b=texts(2, 50))]).to_csv(tmp_path / "new.csv", index=False)
    assert fest.evaluate("b", tmp_path / "new.csv").finished().score.rows == 30 + 50


def test_a_copied_image_is_known_and_joins_its_original_under_another_caption(tmp_path):
    images = [str(block(tmp_path / f"{n}.png", box=(0, 0, 9 + n, 9))) for n in range(40)]
    make_bank(table(image=images, text=texts(0, 40)), "b")
    copied = [shutil.copy(image, f"{image}.png") for image in images]
    assert add(table(image=copied, text=texts(0, 40))) == []
    assert add(table(image=copied, text=texts(1, 40))) == splits()[:40]


def test_texts_from_one_template_still_restore_the_shares():
    (template,) = texts(rows=1)
    filled = [f"{template} order {n} of {7 * n}" for n in range(2100)]
    make_bank(table(text=filled[:2000]), "b")
    assert Counter(add(table(text=filled[2000:2020]))) == {"train": 13, "validation": 4, "test": 3}


def test_dated_rows_are_held_out_only_if_they_are_not_older_than_the_held_out_ones():
    def dated(seed, start):
        return table(x=np.random.default_rng(seed).normal(size=N).round(4), day=pd.date_range(start, periods=N))

    make_bank(dated(0, "2024-01-01"), "b")
    assert set(add(dated(1, "2020-01-01"))) == {"train"}
    assert add(dated(2, "2026-01-01")) == ["train"] * 130 + ["validation"] * 40 + ["test"] * 30


def test_adding_reads_only_the_rows_that_are_related(monkeypatch):
    make_bank(frame := table(text=texts(0, 1000)), "b")
    read, typed = [], SampleStore._typed
    monkeypatch.setattr(SampleStore, "_typed", lambda store, rows: read.extend(rows) or typed(store, rows))
    assert len(add(pd.concat([frame[:3], table(text=texts(1, 20))]))) == 20
    assert [number for number, *_ in read] == [1, 2, 3]


def test_an_index_that_other_software_made_is_made_again(monkeypatch):
    make_bank(frame := table(text=texts()), "b")
    query("b", "UPDATE sample_keys SET key = -key")
    monkeypatch.setattr(lookup, "software", lambda: "newer")
    monkeypatch.setattr(lookup, "ROWS_AT_ONCE", 70)
    assert add(frame) == []
    assert query("b", "SELECT count(*) FROM sample_keys WHERE key < 0") == [(0,)]
