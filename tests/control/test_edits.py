import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.editing import applying
from fest_engine.features.feature import Proposal
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.loop.proposing import add_proposals
from support import shapes
from support.control import KINDS, SHAPES, edit, feature, ids, predicted, refit, used
from support.reviews import BLAME, PRAISE, count_of, make_bank, reviews


def add(*expressions):
    fest.propose_features("b", expressions=expressions)
    fest.score_features("b")


def useless(shape):
    """A candidate that no model would choose."""
    expression = 'count_chars(text, "w")' if shape in ("text", "pair") else "abs(height - 5.5)"
    return fest.propose_features("b", expressions=[expression]).result.added[0].id


@pytest.mark.parametrize(("shape", "model"), KINDS)
def test_a_pin_and_a_set_rule_hold_in_later_fits_until_they_are_undone(bank, shape, model):
    before = bank(shape, model)
    schema, rule = fest.get_model("b").final.data, before.rules[-1]
    wanted = next((name for name in schema.classes if name != rule.then), "99")
    wanted = wanted if model == "tree" else "top -9" if shape == "multiclass" else "-9"
    edit("set_rule", rule=rule.id, to=wanted)
    pinned = useless(shape)
    edit("pin", feature=pinned)
    later = refit()
    assert (later.model, pinned in used()) == (model, True)
    assert wanted in next(found.then for found in later.rules if found.when == rule.when)
    back = edit("roll_back", version=before.version)
    assert (fest.get_rules("b"), back.edits_in_force, feature(pinned).pinned) == (before, [], False)


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_an_edited_pair_model_still_swaps_its_answer_when_the_pair_is_swapped(bank, model, tmp_path):
    bank("pair", model)
    edit("set_rule", rule="r1", to="a" if model == "tree" else "+30")
    edit("pin", feature=useless("pair"))
    frame = SHAPES["pair"].frame
    one, other = (predicted(rows, tmp_path)["prediction"] for rows in (frame, frame.assign(a=frame.b, b=frame.a)))
    assert (one != other).all()


@pytest.mark.parametrize("points", ["+1 point", "-3 points"])
def test_points_can_be_set_just_as_a_rule_writes_them(bank, points):
    bank("numeric", "scorecard")
    assert f": {points}." in edit("set_rule", rule="r1", to=points).summary
    assert fest.get_rules("b").rules[0].then == points


def test_pins_fit_inside_the_limits_and_too_many_are_refused(bank):
    bank("numeric")
    refit(model="tree", options=fest.ModelOptions(max_leaves=3))
    edit("pin", feature=useless("numeric"))
    edit("pin", feature="width")
    assert (len(fest.get_rules("b").rules), set(used())) == (3, {feature("abs(height - 5.5)").id, feature("width").id})
    with pytest.raises(fest.FestError, match="room for 2"):
        edit("pin", feature="age")
    assert not feature("age").pinned


@pytest.mark.parametrize("shape", ["binary", "pair"])
def test_a_first_split_makes_a_tree_that_starts_with_it(bank, shape):
    bank(shape, "scorecard")
    first = useless(shape)
    edit("first_split", feature=first)
    refit()
    assert fest.get_model("b").final.model.root.feature == first
    with pytest.raises(fest.FestError, match="needs a tree"):
        refit(model="scorecard")


@pytest.mark.parametrize("model", ["tree", "scorecard"])
@pytest.mark.parametrize(("direction", "sign"), [("up", 1), ("down", -1)])
def test_more_of_a_directed_feature_never_moves_a_prediction_the_other_way(bank, model, direction, sign, tmp_path):
    bank("numeric", model)
    edit("pin", feature="age")
    edit("direction", feature="age", to=direction)
    rows = SHAPES["numeric"].frame[:60]
    rows = rows.loc[rows.index.repeat(10)].assign(age=np.tile(np.linspace(0, 11, 10), 60))
    steps = sign * np.diff(predicted(rows, tmp_path)["prediction"].astype(float).to_numpy().reshape(60, 10))
    assert steps.min() >= 0
    assert direction == "up" or steps.max() > 0


