import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    """Blocks marked `py` need a cluster or a model download."""
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), names := {})
    assert names["scores"].mean() > 0.8
    assert (tmp_path / "labelled.csv").exists()
