"""Reading replies: the bodies that servers send, and the text that models write in them."""

import json
import re
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from fest_engine.endpoint.usage import Tokens

Shape = TypeVar("Shape")
Problem = Literal["refused", "empty", "truncated", "too long"]

BULLET = re.compile(r"\s*(?:\d{1,3}[.):]|[-*•])\s+")
# Enough to get past some brackets in a preamble, without going through a long reply once for each of its own.
MOST_JSON_STARTS = 20


class Reply(NamedTuple):
    text: str
    problem: Problem | None = None
    """`truncated` is about the reply, and comes with the text so far. `too long` is about the prompt."""


class ReportedUsage(BaseModel):
    input: int | None = Field(None, ge=0, validation_alias=AliasChoices("prompt_tokens", "input_tokens"))
    output: int | None = Field(None, ge=0, validation_alias=AliasChoices("completion_tokens", "output_tokens"))
    total_tokens: int | None = None

    @property
    def tokens(self) -> Tokens:
        # Gemini counts thinking in the total only.
        read = self.input or 0
        return Tokens(read, max(self.output or 0, (self.total_tokens or 0) - read))


class Body(BaseModel):
    path: ClassVar[str]
    usage: ReportedUsage | None = None
    error: Any = None

    @property
    def failed(self) -> bool:
        return bool(self.error)


class Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def visible(self) -> str:
        """The text without the thinking that some local models write before it."""
        content = self.content or ""
        text = content if isinstance(content, str) else "".join(str(part.get("text", "")) for part in content)
        text = text.rpartition("</think>")[2].strip()
        return "" if text.startswith("<think>") else text


class Choice(BaseModel):
    message: Message = Message()
    finish_reason: str | None = None


class ChatBody(Body):
    path = "/chat/completions"
    choices: list[Choice] | None = None
    system_fingerprint: str | None = None

    @property
    def failed(self) -> bool:
        return super().failed or not self.choices or self.choices[0].finish_reason == "error"

    @property
    def reply(self) -> Reply:
        [choice, *_] = self.choices or [Choice()]
        if choice.message.refusal or choice.finish_reason in ("content_filter", "refusal"):
            return Reply("", "refused")
        text = choice.message.visible
        if choice.finish_reason == "length":
            return Reply(text, "truncated")
        return Reply(text, None if text else "empty")


class Decision(BaseModel):
    name: str | None = None
    type: str = "predicate"
    probability: Any = None

    @property
    def sound_probability(self) -> float | None:
        sound = self.type == "predicate" and isinstance(self.probability, int | float) and 0 <= self.probability <= 1
        return float(self.probability) if sound else None


class DecisionsBody(Body):
    path = "/decisions"
    answers: list[Decision] | None = None

    @property
    def failed(self) -> bool:
        return super().failed or self.answers is None


def read_json(text: str, shape: type[Shape]) -> Shape | None:
    """The first JSON value of the right shape, whatever fences or prose surround it."""
    adapter, decoder = TypeAdapter(shape), json.JSONDecoder()
    position = 0
    for _ in range(MOST_JSON_STARTS):
        starts = [start for bracket in "[{" if (start := text.find(bracket, position)) >= 0]
        if not starts:
            break
        position = min(starts) + 1
        try:
            # On a value of the wrong shape this moves past it, so that a part of it is not taken for the whole.
            value, position = decoder.raw_decode(text, min(starts))
            return adapter.validate_python(value)
        except (json.JSONDecodeError, ValidationError):
            continue
    return None


def read_list(reply: Reply) -> list[str]:
    """The entries of a list that is numbered, bulleted, in JSON or merely one to a line."""
    lines = reply.text.splitlines()
    if reply.problem == "truncated" and not reply.text.endswith("."):
        lines = lines[:-1]
    bulleted = [line[bullet.end() :] for line in lines if (bullet := BULLET.match(line))]
    entries = bulleted or read_json(reply.text, list[str]) or [line for line in lines if not line.startswith("```")]
    cleaned = (" ".join(entry.replace("**", "").split()) for entry in entries)
    return [entry for entry in cleaned if entry and not entry.endswith(":")]
