"""One look at an image: its palette, and the measurements that need its pixels."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

from fest_engine.data.images import decoded, file_version, on_white, shrunk
from fest_engine.errors import InputError
from fest_engine.features.colours import NAMES, SAME_COLOUR, Colours, lab, name_positions, rgb

SIDE = 128
# In CIELAB units, between neighbouring pixels or from the background.
FLAT, EDGE, BACKGROUND = 0.4, 8, 5
GRADIENT_SPAN = 3
PLAIN_BORDER = 0.4
SMALLEST_SUBJECT = 0.005
LEVEL_STEP = 8
MAIN_COLOURS_COVER = 0.8

Mask = NDArray[np.bool_]
Box = tuple[slice, ...]


@dataclass(frozen=True)
class Picture:
    colours: Colours
    """Shape (n, 3): the image's palette."""
    names: NDArray[np.uint8]
    of_image: NDArray[np.float32]
    of_subject: NDArray[np.float32]
    """Each colour's share of what is not plain background."""
    measures: dict[str, float]

    def matching(self, colours: tuple[str, ...]) -> Mask:
        """Which of the palette's colours have one of these names, or are close to one of these hex codes."""
        found = np.isin(self.names, [NAMES.index(colour) for colour in colours if colour in NAMES])
        if codes := [rgb(colour) for colour in colours if colour not in NAMES]:
            found |= self.near(lab(np.array(codes))).any(1)
        return found

    def near(self, wanted: NDArray[np.float32]) -> Mask:
        """Shape (palette, wanted): whether two colours pass for the same. `wanted` is in CIELAB."""
        return cdist(lab(self.colours), wanted) <= SAME_COLOUR


def look_at(path: str) -> Picture | None:
    """None for a file that is missing or cannot be read."""
    try:
        return _look_at(path, file_version(path))
    except InputError:
        return None


@lru_cache(maxsize=20_000)
def _look_at(path: str, _version: str) -> Picture:
    whole = decoded(path, SIDE)
    image = shrunk(whole.copy(), SIDE)
    pixels, clear = np.asarray(on_white(image)), np.asarray(image)[..., 3] < 128
    seen = lab(pixels)
    background = np.median(_border(seen), axis=0)
    empty = clear if _border(clear).mean() >= PLAIN_BORDER else _plain_background(seen, background)
    subject = ~empty if (~empty).mean() >= SMALLEST_SUBJECT else np.ones_like(empty)
    # Shrinking blends thin lettering with its ground, so the palette is of pixels picked from the whole image.
    colours, positions = _palette(np.asarray(on_white(whole.resize(image.size, Image.Resampling.NEAREST))))
    shades = np.sort(np.bincount(_palette(pixels)[1][subject]))[::-1] / subject.sum()
    of_image, of_subject = (
        (np.bincount(part.ravel(), minlength=len(colours)) / part.size).astype(np.float32)
        for part in (positions, positions[subject])
    )
    box = ndimage.find_objects(subject.astype(int))[0]
    measures = {
        "aspect_ratio": image.width / image.height,
        "transparency": clear.mean(),
        "empty_space": empty.mean(),
        "background_brightness": background[0] / 100,
        "colour_count": np.searchsorted(shades.cumsum(), MAIN_COLOURS_COVER) + 1,
        **_tones(pixels[subject], seen[subject]),
        **_surfaces(seen, subject, box),
        **_layout(seen, subject, box),
    }
    rounded = {name: round(float(value), 4) for name, value in measures.items()}
    return Picture(colours, name_positions(colours), of_image, of_subject, rounded)


def _distance(one: NDArray, other: NDArray) -> NDArray:
    return np.linalg.norm(one - other, axis=-1)


def _border(pixels: NDArray) -> NDArray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _plain_background(seen: NDArray, background: NDArray) -> Mask:
    """What has the border's colour and is joined to the border. A photo that fills its frame has none."""
    alike = _distance(seen, background) <= BACKGROUND
    if _border(alike).mean() < PLAIN_BORDER:
        return np.zeros_like(alike)
    regions = ndimage.label(alike)[0]
    return alike & np.isin(regions, _border(regions))


def _palette(pixels: Colours) -> tuple[Colours, NDArray[np.intp]]:
    """Nearly equal colours are pooled under their commonest member, so that a brand's colour keeps its exact code."""
    packed = pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    _, first, exact, counts = np.unique(packed.ravel(), return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    colours = pixels.reshape(-1, 3)[first[order]]
    cells = np.ravel_multi_index(tuple(colours.T // LEVEL_STEP), (256 // LEVEL_STEP,) * 3)
    _, commonest, pooled = np.unique(cells, return_index=True, return_inverse=True)
    return colours[commonest], pooled[np.argsort(order)][exact].reshape(packed.shape)


def _tones(pixels: Colours, seen: NDArray) -> dict[str, float]:
    darkest, lightest = np.quantile(seen[:, 0], [0.05, 0.95])
    # A floor on the divisor keeps the noise in near-black pixels from counting as vivid.
    saturation = np.ptp(pixels, axis=1) / np.maximum(pixels.max(1), 64)
    return {
        "brightness": seen[:, 0].mean() / 100,
        "contrast": (lightest - darkest) / 100,
        "saturation": saturation.mean(),
        "warmth": (pixels[:, 0].mean() - pixels[:, 2].mean()) / 255,
    }


def _surfaces(seen: NDArray, subject: Mask, box: Box) -> dict[str, float]:
    steps = _steps(seen, 1)
    # A gentle gradient only shows over a few pixels, and the blur around an edge is not one.
    smooth = ndimage.maximum_filter(steps, 2 * GRADIENT_SPAN + 1) <= EDGE / 2
    return {
        "busyness": (steps[box] > EDGE).mean(),
        "flatness": (steps[subject] <= FLAT).mean(),
        "gradients": (smooth & (_steps(seen, GRADIENT_SPAN) > FLAT)).mean(),
    }


def _steps(seen: NDArray, span: int) -> NDArray:
    """How far each pixel's colour is from the one that far below it or to its right."""
    padded = np.pad(seen, ((0, span), (0, span), (0, 0)), mode="edge")
    return np.maximum(_distance(seen, padded[span:, :-span]), _distance(seen, padded[:-span, span:]))


def _layout(seen: NDArray, subject: Mask, box: Box) -> dict[str, float]:
    gaps = np.array([[part.start / side, 1 - part.stop / side] for part, side in zip(box, subject.shape, strict=True)])
    cropped, within = seen[box], subject[box]
    return {
        "margin": gaps.min(),
        "off_centre": np.hypot(*(gaps[:, 0] - gaps[:, 1]) / 2),
        "symmetry": (_distance(cropped, cropped[:, ::-1]) <= 2 * EDGE)[within].mean(),
    }
