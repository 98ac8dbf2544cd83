"""Running requests side by side, no faster than the endpoint can take them."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

POLL_SECONDS = 0.1

_halt: ContextVar[threading.Event | None] = ContextVar("halt", default=None)


class _HaltedError(Exception):
    """Unwinds a worker whose next request is no longer wanted."""


def leave_if_halted() -> None:
    if (halt := _halt.get()) and halt.is_set():
        raise _HaltedError


def halt_other_workers() -> None:
    if halt := _halt.get():
        halt.set()


def stream(
    work: Callable[[Job], Iterable[Result]], jobs: Iterable[Job], stop: Callable[[], bool], workers: int
) -> Iterator[list[Result]]:
    """Do jobs on threads and yield their results in batches. `stop` is only called on the caller's thread.

    After a stop or an error nothing new is sent, and all that was already paid for is yielded first.
    """
    halt = threading.Event()
    errors: list[Exception] = []

    def run(job: Job) -> list[Result]:
        _halt.set(halt)
        results = []
        try:
            for result in work(job):
                results.append(result)
        except _HaltedError:
            pass
        except Exception as error:
            errors.append(error)
            halt.set()
        return results

    waiting = iter(jobs)
    running: set[Future[list[Result]]] = set()
    pool = ThreadPoolExecutor(workers, thread_name_prefix="fest-endpoint")
    try:
        while True:
            if stop():
                halt.set()
            if not halt.is_set():
                running |= {pool.submit(run, job) for job in islice(waiting, workers - len(running))}
            if not running:
                break
            done, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            if results := [result for future in done for result in future.result()]:
                yield results
    finally:
        halt.set()
        pool.shutdown(wait=False)
    if errors:
        raise errors[0]


class Slot(NamedTuple):
    kind: str
    started: float
    place: int
    """How many requests were in flight once this one had started."""


class Throttle:
    """Two limits on the requests in flight.

    One halves on a 429 and creeps back. The other, for each kind of request, starts at one and then admits as many
    as would finish well within the timeout even if the server took them in turn, as a local one does.
    """

    def __init__(self, most: int, timeout_seconds: float) -> None:
        self._most = most
        self._patience = timeout_seconds / 2
        self._allowed = float(most)
        self._in_time: dict[str, int] = {}
        self._in_flight = 0
        self._last_cut = -math.inf
        self._resume_at = -math.inf
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, kind: str) -> Iterator[Slot]:
        with self._changed:
            while time.monotonic() < self._resume_at or self._in_flight >= self.limit(kind):
                leave_if_halted()
                self._changed.wait(POLL_SECONDS)
            self._in_flight += 1
            slot = Slot(kind, time.monotonic(), self._in_flight)
        try:
            yield slot
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def limit(self, kind: str) -> int:
        return min(int(self._allowed), self._in_time.get(kind, 1))

    def answered(self, slot: Slot) -> None:
        seconds_each = max(time.monotonic() - slot.started, 1e-3) / slot.place
        with self._changed:
            self._in_time[slot.kind] = math.ceil(self._patience / seconds_each)
            self._allowed = min(self._most, self._allowed + 1 / self._allowed)

    def back_off(self, slot: Slot, seconds: float, *, overloaded: bool) -> None:
        """Hold back every request for a while."""
        now = time.monotonic()
        with self._changed:
            self._resume_at = max(self._resume_at, now + seconds)
            # Requests that were in flight together are refused together, and that is one signal.
            if overloaded and slot.started >= self._last_cut:
                self._allowed = max(1.0, min(self._allowed, self._in_flight) / 2)
                self._last_cut = now
