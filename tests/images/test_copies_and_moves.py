"""Images that are saved again, moved or lost."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fest_engine as fest
from fest_engine.data.images import miniature
from support.drawings import TEAL, block, posts
from support.serving import query


def photo(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(255, size=(3, 4, 3), dtype="uint8")).resize((400, 300))


def test_a_picture_in_another_size_or_format_stays_in_its_split_also_when_added_later(tmp_path):
    for seed in range(40):
        for folder in ("first", "later"):
            (tmp_path / folder / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        photo(seed).save(tmp_path / "first" / "ab"[seed % 2] / f"{seed}.png")
        photo(seed).resize((200, 150)).save(tmp_path / "first" / "ab"[seed % 2] / f"{seed}.jpg", quality=85)
        photo(seed).save(tmp_path / "later" / "ab"[seed % 2] / f"{seed}.webp")
    fest.create_bank("b", tmp_path / "first", fest.data_options())
    assert sum(fest.add_data("b", tmp_path / "later").finished().added.values()) == 40
    rows = pd.DataFrame(
        query("b", "SELECT split, json_extract(data, '$.image') FROM samples"), columns=["split", "path"]
    )
    assert rows.split.nunique() == 3
    assert set(rows.groupby(rows.path.str.extract(r"(\d+)\.\w+$")[0]).split.nunique()) == {1}


@pytest.fixture
def folder(tmp_path):
    fest.create_bank("b", folder := posts(tmp_path / "posts"), fest.data_options())
    fest.propose_features("b", expressions=[f'colour_share(image, "{TEAL}")'])
    fest.score_features("b")
    fest.fit_tree("b")
    return folder


def test_a_bank_whose_folder_has_moved_says_so_and_add_data_finds_it_again(folder):
    moved = folder.rename(folder.with_name("moved"))
    for step in (fest.evaluate, fest.evolve):
        with pytest.raises(fest.FestError, match="no longer where they were"):
            step("b").finished()
    assert len(fest.query_rules("b").rules) == 2 and fest.render("b", "report")
    (moved / "ours" / "0.png").rename(moved / "rivals" / "misfiled.png")
    done = fest.add_data("b", moved).finished()
    assert (done.added, done.labels_corrected, done.already_known) == ({}, 1, 79)
    tested = fest.evaluate("b").finished()
    assert (tested.times_test_rows_scored, tested.rows_with_unknowns) == (1, 0)


def test_images_stay_known_through_an_upgrade_and_when_moved_and_saved_again_in_turn(folder, monkeypatch):
    monkeypatch.setattr("fest_engine.bank.lookup.software", lambda: "newer")
    for turn in range(2):
        folder = folder.rename(folder.with_name(f"moved {turn}"))
        assert fest.add_data("b", folder).finished().added == {}
        for path in folder.glob("ours/*.png"):
            path.write_bytes(path.read_bytes() + b"\0")
        assert fest.add_data("b", folder).finished().added == {}


def test_missing_images_are_named_and_a_table_of_nothing_else_is_refused(folder):
    table, out, model = (folder.with_name(name) for name in ("new.csv", "out.csv", "model.json"))
    table.write_text("image\nours/0.png\nours/1.png\n")
    fest.export("b", "model", model)
    for predict in (lambda: fest.predict("b", table, out).finished(), lambda: fest.load_model(model).predict(table)):
        with pytest.raises(fest.FestError, match="2 of 2 image"):
            predict()
    table.write_text("image\nposts/ours/0.png\nours/1.png\n")
    assert fest.predict("b", table, out).finished().notes[0].startswith("1 of 2 image(s) do not exist")
    assert "do not exist" in fest.explain_sample("b", row={"image": str(folder / "typo.png")}).warning


def test_a_single_image_is_predicted(folder):
    out = folder.with_name("out.csv")
    assert fest.predict("b", folder / "ours" / "0.png", out).finished().predictions == {"ours": 1}


def test_white_logos_on_nothing_can_be_seen_and_are_not_copies_of_each_other(tmp_path):
    paths = [
        str(block(tmp_path / f"{left}.png", "white", (left, 20, left + 30, 80), background=(0,) * 4, mode="RGBA"))
        for left in (5, 60)
    ]
    assert np.abs(miniature(paths[0]).astype(int) - miniature(paths[1])).max() > 200
    darkest, lightest = Image.open(io.BytesIO(fest.jpeg(paths[0], 100))).convert("L").getextrema()
    assert darkest < 50 and lightest > 240


def test_moved_images_are_neither_mistakes_nor_new_rows(folder, tmp_path):
    moved = folder.rename(folder.with_name("moved"))
    matrix = partial(fest.export, format="matrix", out=tmp_path / "matrix.csv")
    for call in (fest.get_examples, matrix, partial(fest.query_rules, mistakes="all")):
        with pytest.raises(fest.FestError, match="no longer where they were"):
            call("b")
    scored = fest.evaluate("b", moved).finished()
    assert (scored.score.rows, scored.times_test_rows_scored) == (fest.describe_bank("b").rows["test"], 1)


def test_a_moved_image_is_found_although_its_caption_has_changed(folder):
    moved = folder.rename(folder.with_name("moved"))
    for caption in moved.rglob("*.txt"):
        caption.write_text(caption.read_text("utf-8") + " #ad", "utf-8")
    fest.add_data("b", moved)
    assert fest.fit_tree("b").finished().features
