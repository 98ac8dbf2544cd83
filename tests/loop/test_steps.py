import sqlite3
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.api import evaluating
from fest_engine.bank import bank_path, open_bank
from fest_engine.judging import embedded
from fest_engine.loop import evolving, racing
from fest_engine.loop.presets import PRESETS
from fest_engine.loop.rows import WorkingRows
from fest_engine.loop.run import Run
from support.reviews import FILLER, PRAISE, count_of, make_bank, reviews


def step_through(statements=(), expressions=()):
    fest.propose_features("bank", statements, expressions)
    scored = fest.score_features("bank").finished()
    return scored, fest.fit_tree("bank").finished()


def statuses():
    with open_bank("bank") as bank:
        return {feature.definition: feature.status for feature in bank.features.having()}


def test_a_callers_statement_is_judged_once_and_explained_with_evidence():
    make_bank(reviews(80))
    scored, fitted = step_through(["The sentiment is positive."])
    assert scored.features[0].correlation_with in ("good", "bad")
    assert abs(scored.features[0].strength) > 0.8
    assert fitted.validation.value > 0.9
    assert fest.fit_tree("bank").cost.judgements == 0
    secret = "The unmistakable zebra was wonderful."
    explained = fest.explain_sample("bank", text=secret)
    assert (explained.prediction, explained.then_it_would_be, explained.path[0].evidence) == ("good", "bad", [secret])
    assert "zebra" not in "".join(sqlite3.connect(bank_path("bank")).iterdump())


def test_the_default_budget_stops_at_the_usual_depth_and_a_longer_one_goes_on(monkeypatch, quick_fits):
    monkeypatch.setattr(racing, "USUAL_ANSWERS", 1)
    monkeypatch.setattr(racing, "MOST_STATEMENTS", 6)
    # The small model, since only the number of answers matters here.
    monkeypatch.setattr(embedded, "LONG_SAMPLE", 0)
    frame = reviews(60)
    frame.loc[::10, "label"] = frame.label[::10].map({"good": "bad", "bad": "good"})
    for name in ("usual", "deep"):
        make_bank(frame, name)
    usual, deep = fest.evolve("usual"), fest.evolve("deep", max_minutes=6)
    assert 0 < usual.cost.judgements < deep.cost.judgements
    assert "over 5 minutes would try more" in usual.finished().stopped_because
    assert "would try more" not in deep.finished().stopped_because


def test_a_round_whose_tree_would_lose_to_the_scorecard_in_use_fits_a_scorecard(monkeypatch):
    def fit(run, model):
        asked.append(model)
        version = real_fit(run, "tree" if model == "auto" else model)
        version.choice_losses = [9.0 if model == "auto" else 0.1] * 50
        return version

    make_bank(reviews(100))
    asked, real_fit = [], evolving.fit
    monkeypatch.setattr(evolving, "fit", fit)
    monkeypatch.setattr(racing.Race, "places", lambda race, allowance: 0)
    monkeypatch.setitem(PRESETS, "default", replace(PRESETS["default"], most_rounds=1))
    first = fest.evolve("bank", model="scorecard").finished()
    second = fest.evolve("bank").finished()
    assert asked == ["scorecard", "auto", "scorecard"]
    assert (second.model, second.version) == ("scorecard", first.version + 1)


@pytest.mark.parametrize(("scores", "told"), [((0.9, 0.8), True), ((0.8, 0.9), False)])
def test_evolve_names_an_earlier_version_that_scored_higher(monkeypatch, scores, told):
    def search(run, number, model, was_active, judging):
        version = evolving.fit(run, model)
        version.validation.value = scores[bool(number)]
        return version

    make_bank(reviews(100))
    step_through(expressions=[count_of(["wonderful"])])
    monkeypatch.setattr(evolving, "_search", search)
    fitted = fest.evolve("bank").finished()
    assert fitted.validation.value == scores[1]
    assert ("scored 0.900, but" in fitted.stopped_because) == told


def test_statements_that_mean_the_same_merge_but_opposites_do_not():
    make_bank(reviews(40))
    opposites = ["The room is clean.", "The room is not clean.", "The room is dirty."]
    fest.propose_features("bank", [*opposites, "The staff are friendly.", "The staff is friendly."])
    assert len(fest.dedup_features("bank").finished().merged) == 1
    assert [name for name, status in statuses().items() if status == "merged"] == ["The staff is friendly."]


def test_one_faulty_proposal_leaves_the_bank_as_it_was():
    make_bank(reviews(40))
    for faulty in ("wordz(text)", count_of(FILLER)):
        with pytest.raises(fest.InputError, match="Nothing was added"):
            fest.propose_features("bank", ["A fine statement."], [faulty])
    assert statuses() == {}


def test_edits_do_not_count_as_fits_against_an_unused_feature():
    make_bank(reviews())
    weaker = count_of(PRAISE[:3])
    step_through(expressions=[weaker])
    step_through(expressions=[count_of(PRAISE)])
    fest.edit_bank("bank", "pin", feature="f2"), fest.edit_bank("bank", "first_split", feature="f2")
    fest.fit_tree("bank")
    assert statuses()[weaker] == "active"


