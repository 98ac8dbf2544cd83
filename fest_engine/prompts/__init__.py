"""Prompts, kept as Jinja templates in this folder.

Each `NAME.txt` holds the system message, a line of `---`, then the user message. Users' text goes in through a
filter: `data` wraps it in <sample> tags that it cannot close, and `line` keeps a statement or a label on one line.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined, Template

# The start of a closing tag, of another sample, or of a chat template's own markers such as <|im_end|>.
TAG_START = re.compile(r"<(?=\s{0,20}/|[|｜a-zA-Z])")


class Prompt(NamedTuple):
    name: str
    system: str
    user: str
    images: tuple[str, ...] = ()


def defuse(text: str) -> str:
    """Swap the bracket that opens a tag for a look-alike. Every character keeps its position."""
    return TAG_START.sub("‹", text)


_environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_environment.filters["data"] = lambda text: f"<sample>\n{defuse(str(text))}\n</sample>"
_environment.filters["line"] = lambda text: " ".join(defuse(str(text)).split())


def _source(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8")


@cache
def _templates(name: str) -> list[Template]:
    return [_environment.from_string(part) for part in _source(name).split("\n---\n", 1)]


def render(name: str, /, *, images: Sequence[str] = (), **values: Any) -> Prompt:
    system, user = (template.render(images=images, **values).strip() for template in _templates(name))
    return Prompt(name, system, user, tuple(images))


@cache
def fingerprint(*names: str) -> str:
    """Changes whenever one of these prompts does."""
    return hashlib.sha256("\0".join(map(_source, names)).encode()).hexdigest()[:12]
