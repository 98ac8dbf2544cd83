"""Kills at random moments, then two servers with eight clients and the command line on one home.

python benchmarks/soak.py [--kills 50] [--minutes 5]    (Linux or macOS)

The servers are real processes on loopback. Their judge is a scripted endpoint, which looks up every question that it is
sent in the bank's stored answers. Exits non-zero if anything was lost, asked again, damaged or locked.
"""

import argparse
import itertools
import logging
import multiprocessing
import os
import random
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import anyio
from mcp import Client

import fest_engine as fest
import fest_mcp
from fest_engine.bank import bank_names, open_bank
from fest_engine.judging.asking import Ask, Asker
from fest_engine.judging.base import Item, Question
from harness import use_home

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reviews import BLAME, PRAISE, count_of, make_bank, reviews
from support.scripted_server import ScriptedServer
from support.serving import query

BANKS = ("north", "south", "east")
ROWS = 60
ORDINARY_REFUSALS = ("No feature is ready", "Scoring dropped every feature", "predictions from model version")

# Importing takes longer than most of these servers live, so they are forked from a process that has done it.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["fest_mcp", "fest_engine.endpoint.transport", "openai.resources.chat"])


def serve(port, log):
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    sys.argv = ["fest-mcp", "--http", "--port", str(port)]
    fest_mcp.main()


