"""What a failed request means: wait, rephrase, give up on this sample, or stop the run."""

import json
from enum import Enum, auto
from typing import Any, NamedTuple

from fest_engine.endpoint.address import Address
from fest_engine.errors import ConfigurationError, FestError, ProviderError

LONGEST_QUOTE = 300
TOO_MANY_REQUESTS = 429


class Cause(Enum):
    BUSY = auto()
    BROKEN = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()
    BAD_KEY = auto()
    NO_QUOTA = auto()
    NOT_FOUND = auto()
    TOO_LONG = auto()
    FILTERED = auto()
    REJECTED = auto()


# Providers disagree on status codes (a bad key is a 400 at Gemini), so their wording is read first.
PHRASES = {
    Cause.NO_QUOTA: ("insufficient_quota", "credit balance", "billing_hard_limit"),
    Cause.BAD_KEY: ("invalid_api_key", "api key not valid", "valid api key", "api key expired"),
    Cause.NOT_FOUND: ("model_not_found", "not a valid model", "invalid model", "server is pinned"),
    Cause.TOO_LONG: (
        "context_length",
        "context length",
        "context size",
        "context window",
        "prompt is too long",
        "input token count",
        "max-model-len",
        "maximum model length",
    ),
    Cause.FILTERED: ("content_filter", "content_policy", "invalid_prompt", "flagged"),
}
STATUSES = {
    401: Cause.BAD_KEY,
    402: Cause.NO_QUOTA,
    403: Cause.BAD_KEY,
    404: Cause.NOT_FOUND,
    408: Cause.TIMEOUT,
    409: Cause.BROKEN,
    413: Cause.TOO_LONG,
}
MOST_ATTEMPTS = {Cause.BUSY: 8, Cause.BROKEN: 5, Cause.TIMEOUT: 3, Cause.UNREACHABLE: 3}


class Failure(NamedTuple):
    cause: Cause
    detail: str = ""
    """The server's own words, which may echo a key."""
    retry_after: float | None = None

    @property
    def may_be_billed(self) -> bool:
        return self.cause in (Cause.BROKEN, Cause.TIMEOUT)

    def error(self, address: Address, model: str) -> FestError:
        place = f"The endpoint at {address.origin}"
        said = " ".join(address.redact(self.detail).split())[:LONGEST_QUOTE]
        match self.cause:
            case Cause.BAD_KEY:
                # Not quoted: these messages echo keys in shortened forms that cannot be recognised.
                return ConfigurationError(
                    f"{place} did not accept the key. Set OPENAI_API_KEY to a key that may use {model} there."
                )
            case Cause.NOT_FOUND:
                return ConfigurationError(
                    f"{place} does not serve {model} for this kind of request ({said}). Check FEST_LLM_MODEL, "
                    "FEST_JUDGE_MODEL and FEST_JUDGE, and that OPENAI_BASE_URL has its full path, often /v1."
                )
            case Cause.NO_QUOTA:
                problem = "says that the account's quota is used up. Add credit or use another key, then run again."
            case Cause.BUSY:
                wait = f"in {self.retry_after:.0f} seconds" if self.retry_after else "later"
                problem = f"is limiting the rate of requests ({said}). Run again {wait}, or lower FEST_CONCURRENCY."
            case Cause.TIMEOUT:
                problem = "keeps timing out. Raise FEST_TIMEOUT_SECONDS or use a faster model, then run again."
            case Cause.UNREACHABLE:
                problem = f"cannot be reached ({said}). Start the server, or correct OPENAI_BASE_URL."
            case Cause.BROKEN:
                problem = f"keeps failing ({said}). Check the server and OPENAI_BASE_URL, then run again."
            case _:
                problem = f"rejected a request for {model} ({said}). Choose a chat model that can read this data."
        return ProviderError(f"{place} {problem}")


def classify(status: int, body: Any, retry_after: str | None = None) -> Failure:
    """`body` is whatever came: an object, a list of them (Gemini) or a page of text."""
    detail = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    worded = (cause for cause, phrases in PHRASES.items() if any(phrase in detail.lower() for phrase in phrases))
    cause = next(worded, STATUSES.get(status, Cause.BROKEN if status >= 500 else Cause.REJECTED))
    # A limit on tokens a minute is worded much like one on a prompt's length.
    cause = Cause.BUSY if status == TOO_MANY_REQUESTS and cause is not Cause.NO_QUOTA else cause
    seconds = float(retry_after) if retry_after and retry_after.replace(".", "", 1).isdecimal() else None
    return Failure(cause, f"HTTP {status}: {detail}", seconds)


def hidden_failure(error: Any) -> Failure:
    """An error that came with HTTP 200, as OpenRouter's can."""
    code = error.get("code") if isinstance(error, dict) else None
    return classify(code if isinstance(code, int) and code >= 400 else 502, error)
