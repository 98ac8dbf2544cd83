import pytest
from huggingface_hub import constants

from fest_engine.embeddings import is_downloaded, load_model
from fest_engine.errors import ConfigurationError

NAME = "someone/model"


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """The folder of a model whose download stopped after the weights."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / "models--someone--model"
    (files := cached / "snapshots" / "abc").mkdir(parents=True)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("abc")
    (files / "model.safetensors").touch()
    return files


def test_an_interrupted_download_is_completed_and_then_needs_no_request(interrupted):
    def loader(name, local_files_only):
        for file in () if local_files_only else ("tokenizer.json", "tokenizer_config.json"):
            (interrupted / file).touch()
        return "from the cache" if local_files_only else "from the hub"

    assert not is_downloaded(NAME)
    assert [load_model(NAME, loader) for _ in range(2)] == ["from the hub", "from the cache"]


def test_a_model_that_loads_without_its_tokenizer_is_refused(interrupted):
    with pytest.raises(ConfigurationError, match="hf download someone/model"):
        load_model(NAME, lambda name, local_files_only: "a model that knows no word")
