"""A client that announces that it can show MCP Apps."""

from mcp import Client
from mcp.client.extension import advertise
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID

from fest_mcp import build_server


def app_client(**options):
    return Client(build_server(), extensions=[advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})], **options)
