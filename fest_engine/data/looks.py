"""What a bank remembers of an image, since a path may come to hold another picture, or none."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fest_engine.data.images import file_digest, file_version, miniature
from fest_engine.errors import InputError

# How far a miniature moves when its image is saved again, as a share of its contrast. A 48-pixel JPEG needs 0.1, and
# different pages of print are 0.3 apart.
SAVED_AGAIN, LEAST_CONTRAST = 0.15, 4
REPLACED = " (replaced)"
"""Ends the path of a bank's image once another picture is there, so that it leads nowhere."""


class Look(NamedTuple):
    version: str
    digest: str
    packed_miniature: str

    @property
    def pixels(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.packed_miniature), np.uint8).astype(np.float32)

    def is_file(self, path: str) -> bool:
        """Byte for byte."""
        return file_version(path) == self.version or file_digest(path) == self.digest

    def is_picture(self, path: str) -> bool:
        """In whatever format or size."""
        return self.is_file(path) or ((now := look_at(path)) is not None and self.resembles(now))

    def distance(self, other: "Look") -> float:
        return float(np.sqrt(np.mean((self.pixels - other.pixels) ** 2)))

    def resembles(self, other: "Look") -> bool:
        contrast = LEAST_CONTRAST + np.sqrt(self.pixels.reshape(-1, 3).var(0).mean())
        return bool(self.distance(other) <= SAVED_AGAIN * contrast)


Seen = tuple[str, Look]
"""A path, and what it held."""


def look_at(path: str) -> Look | None:
    """None where there is no readable image."""
    try:
        packed = base64.b64encode(miniature(path).tobytes()).decode()
    except InputError:
        return None
    return Look(file_version(path), file_digest(path), packed)


def whereabouts(known: Collection[Seen], offered: Iterable[str]) -> dict[Seen, str]:
    """For each known image that is no longer the file at its path, where it is now: there, or among `offered`."""
    looks = {path: look for path in offered if (look := look_at(path))}
    files, taken = {look.digest: path for path, look in looks.items()}, {look.digest for _, look in known}
    namesakes = defaultdict(list)
    for path, look in looks.items():
        if look.digest not in taken:
            namesakes[Path(path).stem].append(path)
    found, guessed = {}, {}
    for path, look in known:
        if look.is_file(path):
            continue
        if look.digest in files:
            found[path, look] = files[look.digest]
        elif look.is_picture(path) and file_digest(path) not in taken:
            found[path, look] = path
        elif others := namesakes[Path(path).stem]:
            nearest = min(others, key=lambda other: look.distance(looks[other]))
            if look.resembles(looks[nearest]):
                guessed[path, look] = nearest
    pairs = [(look, looks[path]) for (_, look), path in guessed.items()]
    if pairs and _are_saved_again(pairs, [look for _, look in known]):
        found |= guessed
    return found


def _are_saved_again(alike: list[tuple[Look, Look]], known: list[Look]) -> bool:
    """A fixed camera's photos all look alike, and are numbered alike, but few are closest to their namesakes."""
    from sklearn.metrics import pairwise_distances_argmin

    closest = pairwise_distances_argmin([new.pixels for _, new in alike], [look.pixels for look in known])
    own = [
        known[place].packed_miniature == old.packed_miniature for place, (old, _) in zip(closest, alike, strict=True)
    ]
    return bool(np.mean(own) >= 0.5)
