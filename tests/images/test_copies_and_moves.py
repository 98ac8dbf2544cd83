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
    return Image.fromarray(np.random.default_rng(seed).integers(255, size=(3, 4, 3), dtype="uint8")).resize((200, 150))


def test_a_picture_in_another_size_or_format_stays_in_its_split_also_when_added_later(tmp_path):
    for seed in range(40):
        for folder in ("first", "later"):
            (tmp_path / folder / "ab"[seed % 2]).mkdir(parents=True, exist_ok=True)
        photo(seed).save(tmp_path / "first" / "ab"[seed % 2] / f"{seed}.png")
        photo(seed).resize((140, 105)).save(tmp_path / "first" / "ab"[seed % 2] / f"{seed}.jpg", quality=85)
        photo(seed).save(tmp_path / "later" / "ab"[seed % 2] / f"{seed}.webp")
    fest.create_bank("b", tmp_path / "first", fest.data_options())
    assert sum(fest.add_data("b", tmp_path / "later").finished().added.values()) == 40
    rows = pd.DataFrame(
        query("b", "SELECT split, json_extract(data, '$.image') FROM samples"), columns=["split", "path"]
    )
    assert rows.split.nunique() == 3
    assert set(rows.groupby(rows.path.str.extract(r"(\d+)\.\w+$")[0]).split.nunique()) == {1}


@pytest.fixture
def folder(tmp_path, quick_fits):
    fest.create_bank("b", folder := posts(tmp_path / "posts"), fest.data_options())
    fest.propose_features("b", expressions=[f'colour_share(image, "{TEAL}")'])
    fest.score_features("b")
    fest.fit_tree("b", model="tree")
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


def splits_by_picture():
    rows = query("b", "SELECT json_extract(data, '$.image'), split FROM samples")
    return [(miniature(path).tobytes(), split) for path, split in rows]


def test_renumbered_files_keep_their_rows_and_are_not_read_as_those_whose_names_they_took(folder):
    before, files = splits_by_picture(), sorted(folder.glob("*/*.png"))
    by_class = [files[:40], files[40:]]
    for paths in by_class:
        for path, content in zip(paths[1:] + paths[:1], [path.read_bytes() for path in paths], strict=True):
            path.write_bytes(content)
    with pytest.raises(fest.FestError, match="no longer where they were"):
        fest.get_examples("b")
    done = fest.add_data("b", folder).finished()
    assert (done.added, done.labels_corrected, splits_by_picture()) == ({}, 0, before)


def photos(folder, seeds, ending="png"):
    for place, seed in enumerate(seeds):
        (folder / "ab"[place % 2]).mkdir(parents=True, exist_ok=True)
        photo(seed).resize((64, 48)).save(folder / "ab"[place % 2] / f"{place}.{ending}")
    return folder


def test_converted_pictures_are_known_and_new_ones_under_old_names_are_not(tmp_path):
    fest.create_bank("b", photos(tmp_path / "inbox", range(40)), fest.data_options())
    done = fest.add_data("b", photos(tmp_path / "inbox", range(40, 80))).finished()
    assert sum(done.added.values()) == 40 and "40 earlier image(s) have given way" in " ".join(done.notes)
    assert len(query("b", "SELECT DISTINCT json_extract(data, '$.image'), split FROM samples")) == 40
    done = fest.add_data("b", photos(tmp_path / "archive", range(40), "jpg")).finished()
    assert (done.added, done.labels_corrected) == ({}, 0) and "40 known row(s) in a new place" in done.notes[0]
    assert len(set(splits_by_picture())) == 80


def test_a_fixed_cameras_next_batch_is_not_taken_for_the_one_that_is_away(tmp_path):
    def batch(name, seed):
        for place in range(40):
            (tmp_path / name / "ab"[place % 2]).mkdir(parents=True, exist_ok=True)
            Image.blend(photo(0), photo(seed + place), 0.07).save(tmp_path / name / "ab"[place % 2] / f"{place}.bmp")
        return tmp_path / name

    fest.create_bank("b", batch("first", 100), fest.data_options())
    (tmp_path / "first").rename(tmp_path / "away")
    assert sum(fest.add_data("b", batch("second", 200)).finished().added.values()) == 40


def test_a_bank_that_was_stored_without_looks_still_finds_its_moved_images(folder):
    query("b", "UPDATE samples SET data = json_remove(data, '$.\"\\tlooks\"')")
    assert query("b", "SELECT count(*) FROM samples WHERE data LIKE '%looks%'") == [(0,)]
    assert fest.add_data("b", folder.rename(folder.with_name("moved"))).finished().added == {}
    assert fest.fit_tree("b").finished().validation.value == 1


def test_copies_of_a_file_are_one_case(tmp_path):
    folder = photos(tmp_path / "photos", [*range(40)] * 3)
    assert any("are copies" in note for note in fest.create_bank("b", folder, fest.data_options()).notes)


def test_a_file_that_changes_class_and_caption_leaves_no_row_with_its_old_label(tmp_path):
    fest.create_bank("b", folder := posts(tmp_path / "posts", captions=True), fest.data_options())
    (folder / "ours" / "0.png").rename(folder / "rivals" / "misfiled.png")
    assert fest.add_data("b", folder).finished().labels_corrected == 1
    assert query("b", "SELECT DISTINCT label FROM samples WHERE data LIKE '%misfiled%'") == [("rivals",)]


def test_a_later_folder_gives_its_split_and_its_faults_are_told_as_a_folders(tmp_path):
    fest.create_bank("b", photos(tmp_path / "first", range(20)), fest.data_options())
    later = photos(tmp_path / "later" / "test", range(20, 30))
    assert fest.add_data("b", later.parent).finished().added == {"test": 10}
    copies = photos(tmp_path / "copies" / "train", range(20, 30), "bmp")
    done = fest.add_data("b", copies.parent).finished()
    assert done.added == {"test": 10} and "not to the one given" in " ".join(done.notes)
    (later / "b").rename(later / "unsorted")
    for source, remedy in ((later / "a", "a sub-folder for each class"), (later, "Rename that sub-folder")):
        with pytest.raises(fest.FestError, match=remedy):
            fest.add_data("b", source)


def test_broken_files_count_as_missing(folder):
    for path in folder.glob("*/*.png"):
        path.write_bytes(b"")
    with pytest.raises(fest.FestError, match="no longer where they were"):
        fest.fit_tree("b")
    with pytest.raises(fest.FestError, match="cannot be read"):
        fest.predict("b", folder, folder.with_name("out.csv"))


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


def test_a_table_whose_images_may_have_changed_gets_no_earlier_result(folder):
    (table := folder.with_name("new.csv")).write_text("image\nposts/ours/0.png\n")
    fest.predict("b", table, out := folder.with_name("out.csv"))
    with pytest.raises(fest.InputError, match="already exists"):
        fest.predict("b", table, out)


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
