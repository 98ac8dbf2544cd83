"""What a second fit does with the version in use, and what it says."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.api.worker import owner_lock
from fest_engine.loop import fitting
from support.control import edit, refit
from support.reviews import make_bank, reviews
from support.tables import noise, uniform


@pytest.fixture
def card(monkeypatch):
    """A scorecard of a sum, which no small tree can match. From then on `auto` chooses the tree, as it may by luck."""
    frame, fit = uniform("abcd"), fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda run, model: fit(run, "tree" if model == "auto" else model))
    make_bank(frame.assign(label=frame.sum(axis=1) + noise(400)), "b")
    fest.propose_features("b", expressions=["a"])
    fest.score_features("b")
    return refit(model="scorecard", options=fest.ModelOptions(max_leaves=8))


def test_a_worse_fit_gives_the_change_and_the_edit_that_goes_back(card):
    tree = refit(model="tree")
    assert (tree.change.before, tree.change.after) == (card.validation.value, tree.validation.value)
    assert tree.change.after < tree.change.before and fest.get_rules("b").version == tree.version
    assert str(tree.change) in tree.summary and "a real cost" in tree.summary
    assert f"To go back, call edit_bank(action='roll_back', version={card.version})" in tree.summary
    better = refit(model="scorecard")
    assert better.change.after > better.change.before and "roll_back" not in better.summary


@pytest.mark.parametrize("options", [None, fest.ModelOptions(max_leaves=8)])
def test_a_worse_fit_with_nothing_new_leaves_the_model_in_use(card, options):
    again = refit(options=options)
    assert (again.version, again.rules, fest.get_rules("b").version) == (card.version, card.rules, card.version)
    assert "stay in use" in again.summary and "roll_back', version=2" in again.summary
    assert edit("roll_back", version=2).model.validation.value == again.change.after < card.validation.value


@pytest.mark.parametrize("new", ["feature", "row", "option"])
def test_a_worse_fit_with_something_new_is_used(card, new):
    if new == "feature":
        fest.propose_features("b", expressions=["a + b"])
        fest.score_features("b")
    if new == "row":
        fest.add_data("b", [{"a": 1, "b": 2, "c": 3, "d": 4, "label": 10}])
    again = refit(options=fest.ModelOptions(max_features=1) if new == "option" else None)
    assert again.change.after < again.change.before
    assert fest.get_rules("b").version == again.version > card.version


def test_a_model_that_stays_in_use_takes_new_names(card):
    fest.propose_features("b", expressions=["size: a"])
    again = refit()
    assert again.validation == card.validation and "size (a)" in [feature.name for feature in again.features]
    assert fest.get_rules("b").features == again.features


def test_a_model_of_another_judge_is_not_scored_with_this_ones_answers(judge, monkeypatch):
    make_bank(reviews(80), "b")
    fest.propose_features("b", ["It is great."])
    edit("pin", feature="f1")
    refit()
    monkeypatch.setenv("FEST_LLM_MODEL", "another")
    again = refit()
    assert again.change is None and "with another judge" in again.summary


def test_a_feature_that_every_fold_had_to_take_has_no_stability(bank):
    pinned = bank("binary", "scorecard").features[0]
    edit("pin", feature=pinned.id)
    fest.propose_features("b", expressions=["width + age"])
    fest.score_features("b")
    stability = {feature.id: feature.stability for feature in refit(model="scorecard").features}
    assert stability.pop(pinned.id) is None and None not in stability.values() and stability


def test_a_feature_that_no_fold_chose_is_warned_of(card):
    assert "Warning" not in card.summary
    version = fest.get_model("b")
    version.stability["f1"] = 0
    assert "no cross-validation fold chose f1 (stability 0)" in fest.model_report(version).summary


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_a_recall_target_that_flags_every_row_says_so(model):
    rng = np.random.default_rng(0)
    flag = rng.random(1500) < 0.5
    make_bank(pd.DataFrame({"flag": flag, "label": rng.random(1500) < 0.1 + 0.4 * flag}), "b")
    summary = fest.evolve("b", model=model, options=fest.ModelOptions(target_recall=0.95)).finished().summary
    assert "flags every validation row" in summary and "below the baseline" in summary


def test_a_tree_that_is_right_on_a_few_validation_rows_by_luck_does_not_bar_a_better_scorecard():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 6)).round(3), columns=[*"abcdef"])
    clear = frame.index < 40
    frame.loc[clear] = np.tile([[3.0], [-3.0]], (20, 6)) + frame[clear] / 100
    frame = frame.assign(label=frame.sum(axis=1) > 0, split=np.where(clear, "validation", "train"))
    make_bank(frame, "b")
    fest.propose_features("b", expressions=["a"])
    fest.score_features("b")
    assert refit(model="tree").validation.value == 1
    assert refit().model == "scorecard"


def test_rolling_back_takes_back_a_target_and_a_limit_too(bank):
    before = bank("binary", "scorecard")
    aimed = refit(model="scorecard", options=fest.ModelOptions(target_recall=0.99, flag_rate=0, max_features=1))
    assert (
        "aiming at a recall of 99%" in aimed.summary
        and "aiming at a recall of 99%" in fest.render("b", "report").decode()
    )
    edit("roll_back", version=before.version)
    assert refit(model="scorecard").rules == before.rules
    edit("roll_back", version=aimed.version)
    assert refit(model="scorecard").rules == aimed.rules


def test_a_queued_fits_options_hold_from_its_own_turn(bank):
    before = bank("binary", "scorecard")
    with owner_lock("b"):
        fest.edit_bank("b", "roll_back", version=before.version, wait=fest.Wait(0))
        pin = fest.edit_bank("b", "pin", feature=before.features[0].id, wait=fest.Wait(0))
        aimed = fest.fit_tree("b", model="scorecard", options=fest.ModelOptions(target_recall=0.99), wait=fest.Wait(0))
    assert "aiming at a recall of 99%" in fest.get_job(aimed.job_id).finished()["summary"]
    assert "aiming at a recall" not in fest.get_job(pin.job_id).finished()["model"]["summary"]
    assert fest.get_model("b").final.decision.threshold < 0.5
