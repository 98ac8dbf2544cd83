"""The files that are generated from the tools and the commands: docs/tools.md and a schema snapshot for each tool.

python tests/support/reference.py    (writes them again)
"""

import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import anyio
import typer
from mcp import Client

from fest_engine.cli import app
from fest_mcp import build_server
from fest_mcp.launch import command_line

PROJECT = Path(__file__).resolve().parents[2]
SNAPSHOTS = PROJECT / "tests" / "server" / "snapshots"
OPENING = """\
# Tools and commands

<!-- Generated: run `python tests/support/reference.py`. -->

## MCP tools

Arguments in bold are required, and an unknown argument is an error. A tool marked *job* waits up to 45 seconds. It
returns `status` (`running`, `done`, `failed` or `cancelled`) and `job_id`, with `result` once it is done. Repeating the
call joins the running job.
"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def kind(schema):
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"] if choice)
    return f"list of {kind(schema['items'])}s" if schema["type"] == "array" else schema["type"]


def tool_section(tool):
    rows = [
        [
            f"**`{name}`**" if name in tool.input_schema.get("required", []) else f"`{name}`",
            kind(schema),
            f"`{json.dumps(schema['default'])}`" if "default" in schema else "",
            " ".join(schema.get("description", "").split()),
        ]
        for name, schema in tool.input_schema["properties"].items()
    ]
    marks = {
        "read-only": tool.annotations.read_only_hint,
        "can replace or remove things": tool.annotations.destructive_hint,
        "job": "job_id" in (tool.output_schema or {}).get("properties", {}),
    }
    marked = "".join(f" *({mark})*" for mark, holds in marks.items() if holds)
    description = tool.description.replace("<", "\\<").replace("*", "\\*")
    return f"### `{tool.name}`{marked}\n\n{description}\n\n{table(['Argument', 'Type', 'Default', 'Meaning'], rows)}"


def command_sections(command, name):
    for child, its in getattr(command, "commands", {}).items():
        yield from command_sections(its, f"{name} {child}")
    if hasattr(command, "commands"):
        return
    usage, rows, hints = name, [], get_type_hints(inspect.unwrap(command.callback))
    for parameter in command.params:
        shown = ", ".join(parameter.opts)
        if parameter.param_type_name == "argument":
            shown = (parameter.metavar or parameter.name).upper()
            usage += f" {shown}" if parameter.required else f" [{shown}]"
        hint = hints[parameter.name]
        literals = (each for each in (hint, *get_args(hint)) if get_origin(each) is Literal)
        choices = ", ".join(f"`{choice}`" for literal in literals for choice in get_args(literal))
        default = f"`{parameter.default}`" if parameter.default and not parameter.required else ""
        meaning = " ".join(filter(None, [parameter.help, choices and f"One of {choices}."]))
        rows.append([f"**`{shown}`**" if parameter.required else f"`{shown}`", default, meaning])
    yield f"### `{usage}`\n\n{command.help}\n\n{table(['Option', 'Default', 'Meaning'], rows)}"


def launch_section():
    parser = command_line()
    rows = [[f"`{', '.join(a.option_strings) or a.dest.upper()}`", a.help] for a in parser._actions if a.dest != "help"]
    return f"### `{parser.prog}`\n\n{parser.description}\n\n{table(['Option', 'Meaning'], rows)}"


def generated(tools):
    """Each file's path and text."""
    commands = command_sections(typer.main.get_command(app), "fest")
    sections = [OPENING, *map(tool_section, tools), "## Commands\n", launch_section(), *commands]
    files = {PROJECT / "docs" / "tools.md": "\n".join(section.rstrip() + "\n" for section in sections)}
    for tool in tools:
        listed = tool.model_dump(mode="json", by_alias=True, exclude_none=True)
        files[SNAPSHOTS / f"{tool.name}.json"] = json.dumps(listed, indent=1, sort_keys=True) + "\n"
    return files


async def refresh():
    async with Client(build_server()) as client:
        files = generated((await client.list_tools()).tools)
    SNAPSHOTS.mkdir(exist_ok=True)
    for snapshot in SNAPSHOTS.glob("*.json"):
        snapshot.unlink()
    for path, text in files.items():
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    anyio.run(refresh)
