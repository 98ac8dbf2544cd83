import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.bank import bank_path
from support import shapes
from support.control import SHAPES, edit, ids, refit
from support.reviews import make_bank, reviews
from support.serving import boxes, fit_boxes


def splits():
    return {sample: split for split in ("train", "validation", "test") for sample in ids(split)}


@pytest.mark.parametrize("shape", ["binary", "numeric", "pair"])
def test_a_longer_export_adds_only_its_new_rows_and_keeps_splits_and_edits(bank, shape):
    bank(shape)
    edit("ban", feature="f2")
    before, frame = splits(), SHAPES[shape].frame
    more = frame[:40].assign(**{frame.columns[0]: shapes.texts(40, 7)[0] if shape == "pair" else np.arange(40.0) + 11})
    done = fest.add_data("b", pd.concat([frame, more])).finished()
    assert (sum(done.added.values()), done.already_known, done.labels_corrected) == (40, 400, 0)
    assert before.items() <= splits().items()
    assert "f2" not in [feature.id for feature in refit().features]
    assert not fest.add_data("b", more).finished().added


def test_a_known_row_with_another_label_is_corrected_unless_an_edit_set_it(bank):
    bank("text")
    frame, (one, other) = SHAPES["text"].frame, ids("train")[:2]
    flipped = frame.assign(
        label=frame.label.map(dict(zip(frame.label.unique(), frame.label.unique()[::-1], strict=True)))
    )
    rows = [int(sample[1:]) - 1 for sample in (one, other)]
    edit("label", samples={other: frame.label[rows[1]]})
    done = fest.add_data("b", flipped.iloc[rows]).finished()
    assert (done.added, done.labels_corrected) == ({}, 1)
    assert [fest.explain_sample("b", s).label for s in (one, other)] == [flipped.label[rows[0]], frame.label[rows[1]]]


def test_in_a_table_of_few_possible_rows_equal_rows_are_new_cases_but_a_file_counts_once():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["x", "y"], (140, 3)), columns=["one", "two", "label"])
    make_bank(frame[:100], "b")
    assert [sum(fest.add_data("b", frame[100:]).finished().added.values()) for _ in "12"] == [40, 0]


def test_a_refreshed_export_keeps_each_record_in_its_split_and_evaluate_knows_them(tmp_path):
    rng = np.random.default_rng(0)
    first = pd.DataFrame({"Customer ID": [f"C{n}" for n in range(200)], "spent": rng.uniform(0, 99, 200).round(3)})
    first["label"] = first.spent > 50
    make_bank(first, "b")
    fest.evolve("b").finished()
    later = first.assign(spent=first.spent + 0.0005).rename(columns={"Customer ID": "customer_id"})
    later.to_csv(tmp_path / "later.csv", index=False)
    assert "170 of the rows share their 'Customer ID'" in fest.evaluate("b", tmp_path / "later.csv").finished().summary
    assert any(note.startswith("200 new row(s) have") for note in fest.add_data("b", later).finished().notes)
    now = splits()
    assert all(now[f"s{n}"] == now[f"s{n + 200}"] for n in range(1, 201))
    assert sum(fest.add_data("b", [{"spent": 3, "label": False}]).finished().added.values()) == 1


def survey(seed, stock_label, ids):
    frame = pd.concat([reviews(60, seed), pd.DataFrame({"text": ["OK", "No comment", ""], "label": stock_label})])
    return frame.assign(respondent_id=ids + np.arange(len(frame))) if ids else frame


@pytest.mark.parametrize("ids", [0, 1000])
def test_next_months_stock_answers_are_new_cases_and_correct_no_label(ids):
    make_bank(survey(0, "good", ids), "b")
    later = survey(1, "bad", 2 * ids)
    done = fest.add_data("b", later.assign(text=later.text.where(later.text.str.len() < 12, later.text + " Bye.")))
    assert (sum(done.finished().added.values()), done.finished().labels_corrected) == (63, 0)


@pytest.mark.parametrize("ids", [(0, 0), (1000, 1000), (1000, 5000)])
def test_the_same_export_again_corrects_its_stock_answers_even_if_renumbered(ids):
    make_bank(survey(0, "good", ids[0]), "b")
    done = fest.add_data("b", survey(0, "bad", ids[1])).finished()
    assert (done.added, done.labels_corrected) == ({}, 3)
    named = [sample for sample in splits() if f"{sample} from good to bad" in " ".join(done.notes)]
    assert named and all(splits()[sample] != "test" for sample in named)


