"""How providers differ: what is known beforehand, and what a model's replies teach during a run.

FEST asks for plain text and reads it itself, so support for JSON schemas and log-probabilities never matters.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

OPENAI_URL = "https://api.openai.com/v1"
DECISIONS_MODEL = "gpt-6-luna"

CAP_FIELDS = ("max_tokens", "max_completion_tokens")
EFFORTS = ("none", "low")
THINKING_TOKENS = (4096, 16_384)
SMALLEST_CONTEXT = 2048


@dataclass(frozen=True)
class Dialect:
    """How to phrase a chat request. Tuples hold the choice in use, then those to fall back on."""

    cap_fields: tuple[str, ...] = CAP_FIELDS
    efforts: tuple[str, ...] = EFFORTS
    takes_temperature: bool = True
    shortest_reply: int = 1
    thinking_tokens: int = 0

    def output_tokens(self, reply_tokens: int) -> int:
        return max(reply_tokens, self.shortest_reply) + self.thinking_tokens

    def parameters(self, reply_tokens: int, temperature: float) -> dict[str, Any]:
        chosen: dict[str, Any] = {self.cap_fields[0]: self.output_tokens(reply_tokens)}
        if self.efforts:
            chosen["reasoning_effort"] = self.efforts[0]
        if self.takes_temperature:
            chosen["temperature"] = temperature
        return chosen

    def without_rejected(self, complaint: str) -> Self | None:
        """The next dialect to try after an error that names a parameter, if there is one."""
        if "output limit was reached" in complaint:
            return self.with_room_to_think()
        if self.takes_temperature and "temperature" in complaint:
            return replace(self, takes_temperature=False)
        if self.efforts and any(word in complaint for word in ("reasoning", "thinking")):
            return replace(self, efforts=self.efforts[1:])
        return self.with_other_cap() if self.cap_fields[0] in complaint else None

    def with_other_cap(self) -> Self | None:
        # A request never goes out with no limit on its reply, since its cost would then have no bound.
        return replace(self, cap_fields=self.cap_fields[1:]) if self.cap_fields[1:] else None

    def with_room_to_think(self) -> Self | None:
        larger = [tokens for tokens in THINKING_TOKENS if tokens > self.thinking_tokens]
        return replace(self, thinking_tokens=larger[0]) if larger else None


class Provider(NamedTuple):
    name: str
    dialect: Dialect
    needs_key: bool = True


OPENAI = Provider("OpenAI", Dialect(cap_fields=CAP_FIELDS[::-1], shortest_reply=16))
OLLAMA = Provider("Ollama", Dialect(cap_fields=("max_tokens",)), needs_key=False)
# llama.cpp, vLLM and `transformers serve` all take the default dialect, and their ports do not tell them apart.
OTHER = Provider("an OpenAI-compatible server", Dialect(), needs_key=False)
HOSTED = {
    "api.openai.com": OPENAI,
    "api.anthropic.com": Provider("Anthropic", Dialect(efforts=())),
    "generativelanguage.googleapis.com": Provider("Gemini", Dialect()),
    "openrouter.ai": Provider("OpenRouter", Dialect(efforts=(), shortest_reply=16)),
}
OLLAMA_PORT = 11434


def provider_at(base_url: str) -> Provider:
    url = urlsplit(base_url)
    for host, provider in HOSTED.items():
        if f".{url.hostname}".endswith(f".{host}"):
            return provider
    return OLLAMA if url.port == OLLAMA_PORT else OTHER


def prompt_was_cut(provider: Provider, fingerprint: str | None, prompt: str, tokens_read: int) -> bool:
    """Whether Ollama dropped the part of a prompt that did not fit its context, which it does without a word.

    It then reports fewer tokens than there are words, or very nearly a power of two: its context, or half of it.
    """
    if (provider is not OLLAMA and fingerprint != "fp_ollama") or tokens_read < SMALLEST_CONTEXT // 2:
        return False
    at_the_limit = any(abs(tokens_read - (SMALLEST_CONTEXT << doublings)) <= 4 for doublings in range(10))
    return at_the_limit or tokens_read < len(prompt.split())
