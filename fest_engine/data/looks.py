"""What a bank remembers of an image, since a path may come to hold another picture, or none."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fest_engine.data.images import file_digest, file_version, miniature
from fest_engine.errors import InputError

# How far a miniature moves when its image is saved again, as a share of its contrast. A 48-pixel JPEG needs 0.1, and
# different pages of print are 0.3 apart.
SAVED_AGAIN, LEAST_CONTRAST = 0.15, 4
RIVALS = 5


class Look(NamedTuple):
    version: Sequence[int]
    digest: str
    packed_miniature: str

    @property
    def pixels(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.packed_miniature), np.uint8).astype(np.float32)

    def is_file(self, path: str) -> bool:
        """Byte for byte."""
        return file_version(path) == tuple(self.version) or file_digest(path) == self.digest

    def is_picture(self, path: str) -> bool:
        """In whatever format or size."""
        return self.is_file(path) or ((now := look_at(path)) is not None and self.resembles(now))

    def resembles(self, other: "Look") -> bool:
        contrast = LEAST_CONTRAST + np.sqrt(self.pixels.reshape(-1, 3).var(0).mean())
        return bool(np.sqrt(np.mean((self.pixels - other.pixels) ** 2)) <= SAVED_AGAIN * contrast)


def look_at(path: str) -> Look | None:
    """None where there is no readable image."""
    try:
        packed = base64.b64encode(miniature(path).tobytes()).decode()
    except InputError:
        return None
    return Look(file_version(path) or (), file_digest(path), packed)


def whereabouts(known: Sequence[tuple[str, Look]], offered: Sequence[str]) -> dict[int, str]:
    """For each known image that is no longer the file at its path, where it is now: there, or among `offered`."""
    looks = {path: look for path in offered if (look := look_at(path))}
    files, taken = {look.digest: path for path, look in looks.items()}, {look.digest for _, look in known}
    found, lost = {}, set()
    for place, (path, look) in enumerate(known):
        if look.is_file(path):
            continue
        if look.digest in files:
            found[place] = files[look.digest]
        elif look.is_picture(path) and file_digest(path) not in taken:
            found[place] = path
        else:
            lost.add(place)
    in_place = set(found.values())
    strangers = {path: look for path, look in looks.items() if look.digest not in taken and path not in in_place}
    return found | (_saved_elsewhere([look for _, look in known], lost, strangers) if lost and strangers else {})


def _saved_elsewhere(known: list[Look], lost: set[int], strangers: dict[str, Look]) -> dict[int, str]:
    """Screenshots of one page all look alike, so a match must also be much closer than the other known images are."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=min(RIVALS, len(known))).fit([look.pixels for look in known])
    distances, places = index.kneighbors([look.pixels for look in strangers.values()])
    found: dict[int, str] = {}
    paths = list(strangers)
    for row in np.argsort(distances[:, 0]):
        close = places[row][distances[row] <= distances[row, -1] / 2].tolist()
        free = (place for place in close if place in lost and place not in found)
        if (place := next((one for one in free if known[one].resembles(strangers[paths[row]])), None)) is not None:
            found[place] = paths[row]
    return found
