import json
import os
import re

import pandas as pd
import pytest
from mcp import Client

import fest_engine as fest
from support.serving import RULE, boxes, call, contents, fit_boxes, over_stdio, refusal

pytestmark = pytest.mark.anyio
REVISIONS = pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])


async def learn_and_predict(client, folder):
    boxes().to_csv(folder / "boxes.csv", index=False)
    new = boxes(50, seed=1)
    new.drop(columns="size").to_csv(folder / "new.csv", index=False)
    made = await call(client, "create_bank", bank="boxes", path=str(folder / "boxes.csv"), label="size")
    assert made["columns"] == {"width": "number", "height": "number"}
    await call(client, "get_examples", bank="boxes")
    await call(client, "propose_features", bank="boxes", expressions=[RULE, "width"])
    await call(client, "score_features", bank="boxes")
    fitted = await call(client, "fit_tree", bank="boxes", model="tree")
    assert [feature["definition"] for feature in fitted["result"]["features"]] == [RULE]
    assert (await call(client, "get_job", job_id=fitted["job_id"]))["result"] == fitted["result"]
    explained = await call(client, "explain_sample", bank="boxes", row={"width": 9, "height": 8})
    assert explained["prediction"] == "large"
    assert (await call(client, "evaluate", bank="boxes"))["result"]["accuracy"] > 0.9
    await call(client, "predict", bank="boxes", path=str(folder / "new.csv"), out=str(folder / "out.csv"))
    assert (pd.read_csv(folder / "out.csv").prediction == new["size"]).mean() > 0.9


@REVISIONS
async def test_a_client_goes_from_a_file_to_predictions(server, tmp_path, mode, revision):
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == revision
        await learn_and_predict(client, tmp_path)


@REVISIONS
async def test_a_bare_launch_from_the_root_folder_works_without_heavy_imports(tmp_path, mode, revision):
    """As Claude Desktop starts a bundle whose settings were left blank."""
    blank = dict.fromkeys(("FEST_ROOTS", "FEST_LLM_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"), "${user_config.x}")
    homes = {name: str(tmp_path) for name in ("HOME", "USERPROFILE")} | {"FEST_HOME": os.environ["FEST_HOME"]}
    imports = tmp_path / "imports.log"
    script = f"import sys; sys.addaudithook(lambda e, a, log=open({str(imports)!r}, 'w', 1): e == 'import' and print(a[0], file=log))"  # noqa: E501
    arguments = ["-c", f"{script}; import fest_mcp; fest_mcp.main()", "${user_config.folders}"]
    async with Client(over_stdio(args=arguments, env=blank | homes, cwd=tmp_path.anchor), mode=mode) as client:
        assert client.protocol_version == revision
        assert "fit_tree" in [tool.name for tool in (await client.list_tools()).tools]
        imported = set(imports.read_text().split())
        assert "numpy" in imported
        assert not imported & {"torch", "transformers", "sentence_transformers", "openai", "matplotlib"}
        await learn_and_predict(client, tmp_path)


