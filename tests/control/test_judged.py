"""Edits and explanations that involve a judge."""

import threading

import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import bank_path, open_bank
from support.control import edit, feature, ids, refit, used
from support.reviews import make_bank, reviews

GREAT, AWFUL = "It is great.", "It is awful."


@pytest.fixture
def frame(judge):
    rows = reviews(80)
    rows["text"] = [
        f"{word} {text}" for word, text in zip(rows.label.map({"good": "Great", "bad": "Dull"}), rows.text, strict=True)
    ]
    make_bank(rows, "b")
    fest.propose_features("b", [GREAT])
    fest.score_features("b")
    refit(model="tree")
    return rows


def test_the_callers_answers_are_fitted_on_but_never_touch_validation_or_predictions(frame, judge):
    doubts = edit("spot_check", feature=GREAT).spot_check.least_certain
    assert len(doubts) == 8 and {doubt.sample_id for doubt in doubts} <= set(ids("train"))
    opposite = {sample: frame.label[int(sample[1:]) - 1] == "bad" for sample in ids("train")[:-3]}
    done = edit("answer", feature=GREAT, samples=opposite)
    assert (done.validation.before, done.validation.after) == (1, 0)
    assert f"agrees with 0 of the {len(opposite)}" in done.spot_check.agreement
    assert {doubt.sample_id for doubt in done.spot_check.least_certain} == set(ids("train")[-3:])
    assert "Corrected to" in fest.explain_sample("b", ids("train")[0]).path[0].note
    with pytest.raises(fest.FestError, match="validation rows stand for new data"):
        edit("answer", feature=GREAT, samples={ids("validation")[0]: "yes"})
    assert edit("undo").validation.after == 1


def test_answers_that_agree_with_the_judge_leave_its_ratings_as_they_are(frame, judge):
    with open_bank("b") as bank, bank.db.writing():
        bank.db.execute("UPDATE answers SET probability = 0.2 + 0.6 * probability + sample / 1000.0")
    before = refit(model="scorecard")
    agreeing = {sample: frame.label[int(sample[1:]) - 1] == "good" for sample in ids("train")}
    assert f"agrees with {len(agreeing)} of" in edit("answer", feature=GREAT, samples=agreeing).spot_check.agreement
    assert fest.get_rules("b").rules == before.rules


def test_a_stored_sample_and_a_callers_answer_cost_no_request(frame, judge):
    asked = len(judge.requests)
    good = next(sample for sample in ids("train") if frame.label[int(sample[1:]) - 1] == "good")
    assert fest.explain_sample("b", good).path[0].answer == "yes"
    assert fest.explain_sample("b", text="A dull stay.", answers={"f1": "yes"}).prediction == "good"
    assert fest.query_rules("b", "when is it good?").rules[0].examples
    assert len(judge.requests) == asked
    advised = fest.explain_sample("b", text="A dull stay.", wanted="good")
    assert (advised.is_wanted, advised.would_change_it[0].startswith(f"[{GREAT}] yes")) == (False, True)
    assert advised.would_change_it[0].endswith("% likely)")
    assert fest.explain_sample("b", text="A great stay.", wanted="good").is_wanted


def test_a_reworded_statement_is_judged_and_a_banned_one_stays_out(frame):
    edit("answer", feature=GREAT, samples={ids("train")[0]: "yes"})
    assert "Your 1 answer(s) to f1" in edit("reword", feature=GREAT, to="It is dull.").changes[-1]
    assert used() == ["f2"]
    edit("ban", feature="f2")
    fest.propose_features("b", ["The stay was dull."])
    fest.score_features("b")
    refit()
    assert feature("The stay was dull.").status == "banned"


@pytest.mark.parametrize("refuses", [False, True])
def test_a_banned_column_is_never_sent_to_the_judge_again(judge, refuses):
    answer = judge.answer
    judge.answer = lambda text, statement: None if refuses and "1 about" in text else answer(text, statement)
    rows = reviews(60).assign(
        notes=lambda rows: [f"secret note number {n} about the {w} stay" for n, w in enumerate(rows.label)]
    )
    make_bank(rows, "b", keep=["notes"], kinds={"notes": "text"})
    fest.propose_features("b", ["It is good."])
    fest.score_features("b")
    refit()
    asked = len(judge.requests)
    edit("ban", column="notes")
    assert fest.propose_features("b", [AWFUL]).result.added
    fest.score_features("b")
    assert judge.requests[asked:]
    assert not any("secret" in request.prompt for request in judge.requests[asked:])


def test_a_pair_is_checked_and_answered_by_naming_a_column(judge):
    pairs = [(f"A great stay, day {day}.", f"A dull stay, day {day}.") for day in range(40)]
    rows = [(*pair, "a") if day % 2 else (*pair[::-1], "b") for day, pair in enumerate(pairs)]
    make_bank(pd.DataFrame(rows, columns=["a", "b", "label"]), "b", pair=("a", "b"))
    fest.propose_features("b", [GREAT])
    doubt = edit("spot_check", feature=GREAT).spot_check.least_certain[0]
    assert doubt.judge_said == rows[int(doubt.sample_id[1:]) - 1][2]
    done = edit("answer", feature=GREAT, samples={doubt.sample_id: doubt.judge_said})
    assert "agrees with 1 of the 1" in done.spot_check.agreement


def test_added_rows_leave_stored_answers_in_use(frame, judge):
    fest.add_data("b", pd.concat([frame, reviews(10, seed=5)]))
    asked = len(judge.requests)
    refit(model="tree")
    assert 0 < len(judge.requests) - asked <= 10


def test_an_edit_waits_for_a_running_job_and_deleting_refuses_or_cancels_it(frame, judge, home):
    gate = threading.Event()

    def held(_request):
        gate.wait(20)

    judge.script = held
    fest.propose_features("b", [AWFUL])
    scoring = fest.score_features("b", wait=fest.Wait(0))
    assert fest.edit_bank("b", "ban", feature=GREAT, wait=fest.Wait(0.1)).status == "running"
    assert feature(GREAT).status == "active"
    with pytest.raises(fest.InputError, match=scoring.job_id):
        fest.delete_bank("b")
    assert bank_path("b").exists()
    threading.Timer(0.3, gate.set).start()
    fest.delete_bank("b", cancel_jobs=True)
    assert not list(home.iterdir())


def test_a_spot_check_passes_over_empty_samples(frame):
    fest.add_data("b", [{"text": "", "label": "good"}] * 12)
    doubts = edit("spot_check", feature=GREAT).spot_check.least_certain
    assert len(doubts) == 8 and all(doubt.text for doubt in doubts)
