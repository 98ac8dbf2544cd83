"""Unattended runs with so little time that only measured features are tried."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fest_engine as fest
from fest_engine.bank import open_bank
from fest_engine.loop import run
from support.reviews import BLAME, PRAISE, make_bank, review, reviews


@pytest.fixture(autouse=True)
def no_judging(monkeypatch):
    monkeypatch.setattr(run, "JUDGING_SHARE", 0)


def predictions(tmp_path, frame):
    frame.to_csv(tmp_path / "new.csv", index=False)
    fest.predict("bank", tmp_path / "new.csv", tmp_path / "out.csv", overwrite=True)
    return pd.read_csv(tmp_path / "out.csv")


def test_the_miner_finds_a_themed_word_list_and_the_same_seed_repeats_it():
    for name in ("bank", "again"):
        make_bank(reviews(), name)
    first, second = (fest.evolve(name).finished() for name in ("bank", "again"))
    assert first == second
    assert first.validation.value == 1
    assert first.features[0].name.startswith(("number of praise words", "number of criticism words"))


def test_mined_lists_share_no_word_and_marks_of_a_kind_make_one_list():
    frame, rng = reviews(400), random.Random(0)
    marked = [text + rng.choice(["", " $", " &", " /"]) * (label == "bad") for text, label in frame.to_numpy()]
    make_bank(frame.assign(text=marked))
    fest.evolve("bank")
    with open_bank("bank") as bank:
        mined = [feature.definition for feature in bank.features.having() if feature.fitted_choices]
    assert 'count_chars(text, "$&/")' in mined
    entries = [entry for found in mined if found.count(",") > 1 for entry in re.findall('"(.+?)"', found)]
    assert set(PRAISE) <= set(entries) and len(entries) == len(set(entries))


def test_shuffled_labels_are_reported_as_no_signal():
    frame = reviews(500)
    make_bank(frame.assign(label=frame.label.sample(frac=1, random_state=0).to_numpy()))
    result = fest.evolve("bank").finished()
    assert result.summary.startswith("Found no signal")
    assert result.validation.value < 0.62


def test_a_rare_class_is_scored_by_f1():
    make_bank(reviews(600, share_good=0.1))
    score = fest.evolve("bank").finished().validation
    assert (score.metric, score.value) == ("f1", 1)
    assert score.baseline < 0.3


def test_a_leaf_that_is_less_than_half_sure_comes_with_the_reason():
    rows = np.arange(600)
    make_bank(pd.DataFrame({"late": rows % 5 == 0, "size": rows, "label": np.where(rows % 15 == 0, "yes", "no")}))
    fest.propose_features("bank", expressions=['late == "true"'])
    fest.score_features("bank")
    fitted = fest.fit_tree("bank", model="tree").finished()
    assert min(rule.confidence for rule in fitted.rules) < 0.5
    assert "The model says “yes” where that is over" in fitted.summary


def test_many_classes_are_spelled_as_they_came(tmp_path):
    rng, kinds = random.Random(0), {"007": PRAISE, "None of these": BLAME, "Pets": ["dog", "cat", "horse"]}
    frame = pd.DataFrame({"label": rng.choices(list(kinds), k=360)})
    frame["text"] = [review(rng, rng.choice(kinds[label])) for label in frame.label]
    make_bank(frame[:300])
    fest.evolve("bank")
    assert predictions(tmp_path, frame[300:][["text"]]).prediction.tolist() == frame.label[300:].tolist()


def test_a_number_is_predicted():
    rng = random.Random(0)
    marks = [rng.randint(0, 5) for _ in range(300)]
    texts = [review(rng, "fine") + "!" * count for count in marks]
    make_bank(pd.DataFrame({"text": texts, "label": [count * 1.5 + rng.gauss(0, 0.3) for count in marks]}))
    fest.evolve("bank")
    tested = fest.evaluate("bank").finished()
    assert (tested.score.metric, tested.score.verdict) == ("r2", "signal")
    assert tested.score.value > 0.9


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_swapping_a_pair_swaps_the_prediction_even_in_a_tie(tmp_path, model):
    rng = random.Random(0)
    rows = [(review(rng, rng.choice(PRAISE)), review(rng, rng.choice(BLAME)), "a") for _ in range(200)]
    frame = pd.DataFrame(
        [row if rng.random() < 0.5 else (row[1], row[0], "b") for row in rows], columns=[*"ab", "label"]
    )
    assert make_bank(frame).target == "which of a and b wins"
    assert fest.evolve("bank", model=model).finished().validation.value == 1
    new = pd.concat([frame[:20][["a", "b"]], pd.DataFrame({"a": ["A lamp."], "b": ["A door."]})])
    straight, swapped = predictions(tmp_path, new), predictions(tmp_path, new.set_axis(["b", "a"], axis=1))
    assert (straight.prediction != swapped.prediction).all()


def test_two_related_texts_get_a_feature_about_their_relation():
    rng = random.Random(0)
    first, same = [review(rng, "fine") for _ in range(200)], [rng.random() < 0.5 for _ in range(200)]
    second = [text[:-1] + " too." if copied else review(rng, "fine") for text, copied in zip(first, same, strict=True)]
    make_bank(pd.DataFrame({"first": first, "second": second, "label": same}))
    result = fest.evolve("bank").finished()
    assert result.validation.value > 0.95
    assert "first" in result.features[0].definition and "second" in result.features[0].definition


def test_a_later_run_keeps_to_a_tighter_limit_even_if_it_scores_worse():
    make_bank(reviews(300).assign(label=lambda frame: frame.text.str.lower().str.contains("lamp|excellent|stairs")))
    assert len(fest.evolve("bank").finished().features) > 1
    assert len(fest.evolve("bank", options=fest.ModelOptions(max_features=1)).finished().features) == 1


def test_a_faint_signal_that_only_a_scorecard_shows_is_not_lost_to_the_tree():
    rng, names = np.random.default_rng(7), list("abcdefgh")
    values = rng.normal(size=(2000, 8)).round(2)
    labels = np.where(rng.random(2000) < expit(0.15 * values[:, :6].sum(1)), "a", "b")
    make_bank(pd.DataFrame(values, columns=names).assign(label=labels))
    fest.propose_features("bank", expressions=names)
    fest.score_features("bank")
    chosen, tree = (fest.fit_tree("bank", model=model).finished() for model in ("auto", "tree"))
    assert (chosen.model, chosen.validation.verdict, tree.validation.verdict) == ("scorecard", "signal", "no signal")


def test_a_tree_whose_leaves_are_too_coarse_for_the_flag_rate_gives_way():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 3)).round(2)
    chances = expit(-4 + 3 * (values[:, 0] > 1) + 0.4 * values[:, 1])
    make_bank(pd.DataFrame(values, columns=list("abc")).assign(label=np.where(rng.random(3000) < chances, "yes", "no")))
    fest.propose_features("bank", expressions=list("abc"))
    fest.score_features("bank")
    options = fest.ModelOptions(flag_rate=0.02, max_leaves=2)
    assert fest.fit_tree("bank", options=options).finished().model == "scorecard"
    assert "can come nearer" in fest.fit_tree("bank", model="tree").finished().summary
