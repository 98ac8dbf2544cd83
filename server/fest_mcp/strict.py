"""A server that lists lean input schemas and holds callers to them."""

import difflib
import logging
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import Tool
from pydantic import ValidationError

import fest_engine as fest

logger = logging.getLogger(__name__)


class StrictServer(MCPServer):
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [tool.model_copy(update={"input_schema": _lean(tool.input_schema)}) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None) -> Any:
        """Run a tool inside FEST_ROOTS. Whatever goes wrong reaches the assistant in words that it can act on."""
        taken = {tool.name: tool.input_schema["properties"] for tool in await super().list_tools()}
        _refuse_unknown("tool", [name], list(taken))
        # The SDK would drop a misspelled argument and use the default in its place.
        _refuse_unknown("argument", list(arguments), list(taken[name]))
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            with fest.confined(fest.load_settings().root_folders):
                return await super().call_tool(name, given, context)
        except fest.FestError as error:
            raise ToolError(str(error)) from error
        except UnexpectedToolError as error:
            if isinstance(cause := error.__cause__, fest.FestError):
                raise ToolError(str(cause)) from cause
            logger.error("%s failed", name, exc_info=cause)
            raise ToolError(f"{name} failed unexpectedly ({type(cause).__name__}: {str(cause)[:500]}).") from cause
        except ToolError as error:
            if not isinstance(cause := error.__cause__, ValidationError):
                raise
            problems = "; ".join(f"`{problem['loc'][0]}`: {problem['msg']}" for problem in cause.errors()[:10])
            raise ToolError(f"{problems}. Correct the arguments and call {name} again.") from cause


def _refuse_unknown(kind: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            hint = "".join(f" Did you mean `{near}`?" for near in difflib.get_close_matches(name[:80], known, n=1))
            raise ToolError(f"There is no {kind} `{name[:80]}`.{hint} Nothing was done. Use: {', '.join(known)}.")


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Without empty defaults: the assistant pays for a schema in every conversation, and they tell it nothing."""
    properties = {
        name: {key: value for key, value in its.items() if not (key == "default" and value in ("", [], {}))}
        for name, its in schema["properties"].items()
    }
    return schema | {"properties": properties, "additionalProperties": False}
