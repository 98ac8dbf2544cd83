"""Edits beside each other, beside new data and beside a fit's options."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.api.worker import owner_lock
from fest_engine.bank import open_bank
from fest_engine.bank.edits import Edit
from fest_engine.bank.jobs import Cost, Job
from fest_engine.judging.choice import JudgeChoice
from support.control import edit, ids, refit
from support.reviews import PRAISE, count_of, make_bank, reviews

pytestmark = pytest.mark.usefixtures("quick_fits")


def fit(frame, statements=(), expressions=(), **options):
    make_bank(frame, "b", **options)
    fest.propose_features("b", statements, expressions)
    fest.score_features("b")
    return refit(model="tree")


@pytest.fixture
def later():
    """Fits a bank in which f1 raises the label and f2 lowers it, and gives all its rows and as many more."""
    x, z, noise = np.random.default_rng(0).normal(size=(3, 600)).round(4)
    frame = pd.DataFrame({"x": x, "z": z, "label": np.where(x - 0.7 * z + noise / 2 > 0, "yes", "no")})
    fit(frame[:300], expressions=["x", "z"])
    return frame


def test_a_refused_fit_leaves_the_options_as_they_were(later):
    edit("pin", feature="f1"), edit("first_split", feature="f2")
    before = refit()
    with pytest.raises(fest.FestError, match="needs a tree"):
        refit(model="scorecard", options=fest.ModelOptions(target_recall=0.99))
    with pytest.raises(fest.FestError, match="room for 1"):
        refit(options=fest.ModelOptions(max_features=1))
    assert refit().rules == before.rules


def test_a_first_split_and_a_contrary_direction_are_not_both_listed_as_obeyed(later):
    edit("first_split", feature="f2")
    with pytest.raises(fest.FestError, match="goes against its direction"):
        edit("direction", feature="f2", to="up")
    assert len(edit("direction", feature="f2", to="down").edits_in_force) == 2


def test_rolling_back_and_forth_keeps_a_label_that_add_data_corrected(later):
    sample = ids("train")[0]
    row = later.iloc[[int(sample[1:]) - 1]]
    other = "no" if row.label.item() == "yes" else "yes"
    edited = edit("label", samples={sample: other}).model.version
    edit("undo")
    fest.add_data("b", row.assign(label=other))
    latest = refit().version
    edit("roll_back", version=edited), edit("roll_back", version=latest)
    assert fest.explain_sample("b", sample).label == other


def test_a_correction_that_later_data_repeats_outlasts_its_edit(later):
    sample = ids("train")[0]
    row = later.iloc[[int(sample[1:]) - 1]]
    other = "no" if row.label.item() == "yes" else "yes"
    edit("label", samples={sample: other})
    fest.add_data("b", row.assign(label=other))
    edit("roll_back", version=1)
    assert fest.explain_sample("b", sample).label == other


def test_cancelling_a_job_whose_process_died_takes_back_its_edit_and_options(later):
    with open_bank("b") as bank:
        options = bank.options()
        checkpoint = {"edits": [], "options_before": options.model_dump(mode="json")}
        job = bank.jobs.start_or_join(
            Job(step="edit", arguments={}, judge=JudgeChoice(), checkpoint=checkpoint, starts=1, cost=Cost(tokens=7))
        )
        bank.edits.put_in_force([Edit(number=1, kind="ban", feature="f1", summary="half made")])
        bank.use_options(options.changed_by(fest.ModelOptions(max_features=1)))
    assert fest.cancel_job(f"b:{job.number}").status == "cancelled"
    history = fest.get_history("b")
    assert (history.edits_in_force, history.total_cost.tokens) == ([], 7)
    assert {"f1", "f2"} <= {feature.id for feature in refit().features}


def test_a_rule_set_after_add_data_is_undone_exactly_and_hides_no_rows(later):
    before = fest.get_rules("b")
    fest.add_data("b", later)
    edit("set_rule", rule="r1", to="yes")
    assert "Rows or labels have changed" in fest.get_rules("b").summary
    assert edit("undo").model.rules == before.rules


def test_of_two_word_bans_on_one_list_the_later_is_undone_first():
    fit(reviews(120), expressions=[count_of(PRAISE)])
    edit("ban", words=["great"]), edit("ban", words=["perfect"])
    with pytest.raises(fest.FestError, match="Undo e2 first"):
        edit("undo", edit="e1")
    edit("undo")
    assert [feature.id for feature in edit("undo").model.features] == ["f1"]


def cheering(count):
    frame = reviews(count)
    return frame.assign(text=frame.text + np.where(frame.label == "good", " Hooray", ""))


def test_a_ban_does_not_send_its_column_for_rows_that_came_after_the_fit(judge):
    frame = cheering(120).assign(notes="Private! " + reviews(120, 2).text)
    fit(frame[:80], ["It says hooray."])
    fest.add_data("b", frame)
    judge.requests.clear()
    assert "not compared" in edit("ban", column="notes").summary
    assert judge.requests and not any("Private" in request.prompt for request in judge.requests)


def test_a_pin_that_fails_leaves_its_statement_unscored_and_an_explanation_is_paid_for(judge):
    fit(cheering(60), ["It says hooray.", "It says awful."])
    spent = fest.get_history("b").total_cost.tokens
    fest.explain_sample("b", text="A great lamp.")
    assert fest.get_history("b").total_cost.tokens > spent
    fest.propose_features("b", ["It says poor."])
    judge.script = lambda _: "no quota"
    with pytest.raises(fest.FestError, match="quota"):
        edit("pin", feature="f3")
    assert fest.get_history("b", feature="f3").feature.status == "candidate"


def test_queued_edits_are_made_once_and_with_the_judge_of_the_fit_ahead(judge, monkeypatch):
    fit(cheering(60), ["It says hooray.", "It says awful."])
    edit("pin", feature="f1")
    monkeypatch.setenv("FEST_JUDGE", "decisions")
    with owner_lock("b"):
        fest.fit_tree("b", wait=fest.Wait(0))
        queued = fest.edit_bank("b", "ban", feature="f2", wait=fest.Wait(0))
        with open_bank("b") as bank:
            bank.use_version(1)
        assert fest.edit_bank("b", "ban", feature="f2", wait=fest.Wait(0)).job_id == queued.job_id
    fest.get_job(queued.job_id).finished()
    assert fest.get_model("b").final.judge.kind == "decisions"


def test_a_banned_text_is_never_sent_again_and_statements_go_on_with_the_other_two(judge):
    frame = cheering(120).assign(title=reviews(120, 1).text.str[:25], notes="Private! " + reviews(120, 2).text.str[:9])
    fit(
        frame.rename(columns={"text": "body"}),
        ["It says hooray."],
        kinds={"title": "text", "notes": "text"},
        positive="good",
    )
    fest.propose_features("b", guidelines=["Be warm.", "No exclamation marks."])
    judge.requests.clear()
    assert edit("ban", column="notes").validation.after == 1
    verdicts = fest.score_features("b").finished().guidelines
    with pytest.raises(fest.FestError, match="banned column"):
        edit("spot_check", feature="f1")
    assert judge.requests and not any("Private" in request.prompt for request in judge.requests)
    assert [verdict.why == "it reads a banned column" for verdict in verdicts] == [False, True]
