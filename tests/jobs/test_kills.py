import os
import signal
import threading
from collections import Counter

import anyio
import pytest
from mcp import Client

import fest_engine as fest
from support.reviews import PRAISE, make_bank, reviews
from support.scripted_server import Response, ScriptedServer
from support.serving import call, over_stdio, query, stored_answers

pytestmark = pytest.mark.anyio
REQUESTS_BEFORE_THE_KILL = 40


async def test_two_servers_finish_a_killed_servers_job_once_and_ask_for_no_stored_answer(tmp_path):
    make_bank(reviews(120))
    fest.propose_features("bank", [f"It says {word}." for word in PRAISE[:3]])
    halfway, killed = threading.Event(), threading.Event()

    def hang_from_halfway(_request):
        if len(judge.requests) > REQUESTS_BEFORE_THE_KILL and not killed.is_set():
            halfway.set()
            return Response(delay=600)
        return None

    with ScriptedServer(script=hang_from_halfway) as judge:

        def settings(key):
            """The key tells which server is asking. Not the chat judge, which checks some of its answers twice."""
            own = {"FEST_JUDGE": "decisions", "FEST_CONCURRENCY": "2", "OPENAI_API_KEY": key}
            return dict(os.environ) | judge.environment() | own

        pid = tmp_path / "pid"
        script = (
            f"import os, pathlib, fest_mcp; pathlib.Path({str(pid)!r}).write_text(str(os.getpid())); fest_mcp.main()"
        )
        async with (
            Client(over_stdio(args=["-c", script], env=settings("doomed"))) as doomed,
            anyio.create_task_group() as calls,
        ):
            calls.start_soon(doomed.call_tool, "score_features", {"bank": "bank"})
            assert await anyio.to_thread.run_sync(halfway.wait, 120)
            calls.cancel_scope.cancel()
            os.kill(int(pid.read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
        killed.set()
        stored = stored_answers("bank")
        assert len(stored) >= REQUESTS_BEFORE_THE_KILL
        assert query("bank", "SELECT number, status FROM jobs") == [(1, "running")]

        # The first goes on by itself, and is held up until the second is there to compete with it.
        both_up = threading.Event()
        judge.script = lambda request: None if both_up.wait(120) else "500"
        async with (
            Client(over_stdio(env=settings("first"))) as first,
            Client(over_stdio(env=settings("second")), mode="legacy") as second,
        ):
            reports = []

            async def wait_on(client):
                while (report := await call(client, "get_job", job_id="bank:1"))["status"] == "running":
                    pass
                reports.append(report)

            async with anyio.create_task_group() as waiters:
                waiters.start_soon(wait_on, first)
                waiters.start_soon(wait_on, second)
                await call(second, "describe_bank", bank="bank")
                both_up.set()

    later = [request for request in judge.requests if "doomed" not in request.headers["authorization"]]
    asked = Counter((request.text, statement) for request in later for statement in request.statements)
    assert len({request.headers["authorization"] for request in later}) == 1
    assert reports[0] == reports[1] and reports[0]["status"] == "done"
    assert set(asked.values()) == {1}
    assert not stored & asked.keys()
    assert stored_answers("bank") == stored | asked.keys()
    assert query("bank", "SELECT count(*) FROM history WHERE action = 'job'") == [(1,)]
    assert query("bank", "PRAGMA integrity_check") == [("ok",)]
