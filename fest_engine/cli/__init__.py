"""The `fest` command."""

import sys

from fest_engine.cli import checking, exporting, guidelines, learning, using
from fest_engine.cli.app import app
from fest_engine.errors import FestError

for module in (learning, using, guidelines, exporting, checking):
    module.register(app)


def main() -> None:
    try:
        app()
    except FestError as error:
        sys.exit(f"Error: {error}")
