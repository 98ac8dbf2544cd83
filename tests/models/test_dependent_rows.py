"""Scores on rows that come in groups or as copies, and on labels of odd sizes."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fest_engine as fest
from fest_engine.data.dataset import prepare
from fest_engine.data.schema import Schema
from fest_engine.features.feature import Feature
from fest_engine.models.audit import effects
from fest_engine.models.dependence import wilson
from fest_engine.models.metrics import score
from support.control import predicted
from support.reviews import reviews
from support.serving import query

SCHEMA = Schema(label="label", target="binary", classes=["no", "yes"], columns={"x": "number"})
X = Feature(id="f1", name="x", kind="formula", definition="x", columns=["x"])


def measured(rng, count):
    return pd.DataFrame(rng.normal(size=(count, 3)).round(3), columns=[*"xyz"])


def fit(frame, **options):
    made = fest.create_bank("b", frame, fest.data_options(label="label", **options))
    fest.propose_features("b", expressions=["x"])
    fest.score_features("b")
    return made, fest.fit_tree("b", allow_constant=True).finished()


@pytest.mark.parametrize(("hits", "count"), [(0, 9), (9, 9), (31, 80)])
def test_wilsons_interval_is_scipys_for_whole_counts(hits, count):
    assert wilson(hits / count, count) == pytest.approx(stats.binomtest(hits, count).proportion_ci(method="wilson"))


def test_luck_in_a_few_large_groups_is_seldom_a_signal_or_an_effect():
    cases, signals, covered, significant = np.repeat(np.arange(12), 15), 0, 0, 0
    for seed in range(100):
        target, guess = np.random.default_rng(seed).integers(2, size=(2, 12))[:, cases]
        found = score(SCHEMA, np.array([0.5]), target, guess, 0.3 + 0.4 * guess[:, None], cases)
        signals, covered = signals + (found.verdict == "signal"), covered + (found.low <= 0.5 <= found.high)
        significant += effects(SCHEMA, [X], guess[:, None].astype(float), target, cases)[0].p_value < 0.05
    assert signals <= 5 and significant <= 5 and covered >= 95


def test_one_meeting_of_a_rare_flag_and_a_rare_class_is_not_significant_but_five_are():
    def chance(flagged, positive):
        rows = np.arange(100)
        return effects(SCHEMA, [X], np.isin(rows, flagged)[:, None] * 1.0, np.isin(rows, positive) * 1.0)[0].p_value

    assert chance([0, 1, 2], [0, 3]) > 0.01
    assert chance(range(5), range(6)) < 0.001


def test_grouped_rows_are_counted_as_cases_and_do_not_drift_from_themselves(tmp_path):
    def customers(seed):
        rng, own = np.random.default_rng(seed), np.repeat(np.arange(200), 8)
        frame = measured(rng, 200)
        frame = frame.assign(label=frame.x + rng.normal(size=200) > 0, customer=[f"c{seed}n{n}" for n in range(200)])
        return frame.iloc[own].assign(y=rng.normal(size=len(own)).round(3))

    assert fit(customers(0), group="customer")[1].validation.cases == 40
    customers(1).to_csv(tmp_path / "new.csv", index=False)
    later = fest.evaluate("b", tmp_path / "new.csv").finished()
    assert later.score.cases == 200 and not any(rule.drifted for rule in later.rules)
    assert later.score.high - later.score.low > 0.1


def test_copies_stay_in_one_split_but_rows_that_repeat_by_chance_need_not():
    rng = np.random.default_rng(0)
    copies = pd.concat([measured(rng, 100).assign(label=rng.random(100) < 0.5)] * 3, ignore_index=True)
    made = prepare(copies, fest.data_options(label="label"))
    assert set(made.frame.assign(split=made.splits).groupby([*"xyz"]).split.nunique()) == {1} and not made.suspects
    coarse = pd.DataFrame(rng.integers(4, size=(600, 3)), columns=[*"xyz"]).assign(label=lambda rows: rows.x > rows.y)
    assert not prepare(coarse, fest.data_options(label="label")).schema.has_copies


@pytest.mark.parametrize("split", ["train", "validation"])
def test_a_stray_label_is_pointed_out_and_does_not_ruin_the_model(split):
    rng = np.random.default_rng(0)
    frame = measured(rng, 600).assign(label=lambda rows: 50 + 10 * rows.x + rng.normal(0, 3, 600), split="")
    frame.loc[0, ["label", "split"]] = 9999, split
    made, fitted = fit(frame)
    assert "1 value(s) of 'label'" in made.notes[-1] and ("label of s1 " in fitted.summary) == (split == "validation")
    assert fest.evaluate("b").finished().score.value > 0.7


@pytest.mark.parametrize(("centre", "scale"), [(0, 1e-7), (48.137, 1e-4)])
def test_a_number_that_varies_in_late_digits_keeps_them(tmp_path, centre, scale):
    frame = measured(np.random.default_rng(0), 400).assign(label=lambda rows: centre + scale * rows.x * rows.x.abs())
    fit(frame, keep=["x"])
    rules = fest.fit_tree("b", model="tree").finished().rules
    assert len({rule.then for rule in rules}) == len(rules) > 3
    examples = fest.get_examples("b").model_dump_json()
    assert len(set(re.findall(r'"prediction":"([^"]+)', examples))) > 3
    assert predicted(frame, tmp_path).prediction.astype(float).corr(frame.label) > 0.9


@pytest.mark.parametrize("share", [0.1, 0.45, 0.7])
def test_one_very_common_row_is_spread_over_the_splits_also_when_more_are_added(share):
    def accounts(seed):
        rng = np.random.default_rng(seed)
        frame = measured(rng, 1000).mul(rng.random(1000) > share, axis=0) + 0.0
        return frame.assign(label=frame.x > 0.5, id=np.arange(1000) + 1000 * seed)

    fest.create_bank("b", accounts(0), fest.data_options(label="label"))
    fest.add_data("b", accounts(1)).finished()
    shares = query("b", "SELECT avg(json_extract(data, '$.x') = 0) FROM samples GROUP BY split, id > 1000")
    assert len(shares) == 6 and np.ravel(shares) == pytest.approx(share, abs=0.12)


def test_copies_are_one_case_even_if_each_has_an_id():
    rng = np.random.default_rng(0)
    copies = pd.concat([measured(rng, 100).assign(label=rng.random(100) < 0.5)] * 4).assign(id=range(400))
    assert fit(copies)[1].validation.cases == 20


def test_a_few_sites_can_show_a_signal_and_one_can_show_drift(tmp_path):
    rng = np.random.default_rng(0)
    frame = measured(rng, 2000).assign(label=lambda rows: rows.x > 0, site=rng.integers(25, size=2000))
    fit(frame, group="site")
    assert fest.evaluate("b").finished().score.verdict == "signal"
    measured(rng, 300).assign(label=lambda rows: rows.x < 0, site=99).to_csv(tmp_path / "new.csv", index=False)
    later = fest.evaluate("b", tmp_path / "new.csv").finished()
    assert "all of one group" in later.summary and all(rule.drifted for rule in later.rules)


@pytest.mark.parametrize("numeric", [False, True])
def test_a_groups_own_column_is_a_suspect_only_if_it_decides_across_groups(numeric):
    rng = np.random.default_rng(0)
    people = measured(rng, 60).assign(person=[f"p{number}" for number in range(60)])
    people["label"] = people.x**3 if numeric else np.where(people.x > 0, "yes", "no")
    frame = people.loc[people.index.repeat(40)].assign(visit=rng.normal(size=2400).round(3))
    frame["label"] += rng.normal(0, 0.01, 2400).round(4) if numeric else ""
    found = prepare(frame.astype(str), fest.data_options(label="label", group="person")).suspects
    assert set(found) - {"x"} == set() and (numeric or found == ["x"])


@pytest.mark.parametrize("at_first", [200, 100])
def test_a_pair_that_is_there_both_ways_round_counts_once(at_first):
    a, b = (reviews(100, seed).text for seed in (1, 2))
    once = pd.DataFrame({"a": a, "b": b, "label": np.where(a.str.len() > b.str.len(), "a", "b")})
    mirrored = pd.DataFrame({"a": b, "b": a, "label": once.label.map({"a": "b", "b": "a"})})
    both = pd.concat([once, mirrored])
    fest.create_bank("b", both[:at_first], fest.data_options(label="label", pair=("a", "b")))
    fest.add_data("b", both)
    fest.propose_features("b", expressions=["words(text)"])
    fest.score_features("b")
    found = fest.fit_tree("b", model="tree").finished().validation
    assert found.cases == found.rows / 2
