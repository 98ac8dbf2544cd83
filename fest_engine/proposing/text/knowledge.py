"""What the miner knows about language in general, from its packaged, model-written lists."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


@cache
def knowledge() -> dict[str, Any]:
    return _read("knowledge.toml")


@cache
def themes() -> dict[str, list[str]]:
    return {name: words.split() for name, words in _read("themes.toml").items()}
