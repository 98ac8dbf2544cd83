"""What a designer would say of an image: its colours, its finish and its layout."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fest_engine.features.colours import NAMES, spelled
from fest_engine.features.expressions.function import Family, Function, Parameter, Quoted, Values, unit_in
from fest_engine.features.expressions.rows import Cells
from fest_engine.features.pictures import Picture, look_at

MEASURES = {
    "brightness": "brightness (0 dark, 1 light)",
    "saturation": "saturation (0 muted, 1 vivid)",
    "contrast": "contrast (0 even, 1 black against white)",
    "warmth": "warmth (-1 blue, 1 red)",
    "colour_count": "number of main colours and shades",
    "flatness": "flatness (0 shaded or textured, 1 flat colour)",
    "gradients": "share of the image in smooth gradients",
    "busyness": "busyness (0 plain, 1 full of detail)",
    "symmetry": "left-right symmetry (0 to 1)",
    "margin": "narrowest margin around the subject (0 touches the edge)",
    "off_centre": "how far the subject is off centre",
    "empty_space": "share of empty background",
    "background_brightness": "background brightness (0 black, 1 white)",
    "transparency": "share of transparent background",
    "aspect_ratio": "image shape (width ÷ height)",
}
COLOUR = Quoted('"red"', spelled)


def _pictures(cells: Cells) -> NDArray[np.object_]:
    return np.fromiter(map(look_at, cells.strings), dtype=object, count=len(cells))


def _each(measure: Callable[..., float]) -> Callable[..., Values]:
    """An image that cannot be read is unknown."""
    return lambda cells, *colours: np.array(
        [measure(picture, *colours) if picture else np.nan for picture in cells.shared(_pictures)], np.float64
    )


def _measure(name: str) -> Function:
    measure, phrase = _each(lambda picture: picture.measures[name]), MEASURES[name]
    return Function(name, ("image",), measure, phrase=phrase + "{where}", unit=unit_in(phrase))


def _of_image(picture: Picture, *colours: str) -> float:
    return round(float(picture.of_image[picture.matching(colours)].sum()), 4)


def _of_subject(picture: Picture, *colours: str) -> float:
    return round(float(picture.of_subject[picture.matching(colours)].sum()), 4)


def _of_rarest(picture: Picture, *colours: str) -> float:
    return min(_of_subject(picture, colour) for colour in colours)


def _of_colours(name: str, measure: Callable[..., float], phrase: str) -> Function:
    parameters: tuple[Parameter, ...] = ("image", COLOUR)
    return Function(name, parameters, _each(measure), phrase=phrase + "{where}", repeats=True, unit="share")


FAMILY = Family(
    "image",
    f"images: {' '.join(MEASURES)} (image); colour_share (of the whole image), subject_share (without a plain "
    'background), colours_together (the rarest one\'s subject_share) (image, "#0a7d6c", "red", ...). '
    f"Colour names: {' '.join(NAMES)}",
    [
        *map(_measure, MEASURES),
        _of_colours("colour_share", _of_image, "share of the image in {list}"),
        _of_colours("subject_share", _of_subject, "share of the subject in {list}"),
        _of_colours("colours_together", _of_rarest, "{list} together (share of the rarest)"),
    ],
)
