"""The prompts' quicker scripts run, here against a server in this process."""

import importlib
from pathlib import Path

import pytest
from mcp import Client
from sklearn.datasets import load_iris

from fest_mcp.server import build_server


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("audit_bank", [], ["Validation accuracy went from", "Undid e1"]),
        ("improve_text", [], ["To win it needs", "It wins"]),
        ("discover_rules", ["iris.csv", "target"], ["On the sealed test rows"]),
    ],
)
async def test_the_script_runs(name, arguments, printed, monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.chdir(tmp_path)
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)
    example = importlib.import_module(name)
    monkeypatch.setattr(example, "connect", lambda *_: Client(build_server()))
    await example.main(*arguments)
    shown = capsys.readouterr().out
    assert all(part in shown for part in printed), shown
