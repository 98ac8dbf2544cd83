import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from fest_engine.errors import InputError
from fest_engine.features.colours import name_of
from fest_engine.features.expressions import parse
from fest_engine.features.expressions.families.images import MEASURES
from support.drawings import BLUE, RED, TEAL, block, measure


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f'colour_share(image, "{TEAL}")', 0.25),
        ('colour_share(image, "#0B7E6D")', 0.25),
        ('colour_share(image, "#12a08c")', 0),
        (f'colour_share(image, "teal", "{TEAL}", "white")', 1),
        ('subject_share(image, "teal")', 1),
        ('subject_share(image, "white")', 0),
        ('colours_together(image, "teal", "red")', 0),
        ("empty_space(image)", 0.75),
        ("margin(image)", 0.25),
        ("off_centre(image)", 0),
        ("symmetry(image)", 1),
        ("colour_count(image)", 1),
        ("contrast(image)", 0),
        ("gradients(image)", 0),
        ("background_brightness(image)", 1),
        ("aspect_ratio(image)", 1),
    ],
)
def test_a_teal_square_on_white_measures_as_drawn(tmp_path, source, expected):
    assert measure(source, block(tmp_path / "a.png")) == pytest.approx([expected], abs=0.001)


@pytest.mark.parametrize(
    ("source", "lower", "higher"),
    [("brightness", "navy", "gold"), ("saturation", "grey", RED), ("warmth", BLUE, RED)],
)
def test_tones_order_colours_as_the_eye_does(tmp_path, source, lower, higher):
    low, high = measure(f"{source}(image)", block(tmp_path / "a.png", lower), block(tmp_path / "b.png", higher))
    assert low + 0.3 < high


def test_flat_shaded_and_busy_images_are_told_apart(tmp_path):
    Image.linear_gradient("L").save(shaded := tmp_path / "shaded.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)).save(busy := tmp_path / "b.png")
    paths = block(tmp_path / "flat.png"), shaded, busy
    for place, name in enumerate(("flatness", "gradients", "busyness")):
        assert [value > 0.7 for value in measure(f"{name}(image)", *paths)] == [place == other for other in range(3)]


def test_a_white_logo_on_nothing_is_a_subject_and_not_empty_space(tmp_path):
    logo = block(tmp_path / "a.png", "white", background=(0, 0, 0, 0), mode="RGBA")
    found = [measure(source, logo)[0] for source in ("transparency(image)", "empty_space(image)", "brightness(image)")]
    assert found == pytest.approx([0.75, 0.75, 1], abs=0.001)


def test_rotated_and_cmyk_photos_measure_as_they_are_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100), RED).convert("CMYK").save(path := tmp_path / "a.jpg", exif=exif)
    assert measure("aspect_ratio(image)", path) + measure('colour_share(image, "red")', path) == [0.5, 1]


def test_missing_and_broken_images_are_unknown_and_not_blank(tmp_path):
    (tmp_path / "broken.png").write_text("not an image")
    assert all(map(math.isnan, measure("brightness(image)", tmp_path / "broken.png", tmp_path / "gone.png", "")))


def test_an_image_that_is_saved_again_is_measured_again(tmp_path):
    before = measure("aspect_ratio(image)", block(tmp_path / "a.png"))
    assert before + measure("aspect_ratio(image)", block(tmp_path / "a.png", size=(120, 80))) == [1, 1.5]


@settings(max_examples=25)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 99), st.sampled_from([1, 2, 256]))
@example(width=1, height=256, seed=0, levels=1)
@example(width=300, height=1, seed=0, levels=256)
def test_any_image_has_finite_measures(tmp_path_factory, width, height, seed, levels):
    pixels = np.random.default_rng(seed).integers(0, levels, (height, width, 4)) * 255 // max(1, levels - 1)
    Image.fromarray(pixels.astype(np.uint8)).save(path := tmp_path_factory.mktemp("any") / "a.png")
    assert np.isfinite([measure(f"{name}(image)", path) for name in MEASURES]).all()


def test_colours_have_everyday_names():
    names = {"#000080": "dark blue", "#8b4513": "brown", "#f5deb3": "beige", "#ffa500": "orange", "#808080": "grey"}
    assert {code: name_of(code) for code in names} == names


def test_spellings_of_a_colour_are_one_feature_and_a_wrong_one_lists_the_names():
    spellings = ('"#F00", "Gray"', '"grey", "#ff0000"')
    assert len({parse(f"colour_share(image, {given})", {"image": "image"}).key for given in spellings}) == 1
    with pytest.raises(InputError, match=r"not a colour.*teal"):
        parse('colour_share(image, "taupe")', {"image": "image"})


def test_an_exact_colour_counts_in_strokes_too_thin_to_survive_shrinking(tmp_path):
    image = Image.new("RGB", (1080, 1080), "white")
    for left in range(0, 1080, 37):
        ImageDraw.Draw(image).rectangle((left, 0, left + 3, 1080), TEAL)
    image.save(tmp_path / "lines.png")
    assert measure(f'colour_share(image, "{TEAL}")', tmp_path / "lines.png") == pytest.approx([4 / 37], abs=0.02)


@pytest.mark.parametrize(("white", "kind"), [(1, "f4"), (255, "f4"), (65_535, "f4"), (255, "i4"), (65_535, "u2")])
def test_a_deep_tiff_measures_like_any_grey_image(tmp_path, white, kind):
    shades = np.tile(np.linspace(0, 1, 64, dtype="float32"), (64, 1))
    Image.fromarray((shades * white).astype(kind)).save(tmp_path / "a.tif")
    Image.fromarray((shades * 255).astype("uint8")).save(tmp_path / "a.png")
    fractions, usual = measure("brightness(image)", tmp_path / "a.tif", tmp_path / "a.png")
    assert fractions == pytest.approx(usual, abs=0.01)
