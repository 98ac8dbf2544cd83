import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fest_engine.data import images
from fest_engine.data.dataset import DataOptions, prepare
from fest_engine.data.files import read_table
from fest_engine.data.images import load_image
from fest_engine.data.schema import Schema
from fest_engine.data.values import typed_frame
from fest_engine.errors import InputError


def draw(path, shade=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(path)


def post(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def test_sub_folders_are_labels_captions_join_their_images_and_strays_are_named(tmp_path):
    draw(tmp_path / "ours/a.PNG")
    draw(tmp_path / "rival/b.jpg")
    post(tmp_path / "ours/a.txt", "Café ☕\n")
    for stray in ("ours/.DS_Store", "ours/Thumbs.db", "README.md"):
        post(tmp_path / stray, "stray")
    table = read_table(tmp_path)
    assert table[["path", "text", "label"]].to_numpy().tolist() == [
        ["ours/a.PNG", "Café ☕", "ours"],
        ["rival/b.jpg", "", "rival"],
    ]
    assert "Thumbs.db" in table.attrs["notes"][0]


def test_train_and_test_folders_give_the_split(tmp_path):
    for n in range(24):
        post(tmp_path / ("test" if n < 4 else "train") / "ab"[n % 2] / f"{n}.md", f"post{n}")
    data = prepare(read_table(tmp_path), DataOptions())
    assert data.schema.columns == {"text": "text"}
    assert set(data.frame["text"][data.splits == "test"]) == {"post0", "post1", "post2", "post3"}


def test_a_folder_of_one_class_asks_for_contrast(tmp_path):
    post(tmp_path / "a.txt", "ours")
    with pytest.raises(InputError, match="contrast"):
        prepare(read_table(tmp_path), DataOptions())


def test_a_folder_stands_for_a_models_only_text_column(tmp_path):
    post(tmp_path / "a.txt", "hello")
    schema = Schema(label="label", target="numeric", columns={"review": "text"})
    assert typed_frame(read_table(tmp_path), schema).to_dict("list") == {"review": ["hello"]}


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    post(tmp_path / "outside.txt", "outside")
    post(tmp_path / "posts/a.txt", "inside")
    try:
        (tmp_path / "posts/b.txt").symlink_to(tmp_path / "outside.txt")
    except OSError:
        pytest.skip("This account cannot make links.")
    assert list(read_table(tmp_path / "posts")["text"]) == ["inside"]


def test_a_tables_images_resolve_beside_it_copies_share_a_split_and_broken_ones_are_named(tmp_path):
    for n in range(40):
        draw(tmp_path / f"pictures/{n}.png", shade=n // 2)
    post(tmp_path / "pictures/40.png", "not an image")
    rows = [{"path": f"pictures\\{n}.png", "text": f"caption{n}", "label": n % 2} for n in range(42)]
    pd.DataFrame(rows).to_csv(tmp_path / "posts.csv", index=False)
    data = prepare(read_table(tmp_path / "posts.csv"), DataOptions())
    assert data.schema.columns == {"path": "image", "text": "text"}
    assert data.frame["path"][0] == str((tmp_path / "pictures/0.png").resolve())
    assert list(data.splits[::2]) == list(data.splits[1::2])
    assert "40.png cannot be read" in data.notes[0]
    assert "41.png does not exist" in data.notes[0]


def test_a_photo_is_turned_upright_and_shrunk(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (400, 200)).save(tmp_path / "a.jpg", exif=exif)
    assert load_image(tmp_path / "a.jpg", 50).size == (25, 50)


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("print.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 0)), (255, 0, 0, 255)),
        ("deep.png", Image.new("I;16", (8, 8), 0x8000), (128, 128, 128, 255)),
        ("palette.png", Image.new("RGBA", (8, 8), (0, 0, 255, 0)).quantize(), (0, 0, 255, 0)),
        ("web.webp", Image.new("RGB", (8, 8), (0, 0, 0)), (0, 0, 0, 255)),
    ],
)
def test_every_colour_mode_gives_its_true_colour(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    np.testing.assert_allclose(load_image(tmp_path / name, 8).getpixel((0, 0)), colour, atol=2)


def test_a_huge_image_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 10)
    draw(tmp_path / "poster.png")
    with pytest.raises(InputError, match=r"poster\.png has more than"):
        load_image(tmp_path / "poster.png", 8)
