"""Colours as people name them, and as brands specify them."""

import re

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from fest_engine.errors import InputError

Colours = NDArray[np.uint8]
"""Red, green and blue along the last axis."""

# Each hue's upper end, in degrees.
HUES = {"red": 15, "orange": 42, "yellow": 70, "green": 165, "teal": 192, "blue": 255, "purple": 300, "pink": 340}
NAMES = (*HUES, "brown", "beige", "black", "grey", "white")
HEX = re.compile(r"#(?:[0-9a-f]{6}|[0-9a-f]{3})\b", re.IGNORECASE)
# In CIELAB units: enough for compression and rounding, too little for the next swatch of a palette.
SAME_COLOUR = 5

_LINEAR = np.where((_LEVELS := np.arange(256) / 255) > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1095, 0.8727]])
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def spelled(colour: str) -> str:
    """The one spelling of a colour's name or hex code."""
    colour = colour.strip().lower().replace("gray", "grey")
    if HEX.fullmatch(colour):
        return hex_code(rgb(colour))
    if colour not in NAMES:
        raise InputError(f'{colour[:40]!r} is not a colour. Give a code such as "#0a7d6c", or: {", ".join(NAMES)}.')
    return colour


def rgb(code: str) -> Colours:
    return np.array(ImageColor.getrgb(code), np.uint8)


def hex_code(colour: Colours) -> str:
    return f"#{colour.tobytes().hex()}"


def lab(colours: Colours) -> NDArray[np.float32]:
    """CIELAB, where distance is roughly the difference that people see. Lightness runs from 0 to 100."""
    xyz = _LINEAR[colours] @ _TO_XYZ.T
    curved = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return (curved @ _TO_LAB.T - [16, 0, 0]).astype(np.float32)


def hsv(colours: Colours) -> NDArray[np.float64]:
    """Hues in degrees, then saturations and values from 0 to 1, for a list of colours."""
    return (np.asarray(Image.fromarray(colours[None]).convert("HSV"))[0] / 255 * [360, 1, 1]).T


def name_positions(colours: Colours) -> NDArray[np.uint8]:
    """Where in NAMES each of a list of colours is."""
    hue, saturation, value = hsv(colours)
    by_hue = np.searchsorted(list(HUES.values()), hue) % len(HUES)
    neutral, earthy = (saturation < 0.14) | (saturation * value < 0.1), (hue > 12) & (hue < 55)
    exceptions = {
        "black": (value < 0.16) | (neutral & (value < 0.27)),
        "white": neutral & (value > 0.88),
        "grey": neutral,
        "brown": earthy & ((value < 0.62) | ((value < 0.8) & (abs(saturation - 0.5) < 0.12))),
        "beige": earthy & (saturation < 0.38),
        "pink": (by_hue == NAMES.index("red")) & (saturation < 0.45) & (value > 0.7),
    }
    return np.select(list(exceptions.values()), [NAMES.index(name) for name in exceptions], by_hue).astype(np.uint8)


def name_of(code: str) -> str:
    """A hex code in words, such as "dark blue"."""
    colour = rgb(code)[None]
    name, lightness = NAMES[name_positions(colour)[0]], lab(colour)[0, 0]
    if name in ("black", "white", "beige"):
        return name
    return f"dark {name}" if lightness < 33 else f"light {name}" if lightness > 78 and name != "yellow" else name
