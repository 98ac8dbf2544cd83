import json

import pytest
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from mcp import Client
from tokenizers import Tokenizer

from support.reference import SNAPSHOTS, generated

pytestmark = pytest.mark.anyio
# Its vocabulary is small, so it counts more tokens than an assistant's tokenizer is likely to.
TOKENIZER = ("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")


@pytest.fixture
async def tools(client):
    return (await client.list_tools()).tools


async def test_the_snapshots_and_the_reference_are_fresh(tools):
    files = generated(tools)
    stale = [path.name for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    stale += [path.name for path in SNAPSHOTS.glob("*.json") if path not in files]
    assert not stale, "If the change is meant, run `python tests/support/reference.py`."


async def test_at_most_twenty_tools_fit_in_six_thousand_tokens(tools):
    tokenizer = Tokenizer.from_file(try_to_load_from_cache(*TOKENIZER) or hf_hub_download(*TOKENIZER))
    shown = [tool.model_dump(by_alias=True, include={"name", "description", "input_schema"}) for tool in tools]
    assert len(tools) <= 20
    assert len(tokenizer.encode(json.dumps(shown, separators=(",", ":"), ensure_ascii=False))) <= 6000


async def test_inputs_are_flat_and_descriptions_fit_every_client(client, tools):
    assert len(client.instructions.encode()) <= 2048
    for tool in tools:
        assert 0 < len(tool.description.encode()) <= 2048
        assert tool.annotations and tool.input_schema["additionalProperties"] is False
        for schema in tool.input_schema["properties"].values():
            assert "type" in schema and not {"$ref", "anyOf", "title"} & (
                schema.keys() | schema.get("items", {}).keys()
            )


async def test_both_revisions_list_the_same_tools(server, tools):
    async with Client(server, mode="legacy") as older:
        assert (await older.list_tools()).tools == tools
