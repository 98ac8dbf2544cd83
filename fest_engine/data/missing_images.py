"""Paths that lead to no image. Each counts as a typical image, so many of them would pass for a poor model."""

import pandas as pd

from fest_engine.data.images import is_image
from fest_engine.data.schema import Schema
from fest_engine.errors import InputError

# A bank works on without a few of its images.
FEW, SMALL_SHARE = 2, 0.1


def is_gone(path: str) -> bool:
    """An empty cell names no image, so none is gone."""
    return bool(path) and not is_image(path)


class MissingImages:
    def __init__(self, schema: Schema, *frames: pd.DataFrame) -> None:
        self._columns, self._missing, self._named = schema.named("image"), list[str](), 0
        for frame in frames:
            self.look_at(frame)

    def look_at(self, frame: pd.DataFrame) -> None:
        paths = [path for name in self._columns for path in frame[name] if path]
        self._missing += filter(is_gone, paths)
        self._named += len(paths)

    def notes(self) -> list[str]:
        return [f"{self._count}. Each counts as a typical image."] if self._missing else []

    def refuse_all_missing(self) -> None:
        if self._missing and len(self._missing) == self._named:
            raise InputError(f"{self._count}. Check the paths; those in a table start at its folder.")

    def refuse_a_banks_loss(self) -> None:
        if len(self._missing) > max(FEW, SMALL_SHARE * self._named):
            # No path is named: it may be a test row's, and its folder may be its label.
            raise InputError(
                f"{len(self._missing):,} of {self._named:,} images that the bank needs are no longer where they were. "
                "Put them back, or give add_data the folder or table where they are now. If they were deleted or "
                "edited on purpose, make a new bank."
            )

    @property
    def _count(self) -> str:
        share = f"{len(self._missing):,} of {self._named:,} image(s)"
        return f"{share} do not exist or cannot be read, such as {self._missing[0]}"
