"""What the examples share: a client of a FEST server with a home of its own, and tool calls that wait for their job."""

import os
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters


@asynccontextmanager
async def connect(*files):
    """The server may read the folders of these files. Its banks are removed at the end."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        roots = os.pathsep.join([home, *(str(Path(file).resolve().parent) for file in files)])
        settings = {**os.environ, "FEST_HOME": home, "FEST_ROOTS": roots}
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-m", "fest_mcp"], env=settings)
        ) as client:
            yield client


async def call(client, tool, **arguments):
    """The tool's result, after waiting for its job if it started one."""
    reply = await client.call_tool(tool, arguments)
    if reply.is_error:
        sys.exit(reply.content[0].text)
    answer = reply.structured_content
    if answer.get("status") == "running":
        return await call(client, "get_job", job_id=answer["job_id"])
    if answer.get("status") in ("failed", "cancelled"):
        sys.exit(answer["error"] or "The job was cancelled.")
    return answer.get("result", answer)


async def show_prompt(client, name, **arguments):
    """Print what an assistant would be asked. Each example then takes those steps itself."""
    print((await client.get_prompt(name, arguments)).messages[0].content.text, end="\n\n")


async def fit(client, bank, expressions, model="auto"):
    await call(client, "propose_features", bank=bank, expressions=expressions)
    await call(client, "score_features", bank=bank)
    return await call(client, "fit_tree", bank=bank, model=model)


def show_rules(found):
    print(found["summary"], found["how_to_add_up"])
    for rule in found["rules"]:
        print(f"  {rule['id']}  {rule['when']}: {rule['then']}  ({rule['training_rows']} training rows)")
