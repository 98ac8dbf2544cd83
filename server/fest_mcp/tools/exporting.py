"""The tool that shows and exports a model, and its App."""

import base64
import json
from importlib.resources import files
from typing import Annotated, Literal

from mcp.server.apps import Apps, client_supports_apps
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import Field

import fest_engine as fest
from fest_mcp.paths import allowed
from fest_mcp.tools.common import Tokens, Tools, waiting

APP_URI = "ui://fest/model.html"
VIEW_KEY = "fest/view"
"""Where the App finds its HTML in a result's `_meta`, which hosts keep from the assistant."""
LONGEST_INLINE_TEXT = 14_000

Report = fest.JobReport[fest.Exported]


def app() -> Apps:
    apps = Apps()
    html = files("fest_mcp").joinpath("app.html").read_text(encoding="utf-8")
    apps.add_html_resource(APP_URI, html, name="model", title="The model's rules", prefers_border=True)
    return apps


def register(tools: Tools) -> None:
    @tools.add(destructive=True, idempotent=False, meta={"ui": {"resourceUri": APP_URI}})
    def export(
        context: Context,
        bank: str,
        format: Literal["auto", fest.ExportFormat] = "auto",
        out: Annotated[str, Field(description="File to write")] = "",
        path: Annotated[str, Field(description="For matrix: a new data file")] = "",
        samples: Annotated[bool, Field(description="Quote training samples in the report")] = True,
        overwrite: bool = False,
        max_tokens: Tokens = 0,
    ) -> Annotated[CallToolResult, Report]:
        """Show the user the model (give only `bank`), or export it: png or svg picture, HTML report, Markdown rules,
        portable JSON model, sql (no judged features), matrix of feature values, a table's search_tree.
        With `out`, every format writes that file. Without: png is only shown; rules, sql and search_tree come back as
        text (a file if long); svg, report, model and matrix write a new file and give its path."""
        target, source = (allowed(name) if name else None for name in (out, path))
        if format == "auto":
            format = "matrix" if source else fest.format_of(target) if target else "png"
        report = None if target or source else _in_reply(bank, format)
        report = report or fest.export(
            bank, format, target, path=source, samples=samples, overwrite=overwrite, max_tokens=max_tokens or None,
            wait=waiting(context),
        )  # fmt: skip
        content: list[ContentBlock] = [TextContent(text=report.model_dump_json())]
        view = {VIEW_KEY: fest.render_view(bank, samples=samples)} if client_supports_apps(context) else None
        if format in ("png", "svg", "report") and not view:
            picture = base64.b64encode(fest.render(bank, "png")).decode()
            content.append(ImageContent(data=picture, mime_type="image/png"))
        return CallToolResult(content=content, structured_content=report.model_dump(mode="json"), _meta=view)


def _in_reply(bank: str, format: fest.ExportFormat) -> Report | None:
    """None when it needs a file."""
    text = fest.render(bank, format).decode() if format in fest.TEXT_FORMATS else None
    if format != "png" and (text is None or len(json.dumps(text, ensure_ascii=False)) > LONGEST_INLINE_TEXT):
        return None
    model = fest.get_rules(bank)
    summary = f"{model.summary} No file was written: give `out` to save one."
    result = fest.Exported(format=format, version=model.version, summary=summary, text=text)
    return Report(status="done", job_id="", result=result, cost=fest.Cost())
