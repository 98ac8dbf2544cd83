import io
import json
import sys

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.cli import main
from fest_engine.loop import run
from support.reviews import reviews


@pytest.fixture
def fest_command(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(run, "JUDGING_SHARE", 0)
    monkeypatch.chdir(tmp_path)
    reviews().to_csv("reviews.csv", index=False)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["fest", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return call


def test_evolve_rules_and_predict_keep_their_contract(fest_command):
    code, printed = fest_command("evolve reviews.csv --bank b --label label --json")
    result = json.loads(printed)
    assert (code, result["model"]) == (0, "tree")
    assert {"name", "kind", "definition"} <= result["features"][0].keys()
    assert {"judgements", "requests", "tokens", "seconds"} <= result["cost"].keys()
    assert json.loads(fest_command("rules b --json")[1])["rules"] == result["rules"]
    assert "good" in fest_command("rules b")[1]

    new = reviews(30, seed=5)
    new[["text"]].to_csv("new.csv", index=False)
    assert fest_command("predict b new.csv --out out.csv")[0] == 0
    written = pd.read_csv("out.csv")
    assert written.text.tolist() == new.text.tolist()
    assert written.prediction.tolist() == new.label.tolist()
    assert written.confidence.between(0.5, 1).all() and written.rule.str.startswith("r").all()
    assert "already exists" in fest_command("predict b reviews.csv --out new.csv")[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evolve nowhere.csv --bank b --label label", "nowhere.csv"),
        ("evolve reviews.csv --bank b --label lable", "'label'"),
        ("evolve reviews.csv --bank ../b --label label", "cannot name a bank"),
        ("rules missing", "no bank named 'missing'"),
    ],
)
def test_a_failure_names_its_cause_and_makes_no_bank(fest_command, home, line, cause):
    assert cause in fest_command(line)[0]
    assert not list(home.glob("*.db"))


def test_rules_can_be_redirected_where_the_code_page_has_no_arrow(fest_command, monkeypatch):
    fest_command("evolve reviews.csv --bank b --label label")
    monkeypatch.setattr(sys, "stdout", redirected := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert fest_command("rules b")[0] == 0
    assert "→" in redirected.buffer.getvalue().decode()


def test_a_bank_goes_on_without_its_data_and_takes_a_corrected_task(fest_command):
    for task in ("first", "second"):
        assert fest_command(f"evolve reviews.csv --bank b --task {task}")[0] == 0
    assert fest.describe_bank("b").task == "second"
    reviews(220).to_csv("reviews.csv", index=False)
    assert "(`fest add`)" in fest_command("evolve reviews.csv --bank b")[0]
    assert "only a new bank takes: positive" in fest_command("evolve --bank b --positive bad")[0]
    assert fest_command("evolve --bank b")[0] == 0


def test_no_output_replaces_an_input_and_a_replaced_file_keeps_its_permissions(fest_command, tmp_path):
    fest_command("evolve reviews.csv --bank b"), fest_command("export b --out model.json")
    (tmp_path / "titled.csv").write_text("March reviews\n\n" + reviews(20).to_csv(index=False), "utf-8")
    for line in (
        "predict b titled.csv --out titled.csv",
        "predict model.json reviews.csv --out model.json",
        "export b --out reviews.csv",
    ):
        assert "would be lost" in fest_command(f"{line} --overwrite")[0]
    (out := tmp_path / "out.csv").touch(0o600)
    mode = out.stat().st_mode
    assert fest_command("predict b reviews.csv --out out.csv --overwrite")[0] == 0
    assert out.stat().st_size and out.stat().st_mode == mode
