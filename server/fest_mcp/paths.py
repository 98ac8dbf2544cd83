"""The folders that tools may read and write."""

from pathlib import Path

import fest_engine as fest


def allowed(path: str) -> Path:
    """The real place that a path names, if it is inside FEST_ROOTS."""
    with fest.confined(fest.load_settings().root_folders):
        # Windows' "Copy as path" puts quotation marks round it.
        return fest.real_path(path.strip().strip('"'))
