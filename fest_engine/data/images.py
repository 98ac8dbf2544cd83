"""Opening images as cameras and design tools save them."""

from __future__ import annotations

import hashlib
import io
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fest_engine.data.limits import MAX_PIXELS
from fest_engine.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")
# Named so that a file is never handed to a decoder that runs another program, as EPS does.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
MINIATURE_SIDE = 16
NEARLY_WHITE, DARK_PAGE = 230, "#222222"


def load_image(path: str | Path, longest_side: int) -> Image.Image:
    """The image upright, in RGBA, and shrunk to fit `longest_side` if it is larger."""
    return shrunk(decoded(path, longest_side), longest_side)


def decoded(path: str | Path, side_needed: int) -> Image.Image:
    """Upright and in RGBA. A large JPEG is read at a fraction of its size, but at least twice what is needed."""
    too_large = f"The image {path} has more than the limit of {MAX_PIXELS:,} pixels. Save a smaller copy."
    if not Path(path).is_file():
        raise InputError(f"The image {path} does not exist. Check its path.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise InputError(too_large)
            opened.draft(None, (2 * side_needed, 2 * side_needed))
            image = ImageOps.exif_transpose(opened)
            return (_in_eight_bits(image) if image.mode.startswith(("I", "F")) else image).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"The image {path} cannot be read. Save it again as JPEG, PNG or WebP.") from error


def _in_eight_bits(grey: Image.Image) -> Image.Image:
    """Pillow clips deep greys where it should scale them. A 32-bit file does not say which value is white."""
    top = np.nanmax(shades := np.asarray(grey))
    if grey.mode.startswith("I;16") or top > 255:
        return Image.fromarray((shades.clip(0, 65_535) // 256).astype(np.float32))
    return Image.fromarray(shades * 255) if grey.mode == "F" and top <= 1 else grey


def file_traits(path: str) -> tuple[int, int]:
    """The place of its format among FORMATS, and its number of pixels. Both are -1 where there is no image."""
    if not path:
        return -1, -1
    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as opened:
        # Phones save a JPEG with a second picture in it, which Pillow gives another name.
        return FORMATS.index(opened.format) if opened.format in FORMATS else 0, opened.width * opened.height


def is_image(path: str) -> bool:
    """By its header, which is quick to read."""
    try:
        return Path(path).is_file() and file_traits(path)[1] > 0
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def shrunk(image: Image.Image, longest_side: int) -> Image.Image:
    """`image` is used up."""
    if max(image.size) > longest_side * min(image.size):
        # A thumbnail of a sliver, such as a dividing line, would have no pixels.
        return image.resize((longest_side, 1) if image.width > image.height else (1, longest_side))
    image.thumbnail((longest_side, longest_side))
    return image


def file_version(path: str) -> str:
    """Changes when the file does or another takes its name, and is empty where there is none."""
    stat = file.stat() if (file := Path(path)).is_file() else None
    return f"{stat.st_mtime_ns} {stat.st_size} {stat.st_ino}" if stat else ""


def file_digest(path: str) -> str:
    """The path itself, if the file cannot be read."""
    return _digest(path, file_version(path))


@lru_cache(maxsize=100_000)
def _digest(path: str, _version: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return path


def miniature(path: str) -> np.ndarray:
    """A few pixels that change little when the image is saved again, in another format or size."""
    return _miniature(path, file_version(path))


@lru_cache(maxsize=100_000)
def _miniature(path: str, _version: str) -> np.ndarray:
    size = (MINIATURE_SIDE, MINIATURE_SIDE)
    return np.asarray(visible(load_image(path, 4 * MINIATURE_SIDE)).resize(size)).ravel()


def on_white(image: Image.Image) -> Image.Image:
    """An RGBA image in RGB, as it looks on a white page."""
    return _on("white", image)


def visible(image: Image.Image) -> Image.Image:
    """On white, unless nothing would be seen there, as with a white logo that was made for a dark page."""
    light = on_white(image)
    return _on(DARK_PAGE, image) if image.getbbox() and np.asarray(light).min() >= NEARLY_WHITE else light


def _on(page: str, image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, page), image).convert("RGB")


def jpeg(path: str | Path, longest_side: int) -> bytes:
    """A copy to show or to send, without the original's metadata."""
    encoded = io.BytesIO()
    visible(load_image(path, longest_side)).save(encoded, "JPEG", quality=80)
    return encoded.getvalue()
