"""Parts of a date, and the time between two."""

import numpy as np

from fest_engine.features.expressions.function import Family, Function, Values
from fest_engine.features.expressions.rows import Cells

SECONDS_A_DAY = 86_400


def _part(name: str, code: str) -> Function:
    return Function(
        name,
        ("date",),
        lambda cells: getattr(cells.values.dt, name),
        f"CAST(strftime('{code}', {{}}) AS REAL)".format,
        name + " of {0}",
    )


def _days_between(start: Cells, end: Cells) -> Values:
    """In whole seconds, which SQLite counts exactly."""
    first, last = (cells.values.to_numpy(dtype="datetime64[s]") for cells in (start, end))
    return (last - first).astype(np.float64) / SECONDS_A_DAY


FAMILY = Family(
    "date",
    "dates: year month day hour weekday (d), Monday is 1; days_between(from, to)",
    [
        _part("year", "%Y"),
        _part("month", "%m"),
        _part("day", "%d"),
        _part("hour", "%H"),
        Function(
            "weekday",
            ("date",),
            lambda cells: cells.values.dt.day_of_week + 1,
            "((strftime('%w', {}) + 6) % 7 + 1.0)".format,
            "weekday of {0}",
        ),
        Function(
            "days_between",
            ("date", "date"),
            _days_between,
            f"((strftime('%s', {{1}}) - strftime('%s', {{0}})) / {SECONDS_A_DAY}.0)".format,
            "days from {0} to {1}",
        ),
    ],
)
