"""The `fest` command."""

import io
import re
import signal
import sys

from fest_engine.cli import checking, control, exporting, guidelines, learning, using
from fest_engine.cli.app import app
from fest_engine.errors import FestError

# Errors name the tools, whose commands are called otherwise.
COMMANDS = {
    "add_data": "`fest add`",
    "delete_bank": "`fest delete`",
    "edit_bank": "`fest edit`",
    "fit_tree": "`fest fit`",
    "get_history": "`fest history`",
    "ask to overwrite it": "add --overwrite to replace it",
}

for module in (learning, using, control, guidelines, exporting, checking):
    module.register(app)


def main() -> None:
    # Windows encodes redirected output in a code page that lacks arrows, and most of what labels can hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # A job that is not cancelled would be finished by the next command, whatever that is.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except (FestError, OSError) as error:
        sys.exit("Error: " + re.sub("|".join(COMMANDS), lambda tool: COMMANDS[tool[0]], str(error)))
