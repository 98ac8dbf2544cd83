"""Checks of the set-up."""

import tempfile

from fest_engine.embeddings import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, is_downloaded, judging_precision
from fest_engine.endpoint.doctor import Check, check_endpoint
from fest_engine.judging.embedded import CAREFUL, MULTILINGUAL, QUICK
from fest_engine.judging.vision import VISION_MODEL
from fest_engine.settings import load_settings

MODELS = {
    ENGLISH_EMBEDDER: "compares English sentences",
    CAREFUL.name: "judges short English texts",
    QUICK.name: "judges long English texts",
    MULTILINGUAL_EMBEDDER: "compares sentences in other languages",
    MULTILINGUAL.name: "judges texts in other languages",
    VISION_MODEL: "judges images",
}


def check_setup() -> list[Check]:
    settings = load_settings()
    try:
        settings.home.expanduser().mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=settings.home.expanduser()).close()
        checks = [Check("home", True, f"banks are kept in {settings.home}")]
    except OSError as error:
        checks = [Check("home", False, f"cannot write to {settings.home} ({error.strerror}). Set FEST_HOME.")]
    for name, use in MODELS.items():
        state = "downloaded" if is_downloaded(name) else "will be downloaded on first use"
        checks.append(Check(name, True, f"{use}; {state}"))
    return [*checks, Check("arithmetic", True, judging_precision()), *check_endpoint(settings)]
