"""The search of a table beside edits and added rows."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from support.control import edit, feature, refit, used
from support.reviews import make_bank
from support.serving import query
from support.tables import noise, uniform

pytestmark = pytest.mark.usefixtures("quick_fits")


def fit(frame, expressions, model="tree", **options):
    make_bank(frame, "b", **options)
    fest.propose_features("b", expressions=expressions)
    fest.score_features("b")
    return refit(model=model)


def labelled(frame, is_yes):
    return frame.assign(label=np.where(is_yes, "yes", "no"))


@pytest.fixture
def frame():
    rows = uniform(["age", "debt"])
    return labelled(rows, rows.age + rows.debt + noise(400) > 10)


def test_a_column_that_lost_to_a_leak_comes_back_after_its_ban_and_the_warning_goes():
    rng = np.random.default_rng(0)
    yearly = rng.random(400) < 0.5
    leaves = yearly ^ (rng.random(400) < 0.15)
    rows = pd.DataFrame({"plan": np.where(yearly, "year", "month"), "calls": (leaves + noise(400) / 5).round(3)})
    make_bank(labelled(rows, leaves), "b")
    assert "nearly decides" in fest.evolve("b", model="tree").finished().summary
    refit(model="tree"), refit(model="tree")
    assert edit("ban", column="calls").model.validation.verdict != "signal"
    found = fest.evolve("b", model="tree").finished()
    assert found.validation.value > 0.75 and "nearly decides" not in found.summary


def test_group_statistics_take_in_added_rows_and_an_earlier_version_keeps_its_own():
    def towns(first, count):
        rng = np.random.default_rng(first)
        town = rng.integers(first, first + 4, count)
        share = rng.uniform(0.7, 1.3, count)
        return labelled(pd.DataFrame({"town": [*map(chr, 97 + town)], "price": share * 3.0**town}), share > 1)

    fit(towns(0, 300), ["price / group_mean(price, town)"])
    first = feature("f1").state
    fest.add_data("b", towns(4, 600))
    change = refit(model="tree").change
    assert change.before < 0.8 and change.after > 0.9
    assert query("b", "SELECT length(samples) / 4 > 600 FROM measurements WHERE feature = 'f1'") == [(1,)]
    assert edit("roll_back", version=1).validation.after == change.before
    edit("set_rule", rule="r1", to="yes")
    refit(model="tree")
    assert feature("f1").state == first


def test_a_direction_binds_a_column_of_two_values_and_names_other_ways_round(frame):
    frame["smokes"] = np.where(frame.pop("debt") > 5, "often", "never")
    fit(frame, ['age + 4 * (smokes == "often")', 'smokes == "often"', "min(age, 6)"])
    assert "also reads that column in f1" in edit("direction", feature="f3", to="up").summary
    edit("direction", feature="f2", to="down")
    assert feature("f1").status == "banned" != feature("f2").status


def test_a_direction_follows_two_rewordings_and_still_binds_the_column(frame):
    fit(frame, ["age", "debt"], "scorecard")
    edit("direction", feature="age", to="down")
    edit("reword", feature="age", to="min(age, 8)"), edit("reword", feature="min(age, 8)", to="min(age, 7)")
    fest.evolve("b", model="scorecard", expressions=["age"])
    young, old = (fest.explain_sample("b", row={"age": age, "debt": 5}).total for age in (1, 9))
    assert int(young.split()[0]) >= int(old.split()[0])
    edit("undo")
    with pytest.raises(fest.InputError, match="could undo the direction"):
        fest.propose_features("b", expressions=["min(age, 7)"])


def test_going_back_to_a_pin_lifts_the_ban_of_its_look_alike(frame):
    fit(frame, ["age", "debt", "age + debt / 9"])
    edit("pin", feature="f3")
    version = edit("ban", feature="age").model.version
    edit("undo", edit="e1")
    assert feature("f3").status == "banned"
    edit("roll_back", version=version)
    assert feature("f3").pinned and "f3" in [one.id for one in refit(model="tree").features]


def test_a_rewording_that_a_ban_breaks_gives_the_original_back(frame):
    fit(frame, ["age", "debt"])
    edit("reword", feature="age", to="age * debt"), edit("reword", feature="age * debt", to="age * log(debt)")
    assert len(edit("ban", column="debt").edits_in_force) == 1
    assert used() == ["f1"]


def test_a_rule_set_under_a_reworded_first_split_is_undone_before_the_rewording(frame):
    fit(frame, ["age", "debt"])
    edit("first_split", feature="age"), edit("reword", feature="age", to="age * debt")
    edit("set_rule", rule="r1", to="yes")
    with pytest.raises(fest.FestError, match="Undo e3 first"):
        edit("undo", edit="e2")


def test_advice_for_a_number_knows_when_a_bound_is_met(frame):
    fit(frame.assign(label=frame.age + noise(400) / 9), ["age"], "scorecard")
    high, low = (fest.explain_sample("b", row={"age": age, "debt": 1}, wanted="at least 5") for age in (8, 2))
    assert (high.is_wanted, high.would_change_it, low.is_wanted) == (True, [], False)
    assert float(low.then_it_would_be) >= 5
