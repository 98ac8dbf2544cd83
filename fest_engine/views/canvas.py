"""Boxes, lines and wrapped text, placed from the top left and saved as PNG or SVG."""

import io
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from PIL import Image

from fest_engine.views.outline import one_line

INK, FAINT, LINE, PAPER = "#1c2330", "#5d6775", "#c3cad4", "#ffffff"
LINE_HEIGHT = 1.35
FONT = "DejaVu Sans"
"""Comes with matplotlib, so widths are the same everywhere."""
FONTS_FOR_OTHER_SCRIPTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Nirmala UI")
USUAL_PIXELS = 1_500_000
"""A small picture is drawn up to twice as fine to reach this, and a large one never coarser than its units."""

# Tools run on several threads, and matplotlib's settings belong to the whole process.
_saving = threading.Lock()


def tint(colour: str, strength: float = 0.12) -> str:
    red, green, blue = (1 - strength * (1 - part) for part in mpl.colors.to_rgb(colour))
    return mpl.colors.to_hex((red, green, blue))


@cache
def _character_width(character: str, bold: bool) -> float:
    """As a share of the font's size."""
    path = font_manager.findfont(font_manager.FontProperties(family=[FONT], weight="bold" if bold else "normal"))
    font = font_manager.get_font(path)
    if not font.get_char_index(ord(character)):
        return 1.15
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65_536 / 100


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_character_width(character, bold) for character in text)


def wrap(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Breaks at spaces, and inside a word only when it is wider than a whole line."""
    lines = [""]
    for character in one_line(text):
        if character != " " and text_width(lines[-1] + character, size, bold) > width:
            kept, _, carried = lines[-1].rpartition(" ")
            lines[-1:] = [kept, carried] if kept else [carried, ""]
        lines[-1] += character
    return lines


class Canvas:
    def __init__(self) -> None:
        self._artists: list[Artist] = []
        installed = set(font_manager.get_font_names())
        self._fonts = [FONT, *(name for name in FONTS_FOR_OTHER_SCRIPTS if name in installed), "sans-serif"]

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str = "none") -> None:
        style = f"round,pad=0,rounding_size={min(8, height / 2, width / 2):f}"
        self._artists.append(FancyBboxPatch((x, y), width, height, style, fc=fill, ec=edge, lw=1.2, zorder=2))

    def line(self, *points: tuple[float, float], width: float = 1.4) -> None:
        across, down = zip(*points, strict=True)
        self._artists.append(Line2D(across, down, color=LINE, linewidth=width, zorder=1))

    def text(
        self,
        x: float,
        y: float,
        lines: Sequence[str],
        size: float,
        colour: str = INK,
        bold: bool = False,
        align: Literal["left", "center", "right"] = "left",
    ) -> float:
        """`y` is the top of the first line. Gives the bottom of the last."""
        style: dict[str, Any] = {
            "size": size,
            "color": colour,
            "weight": "bold" if bold else "normal",
            "family": self._fonts,
        }
        for place, line in enumerate(lines):
            baseline = y + size * (1.02 + place * LINE_HEIGHT)
            self._artists.append(Text(x, baseline, line, ha=align, parse_math=False, usetex=False, zorder=3, **style))
        return y + len(lines) * size * LINE_HEIGHT

    def save(self, width: float, height: float, format: Literal["png", "svg"]) -> bytes:
        figure = Figure(figsize=(width / 72, height / 72), facecolor=PAPER)
        from_top_left = Affine2D().scale(1 / width, -1 / height).translate(0, 1) + figure.transFigure
        for artist in self._artists:
            artist.set_transform(from_top_left)
            figure.add_artist(artist)
        file = io.BytesIO()
        settings: dict[Any, Any] = {
            "svg.fonttype": "none",
            "svg.hashsalt": "fest",
            "savefig.bbox": None,
            "text.hinting": "none",
        }
        # matplotlib warns of every character that no installed font has.
        with _saving, mpl.rc_context(settings), warnings.catch_warnings(action="ignore", category=UserWarning):
            if format == "svg":
                figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
                return file.getvalue()
            scale = min(2, max(1, (USUAL_PIXELS / (width * height)) ** 0.5))
            figure.savefig(file, format="png", dpi=72 * scale, pil_kwargs={"compress_level": 0})
        # With a palette it is a third of the size, which matters in a tool's result.
        small = io.BytesIO()
        Image.open(file).convert("RGB").quantize(200, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
        return small.getvalue()
