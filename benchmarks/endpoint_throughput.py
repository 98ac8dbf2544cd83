"""Requests and time to judge 1,000 samples by 30 features against a scripted server with 200 ms of latency.

python benchmarks/endpoint_throughput.py
"""

import sys
import time
from pathlib import Path

from fest_engine.endpoint import Endpoint
from fest_engine.judging.base import Item, Question
from fest_engine.judging.chat import ChatJudge
from fest_engine.judging.decisions import DecisionsJudge

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.scripted_server import MODEL, ScriptedServer, last_word_occurs

SAMPLES = 1000
FEATURES = 30
LATENCY_SECONDS = 0.2
SERIAL_SHARE = 20


def measure(kind: type[ChatJudge | DecisionsJudge], samples: int, **settings: int) -> tuple[int, float]:
    """The requests that the server saw, and the seconds that it took."""
    items = [Item(f"Report {n} is about topic{n % FEATURES:02}.") for n in range(samples)]
    questions = [Question(item, f"It is about topic{n:02}.") for item in items for n in range(FEATURES)]
    with ScriptedServer(latency=LATENCY_SECONDS) as server:
        configured = server.settings(**settings)
        judge = kind(Endpoint(configured, configured.max_tokens), MODEL)
        started = time.perf_counter()
        found = {
            asked: answer.probability
            for batch in judge.answer(questions, lambda: False)
            for asked, answer in batch.items()
        }
        seconds = time.perf_counter() - started
    if found != {asked: last_word_occurs(asked.item.text, asked.statement) for asked in questions}:
        raise SystemExit(f"{kind.__name__} lost or changed some answers")
    return len(server.requests), seconds


def main() -> None:
    print("| judge | requests | seconds | one request at a time (from a twentieth) | speed-up |\n|---|---|---|---|---|")
    for kind in (ChatJudge, DecisionsJudge):
        requests, seconds = measure(kind, SAMPLES)
        serial = SERIAL_SHARE * measure(kind, SAMPLES // SERIAL_SHARE, concurrency=1)[1]
        print(f"| {kind.__name__} | {requests:,} | {seconds:.1f} | {serial:.0f} | {serial / seconds:.1f} |")


if __name__ == "__main__":
    main()
