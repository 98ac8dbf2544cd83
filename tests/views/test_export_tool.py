import base64
import json

import pytest
from mcp import Client

import fest_engine as fest
from fest_mcp import build_server
from fest_mcp.tools.exporting import VIEW_KEY
from support.apps import app_client
from support.serving import call, refusal

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_gets_the_picture_or_the_view_and_no_file_is_written(bank, tmp_path, mode):
    name = bank("text-tree")
    async with Client(build_server(), mode=mode) as plain, app_client(mode=mode) as with_apps:
        pictured, viewed = [await client.call_tool("export", {"bank": name}) for client in (plain, with_apps)]
    assert base64.b64decode(pictured.content[1].data).startswith(b"\x89PNG")
    assert VIEW_KEY not in (pictured.meta or {})
    assert viewed.meta[VIEW_KEY] == fest.render_view(name)
    assert [json.loads(block.text) for block in viewed.content] == [viewed.structured_content]
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


async def test_short_text_comes_back_and_everything_else_goes_to_the_first_root(bank, tmp_path, monkeypatch):
    name = bank("binary-tree")
    monkeypatch.chdir(tmp_path.parent)
    async with Client(build_server()) as client:
        assert "AS prediction" in (await call(client, "export", bank=name, format="sql"))["result"]["text"]
        monkeypatch.setattr("fest_mcp.tools.exporting.LONGEST_INLINE_TEXT", 10)
        for format in ("sql", "report", "model", "matrix", "svg"):
            await call(client, "export", bank=name, format=format)
        await call(client, "export", bank=name, out="rules.md")
    assert {path.suffix for path in tmp_path.iterdir() if path.is_file()} == {
        ".sql",
        ".html",
        ".json",
        ".csv",
        ".svg",
        ".md",
    }


async def test_files_outside_the_roots_are_neither_written_nor_read(bank, tmp_path_factory):
    name, outside = bank("binary-tree"), tmp_path_factory.mktemp("outside")
    async with Client(build_server()) as client:
        assert "outside the folders" in await refusal(client, "export", bank=name, out=str(outside / "report.html"))
        assert "outside the folders" in await refusal(client, "export", bank=name, path=str(outside / "data.csv"))
    assert not list(outside.iterdir())
