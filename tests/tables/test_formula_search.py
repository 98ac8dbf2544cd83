import numpy as np
import pandas as pd
import pytest

from fest_engine.features.expressions import parse
from fest_engine.proposing.tables import mine_table
from fest_engine.proposing.tables.columns import COLUMN_REASON, MOST_NUMBERS
from fest_engine.proposing.tables.screening import gains, halve
from support.tables import brief_of, noise, uniform


def formulas(brief):
    return [proposal for proposal in mine_table(brief) if proposal.reason != COLUMN_REASON]


def columns_read(brief):
    return [set(parse(proposal.definition, brief.schema.readable).columns) for proposal in formulas(brief)]


def test_a_formula_of_three_columns_is_found_priced_and_explained():
    frame = uniform("abcde")
    best, *_ = formulas(brief_of(frame, np.log(frame.a * frame.b / frame.c) + 0.1 * noise(400)))
    assert best.definition in ("a * b / c", "b * a / c", "c / (a * b)", "c / (b * a)")
    assert best.fitted_choices > np.log(5**3)
    assert "cross-validation" in best.reason


@pytest.mark.parametrize("seed", range(4))
def test_no_formula_is_found_in_noise(seed):
    assert formulas(brief_of(uniform("abcdef", 200, seed), noise(200, seed + 10))) == []


def test_no_formula_is_wrapped_around_a_column_that_decides_alone():
    frame = uniform("abcd")
    assert formulas(brief_of(frame, (frame.a > 5) + 0.1 * noise(400))) == []


def test_a_difference_that_matters_only_under_a_condition_is_found():
    frame = uniform(["air", "gap", "speed", "other"], 900)
    frame = frame.assign(air=300 + 3 * frame.air, process=300 + 3 * frame.air + frame.gap).drop(columns="gap")
    brief = brief_of(frame, (frame.speed < 3) & (frame.process - frame.air < 4))
    assert {"air", "process"} in columns_read(brief)


def test_a_number_is_compared_with_the_mean_of_its_group():
    frame = uniform(["price", "other"], 600)
    city = np.arange(600) % 15
    label = frame.price + 0.5 * noise(600)
    frame = frame.assign(price=frame.price + 7 * city, city=pd.Series(city).map("city {}".format))
    assert "price - group_mean(price, city)" in [
        p.definition for p in formulas(brief_of(frame, label, city="category"))
    ]


def test_awkward_columns_give_only_expressions_that_parse():
    rows = 120
    frame = uniform(["a `b`", "and", "x [kg]"], rows).assign(
        empty=np.nan,
        constant=3.0,
        huge=1e300 * noise(rows),
        gaps=np.where(np.arange(rows) % 3, noise(rows, 2), np.nan),
        colour=['say "hi"', "back\\slash", "", "new\nline", "é", " padded "] * (rows // 6),
        start=pd.date_range("2020-01-01", periods=rows, freq="31h"),
        end=pd.date_range("2021-01-01", periods=rows, freq="5h"),
    )
    brief = brief_of(frame, frame["and"] / frame["x [kg]"], colour="category", start="date", end="date")
    sources = {parse(proposal.definition, brief.schema.readable).source for proposal in mine_table(brief)}
    expected = {"`a ``b```", "missing(gaps)", "missing(colour)", 'colour == "say \\"hi\\""', "weekday(start)"}
    assert expected | {"days_between(start, end)", "`and` / `x [kg]`"} <= sources
    assert "year(start)" not in sources


def test_a_wide_table_offers_its_strongest_columns_at_a_price():
    frame = uniform([f"c{n}" for n in range(600)], 200)
    brief = brief_of(frame, frame.c321 + noise(200))
    brief.round = 0
    prices = {proposal.definition: proposal.fitted_choices for proposal in mine_table(brief)}
    assert len(prices) == MOST_NUMBERS
    assert prices["c321"] == pytest.approx(np.log(600))


def test_ties_in_rows_sorted_by_the_label_are_no_signal():
    assert gains(np.zeros((1, 500)), (np.arange(500.0) > 250)[:, None])[0] < 3


def test_halving_finds_the_best_candidate_on_a_fraction_of_the_cells():
    values, cells = np.random.default_rng(0).normal(size=(500, 2000)), []

    def compute(alive, count):
        cells.append(len(alive) * count)
        return values[alive, :count]

    best, _ = halve(compute, lambda _, gained: gained, 500, (values[123] + noise(2000))[:, None], 1)
    assert best.tolist() == [123]
    assert sum(cells) < values.size / 4
