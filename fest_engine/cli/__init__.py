"""The `fest` command."""

import sys

from fest_engine.cli import checking, control, exporting, guidelines, learning, using
from fest_engine.cli.app import app
from fest_engine.errors import FestError

for module in (learning, using, control, guidelines, exporting, checking):
    module.register(app)


def main() -> None:
    try:
        app()
    except FestError as error:
        sys.exit(f"Error: {error}")
