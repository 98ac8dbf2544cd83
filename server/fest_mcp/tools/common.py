"""What all tools share: registration, waiting and argument types."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import anyio.from_thread
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field

import fest_engine as fest

Function = TypeVar("Function", bound=Callable[..., Any])

# Some clients give up on a call after 60 seconds.
WAIT_SECONDS = 45

# A class or a number of points may well arrive as a JSON number, and `str | float` would not be a flat schema.
Value = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, int | float) else given)]
Minutes = Annotated[float, Field(description="Time budget")]
Tokens = Annotated[int, Field(description="Cap on LLM endpoint tokens; 0 keeps the configured cap")]


class Tools:
    def __init__(self, server: MCPServer) -> None:
        self.server = server

    def add(
        self,
        *,
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = True,
        meta: dict[str, Any] | None = None,
    ) -> Callable[[Function], Function]:
        """Register a function as a tool, described by its docstring."""

        def register(function: Function) -> Function:
            hints = ToolAnnotations(
                read_only_hint=read_only,
                destructive_hint=destructive,
                idempotent_hint=idempotent,
                open_world_hint=False,
            )
            title = function.__name__.replace("_", " ").capitalize()
            self.server.add_tool(
                function, title=title, description=inspect.getdoc(function), annotations=hints, meta=meta
            )
            return function

        return register


def waiting(context: Context) -> fest.Wait:
    """Wait briefly for a job, passing its progress to the client."""
    furthest = -1.0

    def report(_job: str, progress: fest.Progress) -> None:
        nonlocal furthest
        anyio.from_thread.check_cancelled()
        # The protocol wants progress to rise with every notification.
        if progress.fraction > furthest:
            furthest = progress.fraction
            anyio.from_thread.run(context.report_progress, progress.fraction, 1, progress.message)

    return fest.Wait(WAIT_SECONDS, report)
