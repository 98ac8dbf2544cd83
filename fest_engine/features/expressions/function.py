"""What a function of the language has to say about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fest_engine.data.schema import ColumnKind

Values = NDArray[np.float64]
Unit = Literal["count", "share", "yes_no", "number"]


@dataclass(frozen=True)
class Quoted:
    """A parameter that takes text in quotes."""

    example: str
    normalise: Callable[[str], str] = str
    """Gives one spelling to values that mean the same. Raises InputError for a value that cannot work."""


Parameter = ColumnKind | Literal["any"] | Quoted


@dataclass(frozen=True, eq=False, repr=False)
class Function:
    """A function or an operator.

    `compute` gets an array for a "number" parameter, `Cells` for any other column and the normalised text
    for a `Quoted` one. It returns a number per row, and need not care about rows where a column is missing.
    `sql` gets the same arguments as SQL, except for quoted text.
    """

    name: str
    parameters: tuple[Parameter, ...]
    compute: Callable[..., Any]
    sql: Callable[..., str] | None = None
    phrase: str = ""
    """Its plain-language name: {0} and {1} are arguments, {list} is the quoted ones, {where} names the column."""
    repeats: bool = False
    """The last parameter takes any number of values, in any order unless it is `ordered`."""
    ordered: bool = False
    yes_no: bool = False
    unit: Unit = "number"
    """Rules give a count in whole numbers from 0, and a share as a percentage."""
    fit: Callable[..., Any] | None = None
    """Learns a JSON value from the arguments and `target=`, which `compute` and `sql` then get first."""
    keeps_infinity: bool = False
    """An infinite argument never gives a finite result, so SQL can put off its check for overflow."""

    def parameter(self, index: int) -> Parameter:
        return self.parameters[min(index, len(self.parameters) - 1)]

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Family:
    reads: ColumnKind
    help: str
    functions: list[Function]


def unit_in(phrase: str) -> Unit:
    """The unit that a measure's plain name promises."""
    if phrase.startswith(("number of", "count of")):
        return "count"
    return "share" if phrase.startswith("share of") else "number"


def finite(values: Any) -> Values:
    """A new array in which overflow is unknown."""
    values = np.asarray(values, dtype=np.float64)
    return np.where(np.isfinite(values), values, np.nan)
