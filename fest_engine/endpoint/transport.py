"""Sending a request: reserved against the cap, throttled, and retried."""

import logging
import random
from collections import Counter
from typing import Any, TypeVar

import httpx2
import openai
from pydantic import ValidationError

from fest_engine.endpoint.address import Address
from fest_engine.endpoint.concurrency import Throttle, halt_other_workers, leave_if_halted
from fest_engine.endpoint.failures import MOST_ATTEMPTS, Cause, Failure, classify, hidden_failure
from fest_engine.endpoint.replies import Body
from fest_engine.endpoint.usage import Budget, Tokens
from fest_engine.settings import Settings

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 120.0
# The caller can rephrase these, or do without this one answer.
LEFT_TO_CALLER = (Cause.REJECTED, Cause.TOO_LONG, Cause.FILTERED)

Expected = TypeVar("Expected", bound=Body)
logger = logging.getLogger(__name__)
# At INFO it logs the address of every request, and an address can hold a key.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class Transport:
    def __init__(self, settings: Settings, address: Address, budget: Budget) -> None:
        self._address = address
        self._budget = budget
        self._throttle = Throttle(settings.concurrency, settings.timeout_seconds)
        self._unforeseen_input = 0
        self._client = openai.OpenAI(
            # Local servers need no key, but the client insists on one.
            api_key=address.key or "none",
            base_url=address.base_url,
            default_headers=address.headers,
            default_query=address.query,
            timeout=settings.timeout_seconds,
            # The client's own retries would be sent without a reservation.
            max_retries=0,
        )

    def send(self, request: dict[str, Any], expected: type[Expected], bound: Tokens, kind: str) -> Expected | Failure:
        """`kind` groups requests that take about as long as each other."""
        attempts: Counter[Cause] = Counter()
        while True:
            with self._throttle.slot(kind) as slot:
                outcome = self._send_reserved(request, expected, bound)
                if not isinstance(outcome, Failure):
                    self._throttle.answered(slot)
                    return outcome
                cause = outcome.cause
                if cause in LEFT_TO_CALLER:
                    return outcome
                attempts[cause] += 1
                pause = outcome.retry_after
                if pause is None:
                    pause = FIRST_PAUSE_SECONDS * 2 ** (attempts[cause] - 1) * random.uniform(0.5, 1)
                if attempts[cause] >= MOST_ATTEMPTS.get(cause, 1) or pause > LONGEST_PAUSE_SECONDS:
                    # Before the slot is freed, or a waiting worker would repeat the mistake.
                    halt_other_workers()
                    raise outcome.error(self._address, request["model"])
                logger.info("A request failed (%s); trying again in %.1f s", cause.name.lower(), pause)
                self._throttle.back_off(slot, pause, overloaded=cause in (Cause.BUSY, Cause.TIMEOUT))

    def _send_reserved(self, request: dict[str, Any], expected: type[Expected], bound: Tokens) -> Expected | Failure:
        with self._budget.reserve(Tokens(bound.input + self._unforeseen_input, bound.output)) as reservation:
            leave_if_halted()
            reservation.sent = True
            outcome = self._post(request, expected)
            if isinstance(outcome, Failure):
                if not outcome.may_be_billed:
                    reservation.cost = Tokens(0, 0)
            elif outcome.usage and sum(outcome.usage.tokens):
                reservation.cost = outcome.usage.tokens
                if reservation.cost.input > bound.input + self._unforeseen_input:
                    # A gateway adds a prompt of its own. The first request goes alone, so the rest allow for it.
                    self._unforeseen_input = reservation.cost.input
            return outcome

    def _post(self, request: dict[str, Any], expected: type[Expected]) -> Expected | Failure:
        try:
            text = self._client.post(
                expected.path, body=request, cast_to=str, options={"security": {"bearer_auth": True}}
            )
        except openai.APIStatusError as error:
            return classify(error.status_code, error.body, error.response.headers.get("retry-after"))
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                return Failure(Cause.UNREACHABLE, str(error.__cause__))
            timed_out = isinstance(error, openai.APITimeoutError)
            return Failure(Cause.TIMEOUT if timed_out else Cause.BROKEN, "the connection was dropped")
        try:
            body = expected.model_validate_json(text)
        except ValidationError:
            return Failure(Cause.BROKEN, f"its reply is not in OpenAI's format: {text}")
        return hidden_failure(body.error or text) if body.failed else body
