"""The fonts of a picture, and the room that text takes in them."""

from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from PIL import ImageFont

from fest_engine.views.outline import one_line

FONT = "DejaVu Sans"
"""Comes with matplotlib, so widths are the same everywhere."""
FONTS_FOR_OTHER_SCRIPTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Nirmala UI")
MEASURING_SIZE = 1000
NO_CHARACTER = "\uffff"
JOINING_MARKS = "_-/"


@cache
def _usual_file(bold: bool) -> str:
    # Importing matplotlib takes several times as long as drawing a picture.
    package = find_spec("matplotlib")
    assert package and package.origin
    return str(Path(package.origin).with_name("mpl-data") / "fonts" / "ttf" / f"DejaVuSans{'-Bold' * bold}.ttf")


@cache
def _other_files() -> list[str]:
    from matplotlib.font_manager import FontProperties, findfont, get_font_names

    installed = set(get_font_names())
    return [str(findfont(FontProperties(family=[name]))) for name in FONTS_FOR_OTHER_SCRIPTS if name in installed]


@lru_cache(maxsize=64)
def _font(file: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@cache
def _has(file: str, character: str) -> bool:
    """A font draws every character that it lacks as the same box. Shaping would put a ring under a lone mark."""
    font = ImageFont.truetype(file, 24, layout_engine=ImageFont.Layout.BASIC)
    return bytes(font.getmask(character)) != bytes(font.getmask(NO_CHARACTER))


@cache
def _file_for(character: str, bold: bool) -> str:
    if character.isascii() or _has(_usual_file(bold), character):
        return _usual_file(bold)
    return next((file for file in _other_files() if _has(file, character)), _usual_file(bold))


def can_draw(text: str) -> bool:
    letters = (letter for letter in set(text) if not letter.isascii() and letter.isprintable())
    return all(_has(_file_for(letter, False), letter) for letter in letters)


def runs(text: str, size: float, bold: bool) -> list[tuple[str, ImageFont.FreeTypeFont, float]]:
    """The stretches of a line that one font can draw, with their lengths in pixels."""
    stretches = [("".join(run), file) for file, run in groupby(text, lambda letter: _file_for(letter, bold))]
    room = text_width(text, size, bold) + size / 4
    # Pillow's basic layout rounds each letter to whole pixels, which can push a long line out of its box.
    for share in (1, 0.98, 0.96, 0.94, 0.92):
        found = [(run, font := _font(file, size * share), font.getlength(run)) for run, file in stretches]
        if sum(length for *_, length in found) <= room:
            break
    return found


@cache
def _character_width(character: str, bold: bool) -> float:
    """As a share of the font's size."""
    if not (character.isascii() or _has(_usual_file(bold), character)):
        return 1.15
    return _font(_usual_file(bold), MEASURING_SIZE).getlength(character) / MEASURING_SIZE


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_character_width(character, bold) for character in text)


def wrap(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Breaks at spaces. A word that is wider than a whole line breaks after a joining mark if it has one."""
    lines = [""]
    for character in one_line(text):
        if character != " " and text_width(lines[-1] + character, size, bold) > width:
            kept, _, carried = lines[-1].rpartition(" ")
            end = max(map(carried.rfind, JOINING_MARKS)) + 1 or len(carried)
            lines[-1:] = [kept, carried] if kept else [carried[:end], carried[end:]]
        lines[-1] += character
    return lines
