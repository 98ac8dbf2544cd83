"""The `fest-mcp` command."""

import argparse
import contextlib
import threading

import fest_engine as fest
from fest_mcp.server import build_server


def main() -> None:
    argparse.ArgumentParser(prog="fest-mcp", description="Serve FEST to an MCP client over stdio.").parse_args()
    threading.Thread(target=_resume, daemon=True).start()
    build_server().run()


def _resume() -> None:
    # A wrong setting is reported by the first tool call, where the user sees it.
    with contextlib.suppress(fest.FestError):
        fest.resume_jobs()
