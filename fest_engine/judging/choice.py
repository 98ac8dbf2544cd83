"""Which judge to use."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from fest_engine.errors import ConfigurationError
from fest_engine.judging.base import Judge

if TYPE_CHECKING:
    from fest_engine.endpoint import Endpoint
    from fest_engine.settings import Settings


class JudgeChoice(BaseModel):
    kind: Literal["embedded", "chat", "decisions"] = "embedded"
    model: str = ""
    shared_layers: int = Field(default=0, ge=0, lt=12)
    """Of the embedded judge's twelve. It changes the answers a little, so a bank keeps its first number."""
    identity: str = ""
    """Set in a saved model: the judge whose answers its cuts were learned on."""

    def answers_like(self, other: JudgeChoice) -> bool:
        """Whether one's cuts suit the other's answers. The embedded judge's vary only a little between machines."""
        return self.kind == other.kind == "embedded" or self.identity == other.identity


def configured_judge(settings: Settings) -> JudgeChoice:
    if settings.judge == "embedded" or (settings.judge == "auto" and not settings.llm_model):
        return JudgeChoice()
    model = settings.judge_model or settings.llm_model or ""
    if settings.judge != "auto":
        return JudgeChoice(kind=settings.judge, model=model)
    from fest_engine.endpoint import uses_decisions

    return JudgeChoice(kind="decisions" if uses_decisions(settings) else "chat", model=model)


def check_same_judge(choice: JudgeChoice, judge: Judge, settings: Settings) -> None:
    if choice.kind == "embedded":
        return
    if settings.judge == "embedded":
        raise ConfigurationError(
            f"This needs the judge {choice.identity or judge.identity}, but FEST_JUDGE is embedded, so nothing was "
            "sent. Unset FEST_JUDGE, or fit again."
        )
    if choice.identity and choice.identity != judge.identity:
        raise ConfigurationError(
            f"The model was fitted with the judge {choice.identity}, but the settings now give {judge.identity}. "
            "Point OPENAI_BASE_URL at the same endpoint, or fit again."
        )


def judge_advice(choice: JudgeChoice) -> str:
    """What the judge wants of a statement, without loading it."""
    from fest_engine.judging.embedded import EmbeddedJudge
    from fest_engine.judging.remote import RemoteJudge

    return EmbeddedJudge.advice if choice.kind == "embedded" else RemoteJudge.advice


def make_judge(choice: JudgeChoice, language: str, endpoint: Callable[[], Endpoint]) -> Judge:
    if choice.kind == "embedded":
        from fest_engine.judging.embedded import READERS, EmbeddedJudge

        return EmbeddedJudge(READERS[choice.model]._replace(shared_layers=choice.shared_layers), language)
    from fest_engine.judging.chat import ChatJudge
    from fest_engine.judging.decisions import DecisionsJudge

    return (ChatJudge if choice.kind == "chat" else DecisionsJudge)(endpoint(), choice.model)
