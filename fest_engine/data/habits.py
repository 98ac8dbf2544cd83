"""How the data that a bank was made from wrote a category, so that later data is read the same way.

The next program to save a column may write Yes for true, 205.0 for 205, or 1067 for the postcode 01067.
A habit is a pair of words, such as "yes/no", or the shape of a code, such as "0", "0.0" or "00000".
"""

import pyarrow as pa
import pyarrow.compute as pc

from fest_engine.data.cells import STRING, matches, replace
from fest_engine.data.spellings import MISSING

FLAGS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("1", "0"), ("1.0", "0.0"))
LONGEST_CODE = 15
WHOLE_NUMBER = rf"^(0|[1-9]\d{{0,{LONGEST_CODE - 1}}})(\.0)?$"


def category_habit(cells: pa.Array) -> str | None:
    """None unless every value keeps to one."""
    values = pc.utf8_lower(cells.unique())
    values = values.filter(~matches(values, MISSING))
    if not (seen := set(values.to_pylist())):
        return None
    if flag := next((flag for flag in FLAGS if seen == set(flag)), None):
        return "/".join(flag)
    if matches(values, r"^\d+\.\d+$").all() and matches(values, r"\.0$").any():
        return "0.0"
    if matches(values, r"^\d+$").all():
        widths = pc.utf8_length(values).unique().to_pylist()
        return "0" * (widths[0] if len(widths) == 1 and matches(values, "^0").any() else 1)
    return "0" if matches(values, r"^(0|[1-9]\d*)(\.\d*[1-9])?$").all() else None


def flag_spellings(habit: str) -> dict[str, tuple[str, ...]]:
    """Each of a flag's two words, with all that can stand for it. Empty for a code."""
    return dict(zip(habit.split("/"), zip(*FLAGS, strict=True), strict=False)) if "/" in habit else {}


def code_shape(habit: str) -> tuple[int, str]:
    """The least number of digits, and what follows them."""
    digits, point, zero = habit.partition(".")
    return len(digits), point + zero


def as_usual(cells: pa.Array, habit: str) -> pa.Array:
    if flags := flag_spellings(habit):
        lowered = pc.utf8_lower(cells)
        for word, spellings in flags.items():
            others = pa.array([spelling for spelling in spellings if spelling != word], STRING)
            cells = pc.if_else(pc.is_in(lowered, others), pa.scalar(word, STRING), cells)
        return cells
    width, ending = code_shape(habit)
    codes = replace(pc.utf8_lpad(replace(cells, r"\.0$", ""), width, "0"), r"^(\d+)$", rf"\1{ending}")
    return pc.if_else(matches(cells, WHOLE_NUMBER), codes, cells)
