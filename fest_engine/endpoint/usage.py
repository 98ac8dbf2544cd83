"""What a run has spent, and the cap that it may not pass."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from fest_engine.errors import CapReachedError

# Room for the role markers and preamble that a server's chat template adds.
TEMPLATE_TOKENS = 256
# The dearest known model bills 8,500 tokens for an image of the size that FEST sends; most bill a few hundred.
MOST_IMAGE_TOKENS = 9000
USUAL_IMAGE_TOKENS = 400


class Usage(BaseModel):
    requests: int = 0
    tokens: int = 0
    """As the endpoint reported them. A request whose reply was lost counts as the most that it could have cost."""
    dollars: float | None = None
    """None unless a price is set."""


class Tokens(NamedTuple):
    input: int
    output: int


def most_tokens(text: str, images: int = 0) -> int:
    """A bound for any tokenizer: a token covers at least one byte, of the text or of its normalised form."""
    size = max(len(form.encode()) for form in (text, unicodedata.normalize("NFKC", text)))
    return size + images * MOST_IMAGE_TOKENS + TEMPLATE_TOKENS


def usual_tokens(text: str, images: int = 0) -> int:
    return len(text.encode()) // 4 + images * USUAL_IMAGE_TOKENS


@dataclass
class Reservation:
    cost: Tokens
    """The upper bound, until the sender learns better."""
    sent: bool = False


class Budget:
    def __init__(self, cap: int, input_price: float | None, output_price: float | None) -> None:
        self._cap = cap
        self._prices = (input_price, output_price)
        self._spent = Tokens(0, 0)
        self._requests = 0
        self._reserved = 0
        self._changed = threading.Condition()

    @property
    def usage(self) -> Usage:
        with self._changed:
            dollars = [n * price / 1e6 for n, price in zip(self._spent, self._prices, strict=True) if price is not None]
            return Usage(requests=self._requests, tokens=sum(self._spent), dollars=sum(dollars) if dollars else None)

    @contextmanager
    def reserve(self, bound: Tokens) -> Iterator[Reservation]:
        """Hold `bound` while a request is in flight, then charge what it cost."""
        needed = sum(bound)
        with self._changed:
            # Requests in flight cost far less than they hold, so room usually appears when they end.
            while sum(self._spent) + self._reserved + needed > self._cap:
                if not self._reserved:
                    remedy = "Run again to continue, or raise" if needed <= self._cap else "Raise"
                    raise CapReachedError(
                        f"{sum(self._spent):,} tokens of the cap of {self._cap:,} are spent, and the next request "
                        f"could take {needed:,}. {remedy} the cap (FEST_MAX_TOKENS)."
                    )
                self._changed.wait()
            self._reserved += needed
        reservation = Reservation(bound)
        try:
            yield reservation
        finally:
            with self._changed:
                self._reserved -= needed
                if reservation.sent:
                    self._requests += 1
                    cost = reservation.cost
                    self._spent = Tokens(self._spent.input + cost.input, self._spent.output + cost.output)
                self._changed.notify_all()