def test_a_ban_reports_its_cost_takes_near_duplicates_and_can_be_undone(bank):
    before = bank("numeric", "scorecard")
    done = edit("ban", feature="age", reason="not known in time")
    after = fest.get_rules("b")
    assert (done.validation.before, done.validation.after) == (before.validation.value, after.validation.value)
    assert done.model == after
    assert done.validation.high < 0 and "a real cost" in done.summary
    assert "left out" not in done.summary
    add("log(age)")
    refit()
    assert feature("log(age)").status == "banned"
    edit("undo")
    assert {feature(name).status for name in ("age", "log(age)")} == {"active"}


def test_a_ban_tells_the_interval_of_its_change_from_the_scores_and_names_what_else_moved(bank):
    bank("numeric", "scorecard")
    (kept,) = refit(options=fest.ModelOptions(max_features=1)).features
    done = edit("ban", feature=kept.id)
    change, (substitute,) = done.validation, used()
    assert change.difference == pytest.approx(change.after - change.before)
    assert change.low < change.difference < change.high and "of the difference" in change.model_dump()["note"]
    assert f"The refit also took in {substitute}, so the change is not from this edit alone." in done.summary
    assert "refit" not in edit("undo").summary


def test_undoing_the_last_edit_gives_back_the_same_model_and_the_pin_it_withdrew(bank):
    bank()
    pinned = edit("pin", feature="age")
    assert "Withdrew e1" in edit("ban", feature="age").changes[0]
    assert edit("undo").model == pinned.model
    assert feature("age").pinned
    edit("roll_back", version=3)
    assert feature("age").status == "banned"


def test_evolve_keeps_a_costly_ban_and_proposes_nothing_that_reads_the_column(bank):
    bank("binary")
    edit("ban", column="Age")
    edit("set_rule", rule="r1", to="won't stay")
    fest.evolve("b", max_minutes=10).finished()
    version = fest.get_model("b")
    assert version.edits == [1, 2]
    with open_bank("b") as opened:
        assert not [found for found in opened.features.having("active", "candidate") if "age" in found.columns]
    with pytest.raises(fest.InputError, match="banned column 'age'"):
        add("age * 2")


def test_a_banned_word_leaves_its_lists_and_stays_out_of_later_ones():
    make_bank(reviews(), "b")
    add(count_of(PRAISE), count_of(BLAME))
    refit()
    edit("ban", words=["Great", "awful"])
    assert not any(word in found.definition for found in fest.get_rules("b").features for word in ("great", "awful"))
    assert fest.get_rules("b").features[0].definition == count_of([word for word in PRAISE if word != "great"])
    mined = [count_of(["lamp", "great"]), count_of(["gre*"]), count_of(["very great", "door"])]
    proposals = [Proposal(definition=text, judged=False, name="great things") for text in mined]
    with open_bank("b") as opened:
        added = add_proposals(opened, None, [*proposals, Proposal(definition="It is GREAT.", judged=True)], "miner")
    assert [(found.definition, "great" in found.name) for found in added.new] == [
        (count_of(["lamp"]), False),
        (count_of(["door"]), False),
    ]
    edit("undo")
    assert (feature("f1").status, feature("f3").status) == ("active", "merged")


def test_a_pin_names_every_feature_that_enters_or_leaves_the_model(bank):
    bank("numeric", "scorecard")
    refit(model="scorecard", options=fest.ModelOptions(max_features=1))
    (first,) = fest.get_rules("b").features
    done = edit("pin", feature="height")
    assert done.features_entered == [f"{feature('height').id} [height]"]
    assert done.features_left == [f"{first.id} [{first.name}]"]
    assert edit("undo").features_entered == done.features_left


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_a_few_corrected_labels_keep_the_rules_and_move_their_values_but_many_start_a_search(bank, model):
    bank("numeric", model)
    before = fest.get_model("b")
    done = edit("label", samples={ids("train")[0]: 300})
    after = fest.get_model("b")
    conditions = [[rule.conditions for rule in version.held_out.model.rules()] for version in (before, after)]
    assert conditions[0] == conditions[1] and before.held_out != after.held_out
    assert done.validation.after == after.validation.value != before.validation.value
    edit("label", samples=dict.fromkeys(ids("train")[1:40], 300))
    edited = fest.get_model("b").held_out
    refit(model=model)
    assert edited == fest.get_model("b").held_out


