import runpy
import sys
from pathlib import Path

from support.reviews import PRAISE, reviews
from support.scripted_server import ScriptedServer, chat

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
GOOD = "The review gives praise."


def praises(text, _statement=GOOD):
    return any(word in text.lower() for word in PRAISE)


def answer_baselines(request):
    if request.kind == "other":
        classifying = "Which label fits?" in request.prompt
        return chat(
            ("good" if praises(request.prompt.rsplit("<sample>")[-1]) else "bad") if classifying else f"1. {GOOD}"
        )
    return None


def test_one_command_scores_every_method_of_the_paper(tmp_path, monkeypatch, capsys):
    (tmp_path / "toy").mkdir()
    for part, seed in (("train", 0), ("test", 1)):
        reviews(60 - 40 * seed, seed).to_csv(tmp_path / "toy" / f"{part}.csv", index=False)
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(sys, "argv", ["paper_table.py", str(tmp_path)])
    with ScriptedServer(praises, lambda subject, other: [GOOD], answer_baselines) as server:
        for name, value in (server.environment() | {"FEST_PROPOSER": "llm"}).items():
            monkeypatch.setenv(name, value)
        runpy.run_path(str(BENCHMARKS / "paper_table.py"), run_name="__main__")
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]
    accuracy = {method: score for _, method, score, *_ in rows}
    assert float(accuracy.pop("encoder (black box)")) > 0.5
    assert list(accuracy.values()) == ["1.000"] * 11
