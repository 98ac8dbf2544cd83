"""Every function of the language, gathered from the modules in `families`."""

import copyreg
import pkgutil
from collections.abc import Collection
from functools import cache
from importlib import import_module

from fest_engine.data.schema import ColumnKind
from fest_engine.features.expressions import families
from fest_engine.features.expressions.function import Family, Function


@cache
def _families() -> list[Family]:
    modules = pkgutil.iter_modules(families.__path__, f"{families.__name__}.")
    return [import_module(module.name).FAMILY for module in modules]


@cache
def functions() -> dict[str, Function]:
    return {function.name: function for family in _families() for function in family.functions}


def _named(name: str) -> Function:
    return functions()[name]


# Functions hold closures. Going by name lets an estimator or a worker process copy an expression.
copyreg.pickle(Function, lambda function: (_named, (function.name,)))


def function_help(kinds: Collection[ColumnKind] | None = None) -> str:
    """A compact list of the functions: all of them, or those of use for columns of these kinds."""
    useful = (family for family in _families() if kinds is None or family.reads in {*kinds, "number"})
    return "\n".join(family.help for family in useful)