def test_evaluate_knows_the_banks_rows_when_they_come_reformatted(tmp_path):
    drawn = np.random.default_rng(0).integers(3000, size=(200, 30))
    frame = pd.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in drawn], "label": drawn[:, 0] % 2})
    make_bank(frame, "b")
    fest.propose_features("b", expressions=["characters(text)"])
    fest.fit_tree("b", allow_constant=True).finished()
    frame.assign(text=frame.text.str.replace(" ", "\n") + " [exported]").to_csv(tmp_path / "again.csv", index=False)
    done = fest.evaluate("b", tmp_path / "again.csv").finished()
    assert (done.score.rows, done.times_test_rows_scored) == (30, 1)


def test_an_unknown_class_adds_nothing():
    before = make_bank(reviews(40), "b").rows
    with pytest.raises(fest.FestError, match="not one of the classes"):
        fest.add_data("b", [{"text": "Fine.", "label": "good"}, {"text": "Meh.", "label": "so-so"}])
    assert fest.describe_bank("b").rows == before


def test_evaluate_names_the_rule_that_drifted_and_no_other(tmp_path):
    rules = {rule.then: rule.id for rule in fit_boxes().rules}
    later = boxes(400, seed=1)
    later.to_csv(tmp_path / "same.csv", index=False)
    later.assign(size=later["size"].mask(later.width * later.height > 40, "small")).to_csv(
        tmp_path / "new.csv", index=False
    )
    same, new = (fest.evaluate("boxes", tmp_path / name).finished() for name in ("same.csv", "new.csv"))
    assert not any(rule.drifted for rule in same.rules)
    assert [(rule.id, rule.drifted) for rule in new.rules if rule.drifted] == [(rules["large"], "it is less accurate")]


def test_a_numeric_scorecard_drifts_too(bank, tmp_path):
    bank("numeric", "scorecard")
    rows, amount = shapes.table(400, seed=3)
    rows.assign(label=amount + 8 * (rows.age > 8)).to_csv(tmp_path / "new.csv", index=False)
    worst = fest.evaluate("b", tmp_path / "new.csv").finished().rules
    assert any(rule.when.startswith("[age] over") and "less accurate" in rule.drifted for rule in worst)


def test_every_rules_drift_is_on_some_page_and_turning_pages_scores_nothing(bank, tmp_path, monkeypatch):
    monkeypatch.setattr("fest_engine.api.evaluating.RULES_PER_PAGE", 5)
    bank("numeric", "scorecard")
    rows, amount = shapes.table(100, seed=3)
    rows.assign(label=amount).to_csv(file := tmp_path / "new.csv", index=False)
    with pytest.raises(fest.InputError, match="Evaluate the file"):
        fest.evaluate("b", file, page=2)
    pages, events = [fest.evaluate("b", file).finished()], fest.get_history("b").events
    while pages[-1].more_rules:
        pages.append(fest.evaluate("b", file, page=len(pages) + 1).finished())
    listed = sorted(int(rule.id[1:]) for page in pages for rule in page.rules)
    assert len(pages) > 1 and listed == list(range(1, len(fest.get_model("b").rules) + 1))
    assert fest.get_history("b").events == events


def test_rows_that_were_evaluated_are_not_sealed_and_sealing_others_is_said(tmp_path):
    fit_boxes()
    looked_at = boxes(100, seed=1)
    looked_at.to_csv(tmp_path / "new.csv", index=False)
    fest.evaluate("boxes", tmp_path / "new.csv")
    done = fest.add_data("boxes", looked_at[:80]).finished()
    assert done.added == {"train": 64, "validation": 16} and "80 row(s) were scored by evaluate" in done.notes[0]
    done = fest.add_data("boxes", boxes(120, seed=2)).finished()
    assert done.rows == {"train": 260, "validation": 80, "test": 60}
    assert done.notes == ["30 new row(s) are now sealed test rows, which no call shows or learns from."]


def test_evaluate_leaves_out_rows_that_the_model_was_fitted_on_and_logs_test_rows(tmp_path):
    fit_boxes()
    boxes().to_csv(tmp_path / "all.csv", index=False)
    done = fest.evaluate("boxes", tmp_path / "all.csv").finished()
    assert (done.score.rows, done.times_test_rows_scored) == (fest.describe_bank("boxes").rows["test"], 1)
    assert "Left out 170" in done.summary and f"{done.score.rows} of its rows copy sealed" in done.summary


