"""The MCP server of FEST."""

from fest_mcp.launch import main
from fest_mcp.server import build_server

__all__ = ["build_server", "main"]
