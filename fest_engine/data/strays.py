"""A numeric label far from all the others, such as a typo or 9999 for unknown."""

import numpy as np

# Fewer than a leaf needs, so no rule could be about them.
MOST_STRAYS = 3
TIMES_FARTHER = 10
FEWEST_ROWS = 30


def pulled_in(target: np.ndarray) -> np.ndarray:
    """With any strays moved to the nearest of the other values. One would outweigh all the rest in a fit."""
    if target.size < FEWEST_ROWS:
        return target
    distances = np.abs(target - np.median(target))
    usual = np.sort(distances, axis=None)[-1 - MOST_STRAYS]
    others = target[distances <= TIMES_FARTHER * usual] if usual else target
    return target.clip(others.min(), others.max())


def stray_notes(target: np.ndarray, label: str) -> list[str]:
    """Names no row, since it may be a test row."""
    # Distinct values, so that a code is found however many rows have it.
    values, counts = np.unique(target, return_counts=True)
    count = int(max((pulled_in(target) != target).sum(), counts[pulled_in(values) != values].sum()))
    note = (
        f"{count} value(s) of {label!r} lie over {TIMES_FARTHER} times as far out as the others. Fits pull in up to "
        f"{MOST_STRAYS}, but one among the scored rows makes R² meaningless. If they are typos or codes, correct them "
        "in the file and give it to add_data."
    )
    return [note] * bool(count)