def test_a_feature_that_stays_unimportant_is_pruned_and_the_history_says_why():
    make_bank(reviews())
    weaker = count_of(PRAISE[:3])
    step_through(expressions=[weaker])
    step_through(expressions=[count_of(PRAISE)])
    assert statuses()[weaker] == "active"
    fest.fit_tree("bank"), fest.fit_tree("bank")
    assert statuses() == {count_of(PRAISE): "active", weaker: "dropped"}
    with open_bank("bank") as bank:
        assert "mean importance" in bank.history.events(feature="f1")[-1].detail["reason"]
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            bank.db.execute("DELETE FROM history")


def test_no_step_learns_from_test_rows_and_each_scoring_of_them_is_counted():
    frame = reviews().assign(split=["train"] * 140 + ["validation"] * 50 + ["test"] * 50)
    flipped = frame.label.where(frame.split != "test", frame.label.map({"good": "bad", "bad": "good"}))
    make_bank(frame.assign(label=flipped), split="split")
    assert step_through(expressions=[count_of(PRAISE)])[1].validation.value == 1
    first, second = (fest.evaluate("bank").finished() for _ in range(2))
    assert (first.score.value, first.times_test_rows_scored, second.times_test_rows_scored) == (0, 1, 2)
    assert first.features[0].p_value < 0.001
    shown = {
        example.text for page in range(1, 6) for pair in fest.get_examples("bank", 20, page).pairs for example in pair
    }
    assert shown <= set(frame.text[frame.split == "train"])


def test_a_dropped_feature_comes_back_when_its_xor_partner_turns_up():
    frame = reviews(400)
    lamp, door = (frame.text.str.lower().str.contains(word) for word in ("lamp|river", "door|chair"))
    make_bank(frame.assign(label=lamp ^ door))
    first, second = 'has(text, "lamp", "river")', 'has(text, "door", "chair")'
    fest.propose_features("bank", expressions=[first])
    fest.score_features("bank")
    with open_bank("bank") as bank:
        bank.features.move(bank.features.get(first), "dropped", "test", "useless alone")
    fitted = step_through(expressions=[second])[1]
    assert {feature.definition for feature in fitted.features} == {first, second}
    assert fitted.validation.value == 1


def test_a_pruned_feature_that_is_proposed_again_gets_three_more_fits():
    make_bank(reviews(80))
    strong, weak = count_of(PRAISE), count_of(PRAISE[:2])
    step_through(expressions=[strong, weak])
    assert [len(fest.fit_tree("bank", model="tree").finished().dropped) for _ in range(2)] == [0, 1]
    assert step_through(expressions=[weak])[1].dropped == []


def test_two_signs_of_a_rare_class_are_not_taken_for_one():
    rng = np.random.default_rng(0)
    rare = rng.random(1500) < 0.08
    shouts, asks = (rng.random(1500) < np.where(rare, 0.7, 0.02) for _ in range(2))
    texts = [f"note {row}{'!' * int(shouts[row])}{'?' * int(asks[row])}" for row in range(1500)]
    make_bank(pd.DataFrame({"text": texts, "label": np.where(rare, "spam", "ham")}))
    scored, _ = step_through(expressions=['count_chars(text, "!")', 'count_chars(text, "?")'])
    assert [feature.outcome for feature in scored.features] == ["kept", "kept"]


def test_an_expression_can_be_given_a_title_which_never_hides_it():
    make_bank(reviews(40))
    titled, plain = fest.propose_features(
        "bank", expressions=["writer's  words: word_length(text)", "count_chars(text, ': ')"]
    ).result.added
    assert (titled.name, titled.definition) == ("writer's words (letters per word)", "word_length(text)")
    assert plain.definition == 'count_chars(text, ": ")'
    for definition in ("long words: word_length(text)", "word_length(text)"):
        known = fest.propose_features("bank", expressions=[definition]).result.already_known
        assert known == ["f1 (long words (letters per word)): candidate"]
    assert "renamed" in fest.get_history("bank", feature="f1").model_dump_json()


def test_a_renaming_is_reported_and_never_doubles_a_name():
    make_bank(reviews(40))

    def titled(title):
        return fest.propose_features("bank", expressions=[f"{title}: word_length(text)"]).result

    assert titled("Letters per word").added[0].name == "letters per word"
    renaming = titled("long words")
    assert renaming.renamed == ["f1 is now called [long words (letters per word)]; it was [letters per word]"]
    assert "from the next fit on" in renaming.next_step
    shown_name_again = titled("long words (letters per word)")
    assert shown_name_again.renamed == []
    assert shown_name_again.already_known == ["f1 (long words (letters per word)): candidate"]