class Soak:
    def __init__(self, folder):
        self.folder, self.rng, self.numbers = folder, random.Random(0), itertools.count(1)
        self.tally, self.faults = Counter(), Counter()
        self.answers = {bank: set() for bank in BANKS}
        self.log = folder / "servers.log"

    def rows(self, bank, seed):
        """Each text starts with its bank's name, which tells the judge where to look."""
        frame = reviews(ROWS, seed)
        return frame.assign(text=f"{bank} " + frame.text)

    def note_request(self, request):
        self.tally["questions"] += len(request.statements)
        with open_bank(request.text.split()[0]) as bank:
            for (judge,) in bank.db.execute("SELECT judge FROM answers LIMIT 1").fetchall():
                asks = [Ask(Question(Item(request.text), statement), "", None) for statement in request.statements]
                found = Asker(None, bank.answers, judge).ask(asks)
                self.faults["stored answers asked again"] += sum(a.probability is not None for a in found)

    def check_banks(self):
        for bank in bank_names():
            self.faults["damaged banks"] += query(bank, "PRAGMA integrity_check") != [("ok",)]
            self.faults["banks with rows missing"] += query(bank, "SELECT count(*) FROM samples") != [(ROWS,)]
        for bank, before in self.answers.items():
            self.answers[bank] = set(query(bank, "SELECT key, probability FROM answers"))
            self.faults["stored answers lost"] += len(before - self.answers[bank])
            fest.get_rules(bank)

    def new_file(self, bank):
        number = next(self.numbers)
        self.rows(bank, number).to_csv(path := self.folder / f"in-{number}.csv", index=False)
        return str(path), str(self.folder / f"out-{number}.csv")

    def errand(self):
        """A few calls that an assistant might make in a row."""
        bank, word = self.rng.choice(BANKS), self.rng.choice(PRAISE + BLAME)
        path, out = self.new_file(bank)
        features = {
            "statements": [f"In wording {next(self.numbers)} it says {word}."],
            "expressions": [count_of([word])],
        }
        learn = [("propose_features", features), ("score_features", {}), ("fit_tree", {})]
        errands = [
            learn,
            learn,
            [("predict", {"path": path, "out": out})] * 2,
            [("evaluate", {})],
            [("get_examples", {}), ("explain_sample", {"text": "outside great"}), ("get_history", {})],
            [("create_bank", {"bank": f"new-{next(self.numbers)}", "path": path})],
            [("describe_bank", {})],
        ]
        return [(tool, {"bank": bank} | arguments) for tool, arguments in self.rng.choice(errands)]

    async def use(self, url, mode, pause):
        async with Client(url, mode=mode) as client:
            while True:
                for tool, arguments in self.errand():
                    report = await self.call(client, tool, arguments)
                    if report.get("running_jobs") and self.rng.random() < 0.5:
                        await self.call(client, "cancel_job", {"job_id": report["running_jobs"][0]})
                await anyio.sleep(self.rng.uniform(0, 2 * pause))

    async def call(self, client, tool, arguments):
        result = await client.call_tool(tool, arguments)
        self.tally["calls"] += 1
        if result.is_error and not any(usual in result.content[0].text for usual in ORDINARY_REFUSALS):
            self.faults[f"{tool}: {result.content[0].text[:200]}"] += 1
        return result.structured_content or {}

    async def use_command_line(self):
        while True:
            path, out = self.new_file(bank := self.rng.choice(BANKS))
            command = [sys.executable, "-m", "fest_engine", "predict", bank, path, "--out", out]
            done = await anyio.run_process(command, check=False)
            self.tally["commands"] += 1
            if done.returncode and b"cancelled" not in done.stderr:
                self.faults[f"fest predict: {done.stderr[-200:]}"] += 1
            await anyio.sleep(40)

    async def start_server(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server = PROCESSES.Process(target=serve, args=(port, self.log))
        server.start()
        while server.is_alive():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return server, f"http://127.0.0.1:{port}/mcp"
            await anyio.sleep(0.1)
        raise RuntimeError("The server did not start.")

    async def kill_once(self):
        server, url = await self.start_server()
        # Counted in events, not in seconds, so that kills land mid-work on a computer of any speed.
        moment = self.events() + self.rng.randint(1, 100)
        try:
            async with anyio.create_task_group() as clients:
                for mode in ("auto", "legacy"):
                    clients.start_soon(self.use, url, mode, 0)
                while self.events() < moment:
                    await anyio.sleep(0.02)
                await anyio.sleep(self.rng.uniform(0, 0.3))
                server.kill()
                clients.cancel_scope.cancel()
        finally:
            server.kill()
            server.join()
        self.tally["kills"] += 1
        self.tally["kills during a job"] += any(fest.describe_bank(bank).running_jobs for bank in BANKS)
        self.check_banks()

    def events(self):
        return self.tally["calls"] + self.tally["questions"]

    async def share_a_home(self, minutes):
        servers = [await self.start_server() for _ in range(2)]
        try:
            async with anyio.create_task_group() as clients:
                for (_, url), mode, _ in itertools.product(servers, ("auto", "legacy"), range(2)):
                    clients.start_soon(self.use, url, mode, 5)
                clients.start_soon(self.use_command_line)
                end = time.monotonic() + 60 * minutes
                while time.monotonic() < end:
                    await anyio.sleep(10)
                    await anyio.to_thread.run_sync(self.check_banks)
                clients.cancel_scope.cancel()
            for bank in BANKS:
                for job in fest.describe_bank(bank).running_jobs:
                    fest.get_job(job)
        finally:
            for server, _ in servers:
                server.kill()
                server.join()

    def check_the_end(self):
        self.check_banks()
        for bank in BANKS:
            jobs = query(bank, "SELECT status, json_extract(body, '$.error') FROM jobs")
            self.tally.update(f"jobs {status}" for status, _ in jobs)
            for error in (error for status, error in jobs if status == "failed"):
                # FEST gives up a job that is killed again and again at one point, as these kills can do.
                (self.tally if "at the same point" in error else self.faults)[f"failed job: {error[:200]}"] += 1
            ended = query(bank, "SELECT count(*) FROM history WHERE action = 'job' AND detail LIKE '%\"done\"%'")
            self.faults["jobs that ended twice"] += ended[0][0] - sum(status == "done" for status, _ in jobs)
            self.tally["stored answers"] += len(self.answers[bank])
        lengths = [len(out.read_text().splitlines()) for out in self.folder.glob("out-*.csv")]
        self.tally["files written"] = len(lengths)
        self.faults["files cut short"] += sum(length != ROWS + 1 for length in lengths)
        self.faults["'database is locked' in the logs"] += self.log.read_text().count("database is locked")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    # Clients complain of every server that is killed under them.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(latency=0.02) as judge:
        soak = Soak(Path(scratch))
        use_home(soak.folder / "home")
        os.environ.update(judge.environment(), FEST_ROOTS=scratch, FEST_CONCURRENCY="4")
        for bank in BANKS:
            make_bank(soak.rows(bank, 0), bank)
            fest.propose_features(bank, [f"It says {word}." for word in PRAISE])
            fest.score_features(bank)
            fest.fit_tree(bank)
        judge.script = lambda request: None if request.text.startswith("outside") else soak.note_request(request)
        for _ in range(options.kills):
            await soak.kill_once()
            print(".", end="", file=sys.stderr, flush=True)
        print("After the kills:", dict(soak.tally), flush=True)
        await soak.share_a_home(options.minutes)
        soak.check_the_end()
    print("In all:", dict(soak.tally), *(f"{count} {fault}" for fault, count in soak.faults.items()), sep="\n")
    sys.exit(soak.faults.total() > 0)


if __name__ == "__main__":
    anyio.run(main)