def test_a_report_gives_the_sealed_rows_own_score_with_its_baseline_and_the_edits(tmp_path):
    def report():
        fest.export("bank", "report", tmp_path / "report.html", overwrite=True)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    make_bank(frame := reviews(100))
    fest.propose_features("bank", expressions=['count(text, "wonderful")', "words(text)"])
    fest.score_features("bank")
    fest.fit_tree("bank")
    fest.edit_bank("bank", "ban", words=["zebra"])
    pd.concat([frame, reviews(20, seed=1)]).to_csv(tmp_path / "all.csv", index=False)
    assert fest.evaluate("bank", tmp_path / "all.csv").finished().times_test_rows_scored == 1
    assert "has not been scored on the test rows" in report() and "<li>ban the word" in report()
    tested = fest.evaluate("bank").finished()
    assert f"A black box scores {tested.tfidf_baseline:.3f} on the test rows" in report()


def test_deleting_removes_every_file_of_the_bank_and_no_other(bank, home):
    bank()
    refit()
    others = {home / name for name in ("b.csv", "b2.db")}
    for path in (*others, home / "b.db-wal"):
        path.touch()
    fest.delete_bank("b")
    assert set(home.iterdir()) == others
    with pytest.raises(fest.InputError, match="no bank named"):
        fest.delete_bank("b")
    bank_path("b").write_text("damaged" * 100)
    assert "b.db" in fest.delete_bank("b").files


def customers(first, count, seed):
    random = np.random.default_rng(seed)
    codes = [f"0{1000 + (first + row) // 2}" for row in range(count)]
    return pd.DataFrame({"customer": codes, "x": random.random(count), "label": random.choice(["a", "b"], count)})


def test_added_rows_obey_a_split_column_that_nobody_named_and_are_told_of_a_shared_group():
    make_bank(customers(0, 100, 0).assign(split=["train"] * 60 + ["val"] * 20 + ["test"] * 20), group="customer")
    done = fest.add_data("bank", customers(200, 30, 1).assign(Split="test")).finished()
    assert done.added == {"test": 30} and "another split" not in str(done.notes)
    done = fest.add_data("bank", customers(80, 10, 2).assign(split="train")).finished()
    assert done.added == {"train": 10} and "10 test row(s) have a near-duplicate or their group" in str(done.notes)


def test_a_group_that_has_lost_its_leading_zero_stays_in_its_split():
    before = make_bank(customers(0, 200, 0), "b", group="customer").rows
    later = customers(0, 200, 1).astype({"customer": int})
    assert fest.add_data("b", later).finished().added == before
    found = splits()
    assert all(found[f"s{row}"] == found[f"s{row + 200}"] for row in range(1, 201))


def test_where_most_rows_repeat_the_banks_own_file_is_known_by_its_order(tmp_path, quick_fits):
    frame = pd.DataFrame(np.random.default_rng(0).choice(["x", "y"], (260, 3)), columns=["one", "two", "label"])
    sealed = make_bank(frame[:200], "b").rows["test"]
    fest.evolve("b", model="tree", max_minutes=0.01)
    frame[:200].to_csv(tmp_path / "own.csv", index=False)
    scored = fest.evaluate("b", tmp_path / "own.csv").finished()
    assert (scored.score.rows, scored.times_test_rows_scored) == (sealed, 1)
    done = fest.add_data("b", frame).finished()
    assert (done.already_known, sum(done.added.values())) == (200, 60)


def test_where_most_rows_repeat_an_added_file_is_known_too_and_edited_labels_hide_none(tmp_path, quick_fits):
    frame = pd.DataFrame(np.random.default_rng(0).choice(["x", "y"], (300, 3)), columns=["one", "two", "label"])
    make_bank(frame[:200], "b")
    sealed = fest.add_data("b", frame[200:]).finished().added["test"]
    fest.evolve("b", model="tree", max_minutes=0.01)
    frame[200:].to_csv(tmp_path / "added.csv", index=False)
    scored = fest.evaluate("b", tmp_path / "added.csv").finished()
    assert (scored.score.rows, scored.times_test_rows_scored) == (sealed, 1)
    edit("label", samples={sample: "xy"[frame.label[int(sample[1:]) - 1] == "x"] for sample in ids("train")[:20]})
    frame.loc[295:, "label"] = frame.label[295:].map({"x": "y", "y": "x"})
    assert fest.add_data("b", frame).finished().added == {}


def test_a_new_week_of_the_same_roster_corrects_no_rare_label():
    roster = pd.DataFrame(np.random.default_rng(0).choice(["x", "y"], (1000, 2)), columns=["one", "two"])
    weeks = [roster.assign(label=np.where(roster.index % 80 == week, "fails", "works")) for week in (1, 2)]
    make_bank(weeks[0], "b")
    done = fest.add_data("b", weeks[1]).finished()
    assert (done.labels_corrected, sum(done.added.values())) == (0, 1000)
    assert fest.add_data("b", pd.concat(weeks)).finished().already_known == 2000