def test_a_fit_and_a_search_say_when_they_rest_on_a_sample_of_the_rows(monkeypatch):
    monkeypatch.setattr("fest_engine.loop.run.WorkingRows", partial(WorkingRows, most=500))
    make_bank(reviews(4000))
    _, fitted = step_through(expressions=[count_of(PRAISE)])
    for result in (fitted, fest.describe_bank("bank").model, fest.evolve("bank", max_minutes=0.001).finished()):
        assert result.validation.rows == 600
        assert "fitted on a sample, 500 of the 2,600 training rows" in result.summary
        assert "from a sample of the 800 validation rows" in result.summary


def test_a_statement_that_the_model_does_without_costs_it_no_training_row(monkeypatch):
    monkeypatch.setattr(embedded, "LONG_SAMPLE", 0)
    monkeypatch.setattr("fest_engine.loop.rows.JUDGED_ROWS_PER_CLASS", 1)
    monkeypatch.setattr("fest_engine.loop.rows.JUDGED_ROWS", 45)
    make_bank(reviews(80))
    _, fitted = step_through(["This text is about a garden."], [count_of(PRAISE)])
    assert (statuses()["This text is about a garden."], len(fitted.features)) == ("active", 1)
    assert 45 < fest.get_model("bank").training_rows == fest.describe_bank("bank").rows["train"] < 1.3 * 45


def two_texts():
    rows = reviews(40)
    make_bank(rows.assign(premise=rows.pop("text") * 12, claim=[f"This is the claim of row {n}." for n in range(40)]))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("{premise} contradicts {claim}", "is not filled in"), ("{text} implies {claim}", "one side holds the other")],
)
def test_a_statement_about_two_columns_that_cannot_work_is_refused(statement, cause):
    two_texts()
    with pytest.raises(fest.InputError, match=cause):
        fest.propose_features("bank", [statement])


def test_a_page_of_examples_shows_no_sample_twice():
    make_bank(reviews(60))
    fest.propose_features("bank", expressions=[count_of(PRAISE[:3])])
    fest.score_features("bank")
    fest.fit_tree("bank")
    shown = [example.id for pair in fest.get_examples("bank", pairs=15).pairs for example in pair]
    assert len(shown) == len(set(shown)) == 30


def test_a_long_text_does_not_push_the_next_column_out_of_an_example():
    two_texts()
    for example in (example for pair in fest.get_examples("bank", pairs=12).pairs for example in pair):
        assert "more characters]\nclaim: This is the claim of row" in example.text
        assert len(example.text) < 520


def test_banning_a_statement_bans_one_in_use_that_means_the_same():
    make_bank(reviews(80))
    same = ["The writer is happy.", "The writer feels happy.", "The writer is unhappy."]
    fest.propose_features("bank", same)
    for statement in same:
        fest.edit_bank("bank", "pin", feature=statement)
    for _ in same:
        fest.edit_bank("bank", "undo")
    fest.fit_tree("bank")
    fest.edit_bank("bank", "ban", feature=same[0])
    assert list(statuses().values()) == ["banned", "banned", "active"]


def test_the_baseline_is_fitted_again_only_when_rows_or_labels_have_changed(monkeypatch):
    fitting = Mock(wraps=evaluating.tfidf_predictions)
    monkeypatch.setattr(evaluating, "tfidf_predictions", fitting)
    make_bank(frame := reviews())
    step_through(expressions=[count_of(PRAISE[:3])])
    first, again = (fest.evaluate("bank").finished() for _ in range(2))
    assert (again.score, again.tfidf_baseline, again.times_test_rows_scored) == (first.score, first.tfidf_baseline, 2)
    step_through(expressions=[count_of(PRAISE)])
    assert fest.evaluate("bank").finished().score.value > first.score.value
    assert fitting.call_count == 1
    fest.add_data("bank", frame[:40].assign(label="good"))
    fest.evaluate("bank")
    fest.add_data("bank", reviews(20, seed=1))
    fest.evaluate("bank")
    assert fitting.call_count == 3


@pytest.mark.parametrize(("seconds_a_round", "expected"), [(70, 4), (110, 2), (200, 2)])
def test_after_the_second_no_round_starts_that_the_budget_has_no_room_for(monkeypatch, seconds_a_round, expected):
    rounds = []

    def count_round(run, number, model):
        rounds.append(number)
        run.job.checkpoint["round"] = number + 1

    make_bank(reviews(60))
    step_through(expressions=[count_of(PRAISE)])
    monkeypatch.setattr(evolving, "_round", count_round)
    monkeypatch.setattr(Run, "elapsed", property(lambda run: seconds_a_round * len(rounds)))
    assert "time budget" in fest.evolve("bank").finished().stopped_because
    assert len(rounds) == expected


def test_a_search_that_runs_out_of_time_does_not_blame_the_data(monkeypatch):
    make_bank(reviews(60).assign(label=["good", "good", "bad", "bad"] * 15))
    monkeypatch.setattr(Run, "should_stop", lambda run, *_: bool(run.job.checkpoint.get("round")))
    done = fest.evolve("bank", statements=["It is great."]).finished()
    assert "1 feature(s) still unscored, too early" in done.summary and "more labelled rows" not in done.summary
    assert "larger budget" in done.next_step
