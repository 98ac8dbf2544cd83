"""The `fest-mcp` command."""

import argparse
import contextlib
import gc
import os
import sys
import threading

import uvicorn

import fest_engine as fest
from fest_mcp.http_transport import http_app
from fest_mcp.server import build_server


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fest-mcp", description="Serve FEST to an MCP client, over stdio by default.")
    parser.add_argument("folders", nargs="*", help="The folders that tools may read and write, in place of FEST_ROOTS.")
    parser.add_argument("--http", action="store_true", help="Serve streamable HTTP at /mcp.")
    parser.add_argument("--host", default="127.0.0.1", help="127.0.0.1 unless set. Others need FEST_HTTP_TOKEN.")
    parser.add_argument("--port", type=int, default=8000, help="8000 unless set.")
    parser.add_argument("--public-name", action="append", default=[], help="A host name that clients reach it by.")
    return parser


def main() -> None:
    options = command_line().parse_args()
    if folders := [folder for folder in options.folders if not fest.is_blank(folder)]:
        os.environ["FEST_ROOTS"] = os.pathsep.join(folders)
    server = build_server()
    try:
        app = http_app(server, options.host, options.public_name) if options.http else None
    except fest.FestError as error:
        sys.exit(f"Error: {error}")
    # The libraries' objects live as long as the process. Collecting garbage among them stalled every few calls.
    gc.freeze()
    threading.Thread(target=_resume, daemon=True).start()
    if app:
        # Clients hold streams open, and Ctrl-C would wait for them for ever.
        uvicorn.run(app, host=options.host, port=options.port, access_log=False, timeout_graceful_shutdown=2)
    else:
        server.run()


def _resume() -> None:
    # A wrong setting is reported by the first tool call, where the user sees it.
    with contextlib.suppress(fest.FestError):
        fest.resume_jobs()
