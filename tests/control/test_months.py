"""A bank of dated rows that grows month by month."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from support.reviews import make_bank
from support.serving import query

ROWS = 800


def month(number, rule="calls"):
    rng = np.random.default_rng(number)
    start = pd.Timestamp("2024-01-01") + pd.DateOffset(months=number - 1)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 2)), columns=["calls", "fee"])
    frame["seen"] = start + pd.to_timedelta(np.sort(rng.integers(28 * 86_400, size=ROWS)), unit="s")
    return frame.assign(label=np.where(frame[rule] > 0, "yes", "no"))


def saved(frame, folder, **options):
    frame.to_csv(path := folder / "month.csv", index=False, **options)
    return path


def splits():
    return [split for (split,) in query("b", "SELECT split FROM samples ORDER BY id")]


@pytest.fixture
def spring(quick_fits):
    make_bank(frame := pd.concat(map(month, (1, 2, 3))), "b")
    fest.evolve("b").finished()
    return frame


def test_a_model_is_tested_on_rows_later_than_those_it_learned_from(spring, tmp_path):
    first = splits()
    assert fest.evaluate("b").finished().score.value > 0.95
    fest.evaluate("b", path := saved(month(4, "fee"), tmp_path))
    assert fest.add_data("b", path).finished().added == {"train": 520, "validation": 160, "test": 120}
    assert splits()[: len(first)] == first
    assert fest.evaluate("b").finished().score.rows == 360 + 120
    fest.fit_tree("b")
    tested = fest.evaluate("b").finished()
    assert tested.score.rows == 120 and tested.score.value < 0.8 and "not on 360 from earlier" in tested.summary


def test_a_few_new_rows_do_not_leave_too_few_to_test_on(spring):
    for row in range(10):
        fest.add_data("b", month(4)[row : row + 1])
    assert splits()[-10:].count("test") in (1, 2)
    fest.fit_tree("b")
    tested = fest.evaluate("b").finished()
    assert tested.score.rows == 100 and "can flatter it" in tested.summary


@pytest.mark.parametrize(("months", "offered"), [(12, False), (30, True)])
def test_the_month_is_a_feature_only_once_it_has_come_round_again(months, offered):
    make_bank(pd.concat(month(number)[::10] for number in range(1, months + 1)), "b")
    fest.evolve("b").finished()
    definitions = {definition for (definition,) in query("b", "SELECT definition FROM features")}
    assert ("month(seen)" in definitions) == offered and "weekday(seen)" in definitions


def test_rows_that_a_spreadsheet_saved_again_are_known(spring, tmp_path):
    path = saved(pd.concat([spring, month(4)]), tmp_path, date_format="%m/%d/%Y %H:%M", float_format="%.9g")
    assert "Left out 2,0" in fest.evaluate("b", path).finished().summary
    done = fest.add_data("b", path).finished()
    assert done.already_known == pytest.approx(3 * ROWS, abs=10) and not done.labels_corrected


def test_readings_that_differ_only_in_seconds_or_late_digits_are_new(tmp_path):
    def readings(start):
        level = 1000 + np.random.default_rng(start).random(300) / 1000
        taken = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(start, start + 300) // 11, unit="s")
        return pd.DataFrame({"level": level, "taken": taken, "label": np.where(np.arange(300) % 2, "yes", "no")})

    make_bank(readings(0), "b")
    fest.evolve("b")
    assert fest.evaluate("b", saved(readings(300), tmp_path)).finished().score.rows == 300
    assert sum(fest.add_data("b", readings(300)).finished().added.values()) == 300


def test_the_report_shows_a_worse_month_and_that_its_data_has_changed(spring, tmp_path):
    def report():
        fest.export("b", "report", out := tmp_path / "report.html", overwrite=True)
        return out.read_text(encoding="utf-8")

    assert "clearly worse" not in report() and "have changed since" not in report()
    found = fest.evaluate("b", path := saved(month(4, "fee"), tmp_path)).finished()
    assert "less accurate" in found.summary and "evolve" in found.next_step
    fest.add_data("b", path)
    assert all(words in report() for words in (f"{found.score.value:.3f}", "clearly worse", "have changed since"))
    fest.fit_tree("b")
    assert "<small>new data" in report() and "have changed since" not in report()


def test_columns_that_fall_silent_or_start_to_vary_are_named(tmp_path):
    make_bank(month(1).assign(plan="basic"), "b")
    fest.evolve("b")
    assert "'calls' is empty" in fest.evaluate("b", saved(month(2).assign(calls=""), tmp_path)).finished().notes[0]
    with pytest.raises(fest.FestError, match="no longer recorded"):
        fest.add_data("b", month(2).drop(columns="fee"))
    assert "'plan' varies now" in str(fest.add_data("b", month(2).assign(plan=["basic", "pro"] * 400)).finished().notes)


def test_an_id_lets_a_label_be_corrected_where_rows_repeat():
    frame = month(1).drop(columns="seen").round(1).assign(case_id=[f"c{number}" for number in range(ROWS)])
    make_bank(frame, "b")
    frame.loc[:9, "label"] = frame.label.map({"yes": "no", "no": "yes"})
    done = fest.add_data("b", frame).finished()
    assert (done.added, done.labels_corrected) == ({}, 10)


def test_a_frame_in_place_of_a_path_is_refused_with_a_remedy(spring):
    with pytest.raises(fest.InputError, match="give its path"):
        fest.evaluate("b", spring)


def test_a_second_reading_of_the_same_places_is_new():
    def visit(seed):
        jitter = np.random.default_rng(seed).normal(0, 1e-7, (ROWS, 2))
        return pd.DataFrame(month(1)[["calls", "fee"]].to_numpy() + jitter, columns=["self", "it"]).round(10)

    make_bank(visit(1).assign(label=month(1).label), "b")
    done = fest.add_data("b", visit(2).assign(label=month(2).label)).finished()
    assert (sum(done.added.values()), done.labels_corrected) == (ROWS, 0)
