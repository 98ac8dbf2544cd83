"""Trying the configured endpoint, with a made-up sample and a few hundred tokens."""

import time
from collections.abc import Callable
from typing import NamedTuple

from fest_engine.endpoint.client import Endpoint
from fest_engine.errors import FestError, ProviderError
from fest_engine.judging.base import Item, Question
from fest_engine.judging.choice import configured_judge, make_judge
from fest_engine.prompts import render
from fest_engine.settings import Settings

MOST_TOKENS = 50_000
SAMPLE = Item("The parcel came on Monday. The lid was cracked, so I want my money back.")
TRUTH = {"The item was damaged.": True, "The writer is happy with the item.": False}


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def check_endpoint(settings: Settings) -> list[Check]:
    """The checks in order, up to the first that fails."""
    if not settings.llm_model:
        wanted = settings.proposer == "llm" or settings.judge in ("chat", "decisions")
        detail = "FEST_PROPOSER or FEST_JUDGE asks for one: set FEST_LLM_MODEL." if wanted else "Nothing is sent."
        return [Check("endpoint", not wanted, f"Off, since FEST_LLM_MODEL is not set. {detail}")]
    try:
        endpoint = Endpoint(settings, min(settings.max_tokens, MOST_TOKENS))
    except FestError as error:
        return [Check("endpoint", False, str(error))]
    checks = [Check("endpoint", True, f"{endpoint.origin}, at most {settings.max_tokens:,} tokens a run")]
    checks.append(_timed("model", lambda: _try_model(endpoint)))
    if checks[-1].ok and settings.judge != "embedded":
        checks.append(_timed("judge", lambda: _try_judge(endpoint, settings)))
    return checks


def _timed(name: str, attempt: Callable[[], str]) -> Check:
    started = time.monotonic()
    try:
        return Check(name, True, f"{attempt()} in {time.monotonic() - started:.1f} s")
    except FestError as error:
        return Check(name, False, str(error))


def _try_model(endpoint: Endpoint) -> str:
    reply = endpoint.chat(render("judge_one", text=SAMPLE.text, statement=next(iter(TRUTH))), reply_tokens=8)
    if not reply.text:
        raise ProviderError(f"{endpoint.model} gave no text ({reply.problem}). Set FEST_LLM_MODEL to a chat model.")
    return f"{endpoint.model} replied"


def _try_judge(endpoint: Endpoint, settings: Settings) -> str:
    choice = configured_judge(settings)
    judge = make_judge(choice, "en", lambda: endpoint)
    for batch in judge.answer([Question(SAMPLE, statement) for statement in TRUTH], lambda: False):
        for question, answer in batch.items():
            if answer.probability is None or (answer.probability > 0.5) != TRUTH[question.statement]:
                raise ProviderError(
                    f"{choice.model} did not answer an easy question correctly. "
                    "Set FEST_JUDGE_MODEL to a larger model, or FEST_JUDGE to embedded."
                )
    return f"{choice.model} answered two easy questions correctly through {choice.kind}"
