"""Tables as a business has them: codes, many categories, amounts that cannot be negative."""

import json
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.judging.asking import Asker
from fest_engine.loop.rows import WorkingRows
from fest_engine.models.scorecard_fitting import fit_weak_cue_scorecards
from fest_engine.views.outline import Outline
from support.control import predicted
from support.reviews import make_bank
from support.tables import noise, uniform

ROWS = 1500


def by_postcode():
    rng, frame = np.random.default_rng(1), uniform("ab", ROWS)
    place = rng.integers(30, size=ROWS)
    frame["zip"] = rng.choice(np.arange(10_000, 99_999), 30, replace=False)[place]
    return frame, place, rng.normal(0, 10, 30)[place]


def everywhere(frame, folder):
    """The predictions of the bank, once those of its portable model and its SQL are found to be the same."""
    own = predicted(frame, folder).prediction.astype(float).tolist()
    fest.export("b", "model", file := folder / "model.json")
    frame.to_sql("b", database := sqlite3.connect(":memory:"))
    in_sql = pd.read_sql(fest.render("b", "sql").decode(), database).prediction
    assert own == pytest.approx(in_sql.tolist())
    assert own == pytest.approx(fest.load_model(file).predict(frame).prediction.tolist())
    return own


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_a_postcode_is_a_category_whose_rules_name_its_values(model, tmp_path):
    frame, _, effect = by_postcode()
    assert make_bank(frame.assign(label=effect + noise(ROWS)), "b").columns["zip"] == "category"
    fitted = fest.evolve("b", model=model).finished()
    assert fitted.validation.value > 0.93 and not any("group_" in feature.definition for feature in fitted.features)
    best = frame.zip[effect.argmax()]
    assert any(rule.when.startswith("[zip] is “") and f"“{best}”" in rule.when for rule in fitted.rules)
    everywhere(pd.concat([frame[:50], frame[:1].assign(zip=12)]), tmp_path)


def test_a_tree_has_room_for_each_of_many_classes():
    frame, place, _ = by_postcode()
    make_bank(frame.assign(label=[f"team {number % 25}" for number in place]), "b")
    assert fest.evolve("b").finished().validation.value > 0.95


def test_a_groups_size_is_offered_where_it_tells_across_groups():
    sizes = np.arange(60) + 2
    frame = uniform("a", sizes.sum()).assign(seller=np.repeat([f"s{size}" for size in sizes], sizes))
    make_bank(frame.assign(label=np.repeat(sizes, sizes) + 10 * noise(len(frame))), "b")
    assert "group_count(seller)" in [feature.definition for feature in fest.evolve("b").finished().features]


def test_an_amount_that_is_never_negative_is_not_predicted_to_be(tmp_path):
    frame = uniform("abc", ROWS)
    make_bank(frame.assign(label=(frame.a + frame.b + frame.c - 17).clip(0)), "b")
    fest.propose_features("b", expressions=["a"])
    fest.score_features("b")
    assert "under 0 counts as 0" in fest.fit_tree("b", model="scorecard").finished().how_to_add_up
    assert min(everywhere(frame, tmp_path)) == 0
    assert json.loads((tmp_path / "model.json").read_text())["fest_model"] == 3


def test_a_probability_is_not_predicted_to_be_over_one(tmp_path):
    frame = uniform("abc", ROWS)
    make_bank(frame.assign(label=((frame.a + frame.b + frame.c) / 13).clip(upper=1)), "b")
    fest.propose_features("b", expressions=["a"])
    fest.score_features("b")
    assert "over 1 counts as 1" in fest.fit_tree("b", model="scorecard").finished().how_to_add_up
    assert max(everywhere(frame, tmp_path)) == 1
    assert json.loads((tmp_path / "model.json").read_text())["fest_model"] == 5


@pytest.mark.parametrize("seed", range(4))
def test_an_extreme_number_gets_no_rule_of_its_own(seed):
    frame = uniform("abc", 300, seed)
    make_bank(frame.assign(label=np.exp(frame.a / 3 + 1.2 * noise(300, seed))), "b")
    assert min(rule.training_rows for rule in fest.evolve("b", model="tree").finished().rules) >= 4


def test_a_model_that_only_ranks_the_risk_says_so():
    frame, chance = uniform("ab", 3000), np.random.default_rng(5).random(3000)
    make_bank(frame.assign(label=np.where(chance < np.where(frame.a > 5, 0.4, 0.12), "yes", "no")), "b")
    assert "“no” is the best guess for all" in fest.evolve("b").finished().summary


def test_an_id_that_is_kept_is_a_category():
    frame, place, effect = by_postcode()
    made = make_bank(frame.drop(columns="zip").assign(store_id=place, label=effect), "b", keep=["store_id"])
    assert made.columns["store_id"] == "category"


@pytest.mark.parametrize("name", ["linesOfCode", "income_by_zip"])
def test_an_amount_with_a_code_in_its_name_stays_a_number(name):
    frame, _, effect = by_postcode()
    assert make_bank(frame.rename(columns={"zip": name}).assign(label=effect), "b").columns[name] == "number"


def test_long_lists_of_values_fit_in_a_result_and_a_branch_names_only_those_that_reach_it():
    frame, place, effect = by_postcode()
    frame["zip"] = [f"{number}{'x' * 55}" for number in place]
    make_bank(frame.assign(label=effect + 2 * frame.a + noise(ROWS)), "b")
    fitted = fest.evolve("b", model="tree", options=fest.ModelOptions(max_leaves=50)).finished()
    assert len(fitted.model_dump_json()) < 17_000 and fitted.left_out

    def check(branch, possible):
        for child in branch.children:
            named = set(re.findall("“(.*?)”", child.answer))
            assert named <= possible
            check(child, named or possible)

    check(Outline(fest.get_model("b")).branches[0], set(frame.zip))


def test_a_scorecard_does_not_hold_a_feature_beside_its_opposite():
    random = np.random.default_rng(0)
    sex = random.choice(["female", "male"], 400)
    frame = pd.DataFrame({"sex": sex, "label": np.where((sex == "male") ^ (random.random(400) < 0.2), "yes", "no")})
    fest.create_bank("b", frame.assign(age=random.random(400)), fest.data_options(label="label"))
    fest.propose_features("b", expressions=['sex == "female"', 'sex == "male"'])
    fest.score_features("b")
    with open_bank("b") as bank:
        both = [feature for feature in bank.features.having() if "sex" in feature.definition]
        problem = WorkingRows(bank, Asker(None)).problem(both, np.arange(200))
    assert len(both) == 2 and len(fit_weak_cue_scorecards(problem, [3.0])[0].features) == 1
