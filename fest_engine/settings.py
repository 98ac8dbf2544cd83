"""Settings, read from `FEST_*` environment variables."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from fest_engine.errors import ConfigurationError

ProposerSetting = Literal["auto", "miner", "llm"]

_home: ContextVar[Path | None] = ContextVar("home", default=None)


def is_blank(value: str) -> bool:
    """Claude Desktop passes a bundle setting that was left blank as its literal placeholder."""
    return not value.strip() or value.startswith("${user_config.")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FEST_", populate_by_name=True, extra="ignore")

    home: Path = Field(default_factory=lambda: user_data_path("fest", appauthor=False))
    roots: str = ""
    http_token: SecretStr | None = None

    llm_model: str | None = None
    api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    proposer: ProposerSetting = "auto"
    judge: Literal["auto", "embedded", "chat", "decisions"] = "auto"
    judge_model: str | None = None
    pairs: int | None = Field(None, ge=1, description="Contrasting pairs shown to the LLM proposer each round")
    max_tokens: int = Field(2_000_000, gt=0)
    concurrency: int = Field(16, ge=1, le=256)
    timeout_seconds: float = Field(120, gt=0)
    input_price: float | None = Field(None, ge=0, description="Dollars per million input tokens")
    output_price: float | None = Field(None, ge=0, description="Dollars per million output tokens")

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if not (isinstance(value, str) and is_blank(value))}

    @property
    def root_folders(self) -> list[Path]:
        return [Path(root).expanduser().resolve() for root in self.roots.split(os.pathsep) if root.strip()]


@contextmanager
def temporary_home() -> Iterator[None]:
    """Banks that this thread makes inside the block are removed after it."""
    with tempfile.TemporaryDirectory(prefix="fest-", ignore_cleanup_errors=True) as folder:
        token = _home.set(Path(folder))
        try:
            yield
        finally:
            _home.reset(token)


def load_settings() -> Settings:
    return _settings_in(_home.get(), tuple(os.environ.items())).model_copy()


@lru_cache(maxsize=1)
def _settings_in(home: Path | None, _environment: tuple[tuple[str, str], ...]) -> Settings:
    """One call asks for them many times, so they are read again only when the environment has changed."""
    try:
        return Settings(home=home) if home else Settings()  # type: ignore[call-arg]
    except ValidationError as error:
        problems = "; ".join(f"FEST_{str(problem['loc'][0]).upper()}: {problem['msg']}" for problem in error.errors())
        raise ConfigurationError(f"{problems}. Correct or unset it.") from None