def test_a_ban_before_the_first_model_holds_and_banning_everything_leaves_a_baseline():
    make_bank(SHAPES["binary"].frame[["age", "width", "label"]], "b")
    assert edit("ban", column="width").model is None
    add("age")
    refit()
    edit("ban", feature="age")
    assert used() == []


def test_a_set_rule_holds_on_a_bank_with_a_suspected_leak():
    frame = SHAPES["binary"].frame
    make_bank(frame.assign(hint=frame.label == "stays"), "b", keep=["hint"])
    add("age")
    rule = refit(model="tree").rules[0]
    wanted = "stays" if rule.then != "stays" else "won't stay"
    edit("set_rule", rule=rule.id, to=wanted)
    later = refit()
    assert (later.rules[0].then, "'hint' nearly decides" in later.summary) == (wanted, True)


def test_a_rewording_takes_the_old_features_place_and_its_direction(bank):
    bank("numeric")
    edit("direction", feature="age", to="down")
    done = edit("reword", feature="age", to="sqrt(age)")
    new = feature("sqrt(age)").id
    refit()
    assert new in used() and feature("age").status == "merged"
    with open_bank("b") as opened:
        assert opened.get("limits")["directions"] == {"f2": -1, new: -1}
    assert fest.get_history("b", feature=new).feature.parent.startswith("f2")
    edit("undo", edit=done.edit_id)
    assert new not in used() and "f2" in used()


def test_labels_are_corrected_and_come_back_in_any_order(bank):
    bank("multiclass")
    sample = ids("validation")[0]
    loaded = fest.explain_sample("b", sample).label
    first, second = (name for name in ("low", "middle", "top") if name != loaded)
    right = fest.get_rules("b").validation
    done = edit("label", samples={sample: first})
    assert "flatters" in done.changes[0] and done.validation.before != right.value
    edit("label", samples={sample: second})
    edit("undo", edit="e1")
    assert fest.explain_sample("b", sample).label == second
    edit("undo")
    assert fest.explain_sample("b", sample).label == loaded


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_the_score_after_an_edit_is_not_in_sample(model):
    frame, _ = shapes.table(300)
    make_bank(frame.assign(label=np.random.default_rng(0).normal(size=300)), "b")
    fest.propose_features("b", expressions=shapes.TABLE_FEATURES)
    edit("pin", feature="f1")
    refit(model=model)
    edit("pin", feature="f2")
    done = edit("set_rule", rule="r1", to="0")
    version = fest.get_model("b")
    with open_bank("b") as opened:
        unseen = opened.samples.drawn("validation")
    sheet = Sheet(version.final.data, unseen.frame, Asker(None), of_bank=True)
    scores = [p.score(unseen.target, p.predict(sheet)).value for p in (version.held_out, version.final)]
    assert done.validation.after == version.validation.value == scores[0] != scores[1]


def test_an_edit_whose_refit_fails_leaves_the_bank_as_it_was(bank, monkeypatch):
    before = bank()
    monkeypatch.setattr(applying.fitting, "fit", lambda *_: 1 / 0)
    with pytest.raises(fest.FestError, match="ZeroDivisionError"):
        edit("ban", column="age")
    assert (feature("age").status, fest.get_history("b").edits_in_force, fest.get_rules("b")) == ("active", [], before)


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("pin", {}, "pin takes feature"),
        ("pin", {"feature": "f99"}, "no feature"),
        ("prune", {}, "The actions are"),
        ("ban", {"feature": "f1", "column": "age"}, "one of"),
        ("ban", {"words": ["!!"]}, "holds no word"),
        ("ban", {"column": "weight"}, "weight"),
        ("reword", {"feature": "age", "to": "age"}, "already says"),
        ("reword", {"feature": "age", "to": "age * 0"}, "same on all"),
        ("direction", {"feature": "age", "to": "left"}, "up"),
        ("set_rule", {"rule": "r99", "to": "stays"}, "no rule"),
        ("set_rule", {"rule": "r1", "to": "leaves"}, "not one of the outcomes"),
        ("spot_check", {"feature": "age"}, "computed exactly"),
        ("undo", {}, "no such edit"),
        ("roll_back", {"version": 9}, "no model version 9"),
    ],
)
def test_a_wrong_edit_says_why_and_changes_nothing(bank, action, arguments, message):
    before = bank()
    with pytest.raises(fest.FestError, match=message):
        edit(action, **arguments)
    assert (fest.get_rules("b"), fest.get_history("b").edits_in_force) == (before, [])


