"""What the miner knows about language in general, from its packaged, model-written lists."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def knowledge() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("knowledge.toml").read_text(encoding="utf-8"))
