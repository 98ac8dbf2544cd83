import re

import numpy as np
import pandas as pd
import pytest

from fest_engine.features.expressions import Rows, parse
from fest_engine.proposing.tables import mine_table
from fest_engine.proposing.tables.columns import COLUMN_REASON, MOST_NUMBERS
from fest_engine.proposing.tables.screening import gains, halve
from support.tables import brief_of, noise, uniform


def formulas(brief):
    return [proposal for proposal in mine_table(brief) if proposal.reason != COLUMN_REASON]


def sources(brief):
    return [proposal.definition for proposal in formulas(brief)]


def columns_read(brief):
    return [set(parse(proposal.definition, brief.schema.readable).columns) for proposal in formulas(brief)]


def test_a_formula_of_three_columns_is_found_priced_and_explained():
    frame = uniform("abcde")
    best, *_ = formulas(brief_of(frame, np.log(frame.a * frame.b / frame.c) + 0.1 * noise(400)))
    assert best.definition in ("a * b / c", "b * a / c", "c / (a * b)", "c / (b * a)")
    assert best.fitted_choices > np.log(5**3)
    assert "cross-validation" in best.reason


@pytest.mark.parametrize(("rows", "seed"), [(200, 0), (200, 1), (200, 2), (200, 3), (1500, 4)])
def test_no_formula_is_found_in_noise(rows, seed):
    assert formulas(brief_of(uniform("abcdef", rows, seed), noise(rows, seed + 10))) == []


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
    assert "price - group_mean(price, city)" in sources(brief_of(frame, label, city="category"))


def test_each_of_several_causes_of_a_rare_class_gets_its_formula():
    frame = uniform("abcdef", 1500)
    found = columns_read(brief_of(frame, (frame.a * frame.b > 55) | (frame.c / frame.d > 5)))
    assert {"a", "b"} in found and {"c", "d"} in found


def test_a_weighted_sum_joins_columns_of_different_units():
    frame = uniform(["grams", "metres", "other"]) * [1000, 1, 1]
    found = sources(brief_of(frame, frame.metres - frame.grams / 2000 + 0.05 * noise(400)))
    assert {"metres - 0.0005 * grams", "grams - 2000 * metres"} & set(found)


def test_a_product_and_a_column_are_added_up_among_many_columns():
    frame = pd.DataFrame(np.random.default_rng(0).poisson(4, (1000, 300)).astype(float)).add_prefix("c")
    found = sources(brief_of(frame, frame.c17 * frame.c42 + 4 * frame.c91 + 3 * noise(1000) > 30))
    assert re.fullmatch(r"c17 \* c42 \+ [34](\.\d)? \* c91", found[0])


def test_a_categorys_values_are_ranked_by_what_they_add_to_the_numbers():
    grade = np.arange(600) % 5
    frame = uniform(["size"], 600).assign(grade=np.array(list("dbeac"))[grade])
    frame["size"] -= grade  # The higher grades are smaller, so that their mean labels are in the opposite order.
    found = sources(brief_of(frame, 2 * frame["size"] + grade + 0.2 * noise(600), grade="category"))
    assert any('rank(grade, "d", "b", "e", "a", "c")' in source for source in found)


def test_rankings_too_long_to_add_up_are_left_out():
    grades = np.random.default_rng(0).integers(10, size=(3, 600))
    names = np.array([f"{grade} {'x' * 145}" for grade in range(10)])
    frame = uniform("a", 600).assign(**{column: names[grade] for column, grade in zip("pqr", grades, strict=True)})
    found = sources(brief_of(frame, grades.sum(0) + noise(600), **dict.fromkeys("pqr", "category")))
    assert found and all(source.count("rank(") <= 1 for source in found)


def test_two_conditions_that_only_matter_together_become_one_feature():
    frame = uniform("abcd", 600).round()
    label = 4 * ((frame.a > 3) & (frame.c <= 3)) + 0.2 * frame.b + noise(600)
    assert "a > 3 and c <= 3" in sources(brief_of(frame, label))


def test_a_peak_on_a_map_becomes_a_distance():
    frame = uniform(["east", "north", "other"], 600)
    distance = np.hypot(frame.east - 3, frame.north - 6)
    brief = brief_of(frame, 10 * np.exp(-distance) + 0.2 * noise(600))
    found = [parse(source, brief.schema.readable).evaluate(Rows(frame), {}) for source in sources(brief)]
    assert max(np.corrcoef(values, distance)[0, 1] for values in found) > 0.98


def test_values_that_were_rounded_are_told_from_measured_ones():
    frame, estimated = uniform(["weight", "other"], 600), np.arange(600) % 2
    frame["weight"] = np.where(estimated, frame.weight.round(1), frame.weight + noise(600, 3) / 100)
    assert "multiple_of(weight, 0.1)" in sources(brief_of(frame, estimated + 0.5 * noise(600)))


def test_default_values_show_in_their_frequency():
    frame, filled_in = uniform(["weight", "other"], 600), np.arange(600) % 2
    defaults = np.resize(1.013 + 0.4171 * np.arange(19), 600)
    frame["weight"] = np.where(filled_in, defaults, frame.weight + noise(600, 3) / 100)
    assert "frequency(weight)" in sources(brief_of(frame, filled_in + 0.5 * noise(600)))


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
    found = {parse(proposal.definition, brief.schema.readable).source for proposal in mine_table(brief)}
    expected = {"`a ``b```", "missing(gaps)", "missing(colour)", 'colour == "say \\"hi\\""', "weekday(start)"}
    assert expected | {"days_between(start, end)", "`and` / `x [kg]`"} <= found
    assert "year(start)" not in found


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