def test_a_name_that_an_edit_cuts_short_is_marked():
    make_bank(reviews(40), "b")
    fest.propose_features("b", expressions=[f"{'long ' * 15}: {count_of(PRAISE + BLAME)}"])
    assert f"{feature('f1').name[:120]}… [" in edit("ban", feature="f1").summary


def test_a_columns_direction_cannot_be_escaped_through_a_formula(bank, tmp_path):
    before = bank("numeric", "tree")
    done = edit("direction", feature="width", to="down")
    assert any("width" in change and "direction" in change for change in done.changes)
    rows = SHAPES["numeric"].frame[:40]
    narrow, wide = (predicted(rows.assign(width=width), tmp_path).prediction.astype(float) for width in (1.5, 9.5))
    assert (wide <= narrow).all()
    with pytest.raises(fest.InputError, match="direction fixed for 'width'"):
        add("width + age")
    edit("undo")
    assert fest.get_rules("b") == before


def test_banning_a_columns_own_feature_says_that_a_formula_still_reads_it(bank):
    bank("numeric", "tree")
    assert "still reads that column" in edit("ban", feature="width").summary


def test_a_banned_word_takes_a_ranking_out_whole(bank):
    bank("numeric", "tree")
    ranking = fest.propose_features("b", expressions=['rank(city, "Lyon", "New York", "Zürich")']).result.added[0].id
    edit("pin", feature=ranking)
    edit("ban", words=["Lyon"])
    assert feature(ranking).status == "banned"
    assert not any("rank" in found.definition for found in fest.get_rules("b").features)


def test_length_stops_deciding_a_pairs_ties_once_it_is_banned(bank, tmp_path):
    bank("pair", "scorecard")
    add("characters(text)")
    tied = pd.DataFrame({"a": ["aaa", "z"], "b": ["z", "aaa"]})
    edit("ban", feature="characters(text)")
    assert "later in the alphabet" in fest.get_rules("b").how_to_add_up
    assert predicted(tied, tmp_path)[["prediction", "confidence"]].to_numpy().tolist() == [["b", "0.5"], ["a", "0.5"]]
    edit("undo")
    assert "the longer one" in fest.get_rules("b").how_to_add_up


def test_a_summary_names_the_edits_that_stay_withdrawn(bank):
    bank()
    edit("pin", feature="age")
    assert "contradicts e1" in edit("ban", column="age").summary
    edit("pin", feature="width")
    assert "had withdrawn e1" in edit("undo", edit="e2").summary


def test_a_band_of_many_classes_is_set_as_it_is_listed(bank):
    bank("multiclass", "scorecard")
    then = edit("set_rule", rule="r2", to="top +30, low -25").model.rules
    assert any("top +30" in rule.then and "low -25" in rule.then for rule in then)


def column_feature(name):
    with open_bank("b") as opened:
        return next(found.id for found in opened.features.having() if found.definition == name)


def test_undoing_a_rewording_leaves_a_feature_that_was_there_before(bank):
    first, second = bank().features[:2]
    edit("reword", feature=second.id, to=first.definition)
    edit("pin", feature=useless("binary"))
    edit("undo", edit="e1")
    assert (feature(first.id).status, feature(second.id).status) == ("active", "active")


def test_edits_follow_a_feature_through_its_rewording(bank):
    bank()
    edit("first_split", feature=(age := column_feature("age")))
    edit("reword", feature=age, to="age < 5")
    heir = column_feature("age < 5")
    with pytest.raises(fest.FestError, match=f"Give {heir} the direction"):
        edit("direction", feature=age, to="up")
    assert "It contradicts e1" in edit("ban", feature=heir).summary
    assert refit(model="scorecard").model == "scorecard"


def test_a_pin_holds_against_a_direction_that_the_data_opposes(bank):
    strongest = bank(model="scorecard").features[0].id
    edit("pin", feature=strongest)
    for direction in ("up", "down"):
        edit("direction", feature=strongest, to=direction)
        assert strongest in used()