BEFORE_A_MODEL = [
    ("score_features", {}, "propose_features"),
    ("dedup_features", {}, "propose_features"),
    ("fit_tree", {"max_leaves": 4}, "propose_features"),
    ("explain_sample", {"sample_id": "s1"}, "no model yet"),
    ("evaluate", {}, "no model yet"),
    ("predict", {"path": "boxes.csv", "out": "out.csv"}, "no model yet"),
]
BAD_INPUT = [
    ("create_bank", {"path": "boxes.csv", "label": "size"}, "already exists"),
    ("propose_features", {"expressions": ["width + height", "depth * 2"]}, "depth.*Nothing was added"),
    ("propose_features", {"expressions": ["width +"]}, "Nothing was added"),
    ("propose_features", {"expressions": ["width"] * 201}, "at most 200"),
    ("propose_features", {"expresions": ["width"]}, "no argument `expresions`. Did you mean `expressions`"),
    ("score_features", {"max_minutes": -1}, "more than 0"),
    ("fit_tree", {"model": "forest"}, "`model`.*'tree' or 'scorecard'"),
    ("fit_tree", {"max_leaves": "many"}, "`max_leaves`.*integer"),
    ("fit_tree", {"target_recall": 7}, "between 0 and 1"),
    ("evolve", {"expressions": ["depth"]}, "depth"),
    ("explain_sample", {"sample_id": "s99999"}, "no sample"),
    ("explain_sample", {"row": {"width": 3}}, "height"),
    ("predict", {"path": "boxes.csv"}, "`out`.*required"),
    ("predict", {"path": "boxes.csv", "out": "boxes.csv"}, "already exists"),
    ("predict", {"path": "missing.csv", "out": "out.csv"}, "no file"),
    ("predict", {"path": "boxes.csv", "out": "out.exe"}, "End its name with"),
    ("evaluate", {"path": "missing.csv"}, "no file"),
]


@pytest.mark.parametrize(("fitted", "calls"), [(False, BEFORE_A_MODEL), (True, BAD_INPUT)], ids=["order", "input"])
async def test_a_wrong_call_names_the_remedy_and_leaves_the_bank_as_it_was(client, tmp_path, fitted, calls):
    boxes(seed=1).to_csv(tmp_path / "boxes.csv", index=False)
    fit_boxes() if fitted else fest.create_bank("boxes", boxes(), fest.data_options(label="size"))
    before, files = contents("boxes"), sorted(tmp_path.iterdir())
    for tool, arguments, message in calls:
        assert re.search(message, await refusal(client, tool, bank="boxes", **arguments), re.DOTALL)
        assert contents("boxes") == before, (tool, arguments)
    assert sorted(tmp_path.iterdir()) == files


async def test_data_that_cannot_be_learned_from_makes_no_bank(client):
    rows = boxes().to_dict("records")
    for arguments, message in [
        ({"path": "missing.csv", "label": "size"}, "no file"),
        ({"rows": rows, "label": "sise"}, "Did you mean 'size'"),
        ({"rows": rows[:5], "label": "size"}, "at least 10"),
        ({"rows": [row | {"size": "large"} for row in rows], "label": "size"}, "ontrast"),
        ({"label": "size"}, "either `path`"),
    ]:
        assert message in await refusal(client, "create_bank", bank="boxes", **arguments)
    assert fest.list_banks().banks == {}


async def test_every_tool_refuses_an_unknown_argument_and_an_unknown_bank(client):
    examples = {"path": "a.csv", "out": "b.csv", "bank": "nowhere", "job_id": "nowhere:1"}
    for tool in (await client.list_tools()).tools:
        assert "no argument `bnak`" in await refusal(client, tool.name, bnak="boxes")
        required = tool.input_schema.get("required", [])
        if (
            required
            and tool.name not in ("create_bank", "generate_glore", "delete_bank")
            and set(required) <= {*examples}
        ):
            message = await refusal(client, tool.name, **{name: examples[name] for name in required})
            assert "unexpectedly" not in message, tool.name
    assert "Did you mean `fit_tree`" in await refusal(client, "fit_trees")
    assert "no bank named 'nowhere'" in await refusal(client, "score_features", bank="nowhere")


async def test_null_stands_for_an_argument_left_out_and_both_forms_of_a_result_agree(client):
    fit_boxes()
    result = await client.call_tool("fit_tree", {"bank": "boxes", "max_leaves": None})
    assert result.structured_content["status"] == "done"
    assert json.loads(result.content[0].text) == result.structured_content


async def test_a_wrong_setting_is_reported_by_the_first_call(client, monkeypatch):
    monkeypatch.setenv("FEST_CONCURRENCY", "lots")
    assert "FEST_CONCURRENCY" in await refusal(client, "describe_bank")
