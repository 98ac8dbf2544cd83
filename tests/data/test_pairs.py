"""Preference data as people really keep it."""

import random

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.data.dataset import prepare
from fest_engine.data.values import encode_labels
from fest_engine.loop import run
from support.drawings import block
from support.reviews import BLAME, PRAISE, count_of, make_bank, review, reviews


def contests(count=200, first_wins=0.5, seed=0):
    rng = random.Random(seed)
    won = [rng.random() < first_wins for _ in range(count)]
    sides = [[review(rng, rng.choice(words)) for words in (PRAISE, BLAME)][:: 1 if first else -1] for first in won]
    return pd.DataFrame(sides, columns=["one", "other"]), np.array(won)


def fitted(*expressions):
    fest.propose_features("bank", expressions=list(expressions))
    fest.score_features("bank")
    return fest.fit_tree("bank", allow_constant=True).finished()


@pytest.mark.parametrize(
    ("names", "labels", "options"),
    [
        (["subjectA", "subjectB"], ["A", "B"], {}),
        (["A_text", "B_text"], ["A", "B"], {}),
        (["response_a", "response_b"], ["model_a", "model_b"], {"pair": ("response_a", "response_b")}),
        (["control", "challenger"], ["Variant A", "Variant B"], {"pair": ("control", "challenger")}),
        (["subjectA", "subjectB"], ["A", "B"], {"pair": ("subjectB", "subjectA")}),
        (["one", "other"], None, {}),
        (["one", "other"], None, {"pair": ("other", "one")}),
    ],
)
@pytest.mark.parametrize("ties", [0, 15])
def test_the_winner_is_understood_now_and_in_a_later_file(names, labels, options, ties):
    sides, won = contests()
    raw = sides.set_axis(names, axis=1).assign(label=np.where(won, *(labels or (sides.one, sides.other))))
    raw.loc[: ties - 1, "label"] = "tie (bothbad)"
    data = prepare(raw, fest.data_options(**options))
    expected = won[ties:] == (data.schema.pair[0] == names[0])
    assert np.array_equal(data.target, expected)
    assert np.array_equal(encode_labels(raw, data.schema), [np.nan] * ties + [*expected], equal_nan=True)
    assert (f"Left out {ties} row(s) with no winner." in data.notes) == bool(ties)


def test_ties_are_a_class_when_classes_are_asked_for():
    sides, _ = contests()
    raw = sides.set_axis(["text_a", "text_b"], axis=1).assign(label=["a", "b", "tie", "tie"] * 50)
    assert prepare(raw, fest.data_options(target="classes")).schema.classes == ["a", "b", "tie"]


def test_both_and_neither_are_plain_classes_unless_a_pair_is_given():
    raw = contests()[0].set_axis(["title", "body"], axis=1).assign(label=["title", "body", "both", "neither"] * 50)
    assert len(prepare(raw, fest.data_options()).schema.classes) == 4
    assert len(prepare(raw, fest.data_options(pair=("title", "body"))).target) == 100


def test_chosen_and_rejected_need_no_label(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "JUDGING_SHARE", 0)
    rows = contests(first_wins=1)[0].set_axis(["chosen", "rejected"], axis=1)
    fest.create_bank("bank", rows[:150], fest.data_options())
    assert fest.evolve("bank").finished().validation.verdict == "signal"
    tested = fest.evaluate("bank").finished()
    assert (tested.score.value, tested.score.baseline) == (1, 0.5) and tested.tfidf_baseline > 0.8
    assert min(kind.rows for kind in tested.classes) > 3 and fest.get_rules("bank").features[0].importance > 0
    assert fest.explain_sample("bank", row={"option_a": rows.rejected[0], "option_b": rows.chosen[0]}).prediction == "b"
    rows[150:].set_axis(["rejected", "chosen"], axis=1).to_csv(tmp_path / "wrong.csv", index=False)
    assert fest.evaluate("bank", tmp_path / "wrong.csv").finished().score.value == 0
    assert sum(fest.add_data("bank", rows).finished().added.values()) == 50


def test_a_side_that_mostly_wins_hides_no_signal_and_makes_none():
    sides, won = contests(1000)
    labels = np.where(won | (np.random.default_rng(0).random(1000) < 0.6), "first", "second")
    assert "'one' wins 79%" in " ".join(make_bank(sides.assign(label=labels), pair=("one", "other")).notes)
    assert fitted('count(text, "table")').validation.verdict == "no signal"
    validation = fitted(count_of(PRAISE)).validation
    assert validation.value < 0.78 and (validation.baseline, validation.verdict) == (0.5, "signal")


def test_scores_on_a_tournament_say_that_its_entries_are_known(tmp_path):
    rng = random.Random(0)
    entries = contests(20)[0].to_numpy().ravel().tolist()
    rows = pd.DataFrame([rng.sample(entries, 2) for _ in range(400)], columns=["a", "b"])
    make_bank(rows.assign(label=np.where(rows.a < rows.b, "a", "b")))
    for result in (fitted("words(text)"), fest.evaluate("bank").finished()):
        assert "new pairings of known entries" in result.summary
    fest.export("bank", "report", tmp_path / "report.html")
    assert "new pairings of known entries" in (tmp_path / "report.html").read_text("utf-8")


def test_two_numbers_are_no_pair():
    raw = pd.DataFrame({"a": range(50), "b": range(50, 0, -1), "label": ["a", "b"] * 25}).astype("str")
    with pytest.raises(fest.InputError, match="Leave out the pair"):
        prepare(raw, fest.data_options(pair=("a", "b")))


def test_a_tie_between_images_does_not_go_by_their_paths(tmp_path):
    rng = np.random.default_rng(0)

    def drawn(name):
        return str(block(tmp_path / name, tuple(rng.integers(256, size=3).tolist())))

    pairs = [(drawn(f"winner{n}.png"), drawn(f"lost{n}.png")) for n in range(150)]
    fest.create_bank("bank", pd.DataFrame(pairs, columns=["winner", "loser"]), fest.data_options())
    assert fitted("aspect_ratio(image)", "brightness(image)").validation.value < 0.8


def test_settling_a_few_disputed_texts_corrects_them():
    rows = reviews(300)
    make_bank(pd.concat([rows, rows[:20].replace({"label": {"good": "bad", "bad": "good"}})]))
    added = fest.add_data("bank", pd.concat([rows, rows[:20]])).finished()
    assert (added.added, added.labels_corrected) == ({}, 20)


def test_another_raters_votes_are_added_and_a_repeated_export_is_not():
    sides, won = contests(100)
    rng = np.random.default_rng(0)
    first, second, third = (sides.assign(label=np.where(won ^ (rng.random(100) < 0.2), "1", "2")) for _ in range(3))
    make_bank(pd.concat([first, second]), pair=("one", "other"))
    assert fest.add_data("bank", pd.concat([second, first])).finished().already_known == 200
    added = fest.add_data("bank", third).finished()
    assert (sum(added.added.values()), added.labels_corrected) == (100, 0)
    for known in (pd.concat([first, second]), first[:60]):
        assert fest.add_data("bank", known).finished().already_known == len(known)
