"""The `fest` command."""

import io
import sys

from fest_engine.cli import checking, control, exporting, guidelines, learning, using
from fest_engine.cli.app import app
from fest_engine.errors import FestError

for module in (learning, using, control, guidelines, exporting, checking):
    module.register(app)


def main() -> None:
    # Windows encodes redirected output in a code page that lacks arrows, and most of what labels can hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except FestError as error:
        sys.exit(f"Error: {error}")
