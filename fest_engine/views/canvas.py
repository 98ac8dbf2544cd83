"""Boxes, lines and text, placed from the top left and saved as PNG or SVG."""

import io
from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from PIL import Image, ImageColor, ImageDraw

from fest_engine.views.fonts import FONT, FONTS_FOR_OTHER_SCRIPTS, can_draw, runs

INK, FAINT, LINE, PAPER = "#1c2330", "#5d6775", "#c3cad4", "#ffffff"
LINE_HEIGHT = 1.35
EDGE_WIDTH = 1.2
USUAL_PIXELS = 1_500_000
"""A small picture is drawn up to twice as fine to reach this, and a large one never coarser than its units."""
# Pillow smooths only text, so shapes are drawn this many times as large and then shrunk.
SMOOTHING = 2

Anchor = Literal["start", "middle", "end"]
SHARE_BEFORE_ANCHOR = {"start": 0, "middle": 0.5, "end": 1}


class Line(NamedTuple):
    points: Sequence[tuple[float, float]]
    width: float


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str
    edge: str | None


class Text(NamedTuple):
    x: float
    baseline: float
    text: str
    size: float
    colour: str
    bold: bool
    anchor: Anchor


def tint(colour: str, strength: float = 0.12) -> str:
    return "#" + bytes(round(255 - strength * (255 - part)) for part in ImageColor.getrgb(colour)).hex()


class Canvas:
    """Boxes cover lines, and text covers both."""

    def __init__(self) -> None:
        self._lines: list[Line] = []
        self._boxes: list[Box] = []
        self._texts: list[Text] = []

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str | None = None) -> None:
        self._boxes.append(Box(x, y, width, height, min(8, height / 2, width / 2), fill, edge))

    def line(self, *points: tuple[float, float], width: float = 1.4) -> None:
        self._lines.append(Line(points, width))

    def text(
        self,
        x: float,
        y: float,
        lines: Sequence[str],
        size: float,
        colour: str = INK,
        bold: bool = False,
        anchor: Anchor = "start",
    ) -> float:
        """`y` is the top of the first line. Gives the bottom of the last."""
        for place, line in enumerate(lines):
            self._texts.append(Text(x, y + size * (1.02 + place * LINE_HEIGHT), line, size, colour, bold, anchor))
        return y + len(lines) * size * LINE_HEIGHT

    @property
    def lacks_a_font(self) -> bool:
        return not can_draw("".join(text.text for text in self._texts))

    def png(self, width: float, height: float) -> bytes:
        scale = min(2, max(1, (USUAL_PIXELS / (width * height)) ** 0.5))
        image = self._shapes(width, height, SMOOTHING * scale).reduce(SMOOTHING)
        draw = ImageDraw.Draw(image)
        for text in self._texts:
            parts = runs(text.text, text.size * scale, text.bold)
            x = text.x * scale - SHARE_BEFORE_ANCHOR[text.anchor] * sum(length for *_, length in parts)
            for run, font, length in parts:
                draw.text((x, round(text.baseline * scale)), run, text.colour, font, anchor="ls")
                x += length
        # With a palette it is a third of the size, which matters in a tool's result.
        file = io.BytesIO()
        image.quantize(200, Image.Quantize.MAXCOVERAGE).save(file, "PNG")
        return file.getvalue()

    def _shapes(self, width: float, height: float, scale: float) -> Image.Image:
        image = Image.new("RGB", (round(width * scale), round(height * scale)), PAPER)
        draw = ImageDraw.Draw(image)
        for line in self._lines:
            draw.line([(x * scale, y * scale) for x, y in line.points], LINE, round(line.width * scale))
        for box in self._boxes:
            corners = [round(scale * at) for at in (box.x, box.y, box.x + box.width, box.y + box.height)]
            draw.rounded_rectangle(corners, round(box.radius * scale), box.fill, box.edge, round(EDGE_WIDTH * scale))
        return image

    def svg(self, width: float, height: float) -> bytes:
        def element(tag: str, **attributes: str | float) -> ElementTree.Element:
            spelled = {name: value if isinstance(value, str) else f"{value:g}" for name, value in attributes.items()}
            return ElementTree.Element(tag, {name.replace("_", "-"): value for name, value in spelled.items()})

        root = element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=f"{width:g}pt",
            height=f"{height:g}pt",
            viewBox=f"0 0 {width:g} {height:g}",
            font_family=", ".join([*(f"'{name}'" for name in (FONT, *FONTS_FOR_OTHER_SCRIPTS)), "sans-serif"]),
        )
        root.append(element("rect", width=width, height=height, fill=PAPER))
        for line in self._lines:
            points = " ".join(f"{x:g},{y:g}" for x, y in line.points)
            root.append(element("polyline", points=points, fill="none", stroke=LINE, stroke_width=line.width))
        for box in self._boxes:
            place = {"x": box.x, "y": box.y, "width": box.width, "height": box.height, "rx": box.radius}
            root.append(element("rect", **place, fill=box.fill, stroke=box.edge or "none", stroke_width=EDGE_WIDTH))
        for x, y, text, size, colour, bold, anchor in self._texts:
            weight = "bold" if bold else "normal"
            root.append(element("text", x=x, y=y, font_size=size, fill=colour, font_weight=weight, text_anchor=anchor))
            root[-1].text = text
        return ElementTree.tostring(root, "utf-8", xml_declaration=True)
