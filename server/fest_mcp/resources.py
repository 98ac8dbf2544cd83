"""Banks, their rules and their histories as resources."""

from collections.abc import Callable

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError
from pydantic import BaseModel

import fest_engine as fest

JSON = "application/json"


def register(server: MCPServer) -> None:
    @server.resource("fest://banks", mime_type=JSON)
    def banks() -> str:
        """Every bank, with what it predicts and how well."""
        return _read(fest.list_banks)

    @server.resource("fest://banks/{bank}", mime_type=JSON)
    def bank(bank: str) -> str:
        """A bank's data, features and state."""
        return _read(lambda: fest.describe_bank(bank))

    @server.resource("fest://banks/{bank}/rules", mime_type=JSON)
    def rules(bank: str) -> str:
        """A bank's model: its features, its rules and its validation score."""
        return _read(lambda: fest.describe_bank(bank).model or fest.get_rules(bank))

    @server.resource("fest://banks/{bank}/history", mime_type=JSON)
    def history(bank: str) -> str:
        """A bank's versions, its edits and its latest events."""
        return _read(lambda: fest.get_history(bank))


def _read(report: Callable[[], BaseModel]) -> str:
    try:
        return report().model_dump_json()
    except fest.FestError as error:
        raise ResourceError(str(error)) from error
