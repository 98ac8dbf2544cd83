import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import open_bank
from support.scripted_server import ScriptedServer, chat
from support.tables import make_bank, noise, seesaw, uniform


def test_the_seesaw_gets_one_formula_that_a_person_recognises():
    bank = make_bank(seesaw())
    (feature,) = fest.evolve(bank).finished().features
    assert feature.definition.count("*") == 2
    assert all(f"`{name}`" in feature.definition for name in ("left kg", "left m", "right kg", "right m"))
    assert fest.evaluate(bank).finished().accuracy >= 0.98


def test_a_table_without_a_useful_formula_says_so_and_keeps_its_columns():
    frame = uniform("abc")
    fitted = fest.evolve(make_bank(frame.assign(label=(frame.a > 5) ^ (noise(400) > 1.2)))).finished()
    assert "no formula earned its place" in fitted.stopped_because
    assert [feature.definition for feature in fitted.features] == ["a"]


def test_columns_and_text_compete_with_a_callers_features_in_one_model():
    frame = uniform("ab", 300).assign(deck=["upper", "lower", "middle"] * 100)
    urgent = noise(300) > 0
    frame["note"] = [
        f"the {'urgent' if flag else 'usual'} request came in as number {n}" for n, flag in enumerate(urgent)
    ]
    bank = make_bank(frame.assign(label=frame.a + 4 * urgent + 4 * (frame.deck == "upper") + 0.3 * noise(300, 2)))
    fest.propose_features(bank, expressions=['has(note, "urgent")'])
    fest.score_features(bank)
    used = {feature.definition for feature in fest.fit_tree(bank).finished().features}
    assert {"a", 'deck == "upper"', 'has(note, "urgent")'} <= used


def test_a_column_that_nearly_decides_is_named_first_with_the_score_without_it():
    frame = uniform("ab")
    label = frame.b + 2 * noise(400) > 5
    bank = make_bank(frame.assign(refund=10 * label + frame.a, label=label))
    fitted = fest.evolve(bank).finished()
    assert fitted.summary.startswith("'refund' nearly decides the label")
    own, second = fitted.summary.split("a second model, which is not in use, has accuracy ")
    assert f"Validation {fitted.validation}." in own
    assert 0.65 < float(second.split()[0]) < 0.92 < fitted.validation.value
    assert fest.get_rules(bank).summary == fitted.summary


def test_a_tag_that_nearly_decides_is_taken_out_of_the_text_for_the_second_score():
    label = noise(300) > 0
    notes = [f"{'[SPAM] ' * int(spam)}a message about the order number {n} from today" for n, spam in enumerate(label)]
    bank = make_bank(uniform("a", 300).assign(note=notes, label=label))
    fest.propose_features(bank, expressions=['has(note, "spam")', "words(note)"])
    fest.score_features(bank)
    fitted = fest.fit_tree(bank).finished()
    assert fitted.summary.startswith("'[spam]' nearly decides the label")
    assert float(fitted.summary.split("accuracy ")[2].split()[0]) < 0.7 < fitted.validation.value


def test_examples_summarise_each_column_by_label():
    sold = np.arange(200) % 2 == 0
    frame = uniform(["floor area"], 200).assign(rooms=np.where(noise(200) > 1, np.nan, 3 + noise(200, 2).round()))
    frame = frame.assign(city=np.where(sold & (noise(200, 3) > 0), "Oslo", "Rome"), label=np.where(sold, "yes", "no"))
    area, rooms, city = fest.get_examples(make_bank(frame)).columns
    assert area.startswith("`floor area`: number, 1.") and "mean by label no: " in area
    assert "% missing" in rooms
    assert 'share of label no/yes: "Rome" 100%/' in city


def test_examples_of_a_wide_table_stay_short():
    frame = uniform([f"column number {n}" for n in range(300)], 80)
    examples = fest.get_examples(make_bank(frame.assign(label=frame.iloc[:, 250] + 2 * noise(80) > 5)), pairs=20)
    assert examples.columns[-1] == "276 more columns are not shown."
    assert any(line.startswith("`column number 250`") for line in examples.columns)
    assert len(examples.model_dump_json()) < 20_000


@pytest.mark.parametrize("proposer", ["llm", "auto"])
def test_an_endpoints_formula_joins_the_default_search(monkeypatch, proposer):
    frame = uniform("abc", 200)
    bank = make_bank(frame.assign(label=np.sin(frame.a * frame.b) + 0.2 * noise(200)))
    with ScriptedServer(script=lambda _: chat("Reason: It swings.\nAdd: sin(a * b)")) as server:
        for name, value in (server.environment() | {"FEST_PROPOSER": proposer}).items():
            monkeypatch.setenv(name, value)
        fitted = fest.evolve(bank, model="scorecard").finished()
    assert fitted.features[0].definition == "sin(a * b)"
    with open_bank(bank) as opened:
        (event,) = opened.history.events(action="proposed", feature=fitted.features[0].id)
    assert (event.actor, event.detail["reason"]) == ("llm:scripted", "It swings.")


def test_two_categories_are_compared():
    rng = np.random.default_rng(0)
    billed, shipped = rng.choice([*"abcdefgh"], (2, 600))
    frame = pd.DataFrame({"billed": billed, "shipped": np.where(noise(600) > 0, billed, shipped)})
    (feature,) = fest.evolve(make_bank(frame.assign(label=frame.billed == frame.shipped))).finished().features
    assert feature.definition == "same(billed, shipped)"


def test_many_telling_values_fill_several_lists():
    shops = np.random.default_rng(0).integers(100, size=3000)
    bank = make_bank(pd.DataFrame({"shop": [f"shop{n}x" for n in shops], "label": shops * 7 % 11 < 5}))
    assert fest.evolve(bank).finished().validation.value > 0.95
