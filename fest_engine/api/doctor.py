"""Checks of the set-up."""

import tempfile

from fest_engine.embeddings import ENGLISH_EMBEDDER, is_downloaded, precision
from fest_engine.endpoint.doctor import Check, check_endpoint
from fest_engine.judging.embedded import CAREFUL, QUICK
from fest_engine.settings import load_settings


def check_setup() -> list[Check]:
    settings = load_settings()
    try:
        settings.home.expanduser().mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=settings.home.expanduser()).close()
        checks = [Check("home", True, f"banks are kept in {settings.home}")]
    except OSError as error:
        checks = [Check("home", False, f"cannot write to {settings.home} ({error.strerror}). Set FEST_HOME.")]
    for name in (ENGLISH_EMBEDDER, CAREFUL.name, QUICK.name):
        checks.append(Check(name, True, "downloaded" if is_downloaded(name) else "will be downloaded on first use"))
    return [*checks, Check("arithmetic", True, precision()), *check_endpoint(settings)]
