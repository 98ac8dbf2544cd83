import json
import runpy
import tomllib
import zipfile
from pathlib import Path

from fest_engine.settings import Settings

PROJECT = Path(__file__).parents[2]


def test_the_bundle_holds_this_version_and_passes_on_only_real_settings(tmp_path):
    runpy.run_path(PROJECT / "bundle" / "build.py")["build"](tmp_path / "fest.mcpb")
    with zipfile.ZipFile(tmp_path / "fest.mcpb") as bundle:
        manifest, names = json.loads(bundle.read("manifest.json")), bundle.namelist()
        project = tomllib.loads(bundle.read("pyproject.toml").decode())["project"]
    assert manifest["version"] == project["version"]
    assert {manifest["server"]["entry_point"], project["readme"], "fest_engine/prompts/propose.txt"} <= set(names)
    assert not [name for name in names if name.endswith(".pyc")]
    launch = manifest["server"]["mcp_config"]
    settings = {field.validation_alias or f"FEST_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert launch["env"].keys() <= settings
    assert all(f"${{user_config.{name}}}" in json.dumps(launch) for name in manifest["user_config"])
