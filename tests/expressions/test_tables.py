import json

import numpy as np
import pandas as pd
import pytest

from fest_engine.errors import InputError
from fest_engine.features.expressions import OPERATIONS, Rows, parse
from support.expressions import COLUMNS, FRAME, in_sqlite, values

_ = None


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a / b", [0.5, _, -4, _, _, 1, -3, -1]),
        ("a + b", [3, 0, -1.5, _, _, _, 2, 0]),
        ("1 / (a * b)", [0.5, _, -1, _, _, _, -1 / 3, -1 / 640_000]),
        ("log(a) > 0", [0, _, _, _, 0, 1, 1, _]),
        ("a^0", [1, 1, 1, _, 1, 1, 1, 1]),
        ("max(a, b)", [2, 0, 0.5, _, _, 1e308, 3, 800]),
        ("multiple_of(a, b)", [0, _, 1, _, _, 1, 1, 1]),
        ("multiple_of(value / 10, 0.1) + multiple_of(value, 4)", [1, 1, 1, 2, 1, 1, 1, 2]),
        ("a != b", [1, 0, 1, _, _, 0, 1, 1]),
        ("a > 0 and b < 1", [0, 0, 0, 0, _, 0, 1, 0]),
        ("missing(a) or a > 2", [0, 0, 0, 1, 0, 1, 1, 0]),
        ("not a", [0, 1, 0, _, 0, 0, 0, 0]),
        ("missing(a / b)", [0, 1, 0, 1, 1, 0, 0, 0]),
        ('city == "NEW YORK"', [1, 1, 0, 0, _, 0, 0, 0]),
        ('city != "zürich"', [1, 1, 0, 0, _, 1, 1, 1]),
        ('one_of(city, "O\'Fallon", "É*[x]")', [0, 0, 0, 0, _, 1, 1, 0]),
        ("missing(city) + missing(start) + missing(text)", [0, 1, 1, 0, 1, 1, 0, 0]),
        ("group_mean(value, city)", [1.5, 1.5, 3.5, 3.5, _, 6, 7, 8]),
        ('rank(city, "Zürich", "new york", "zürich")', [2, 2, 1, 1, _, _, _, _]),
        ("frequency(group_count(city))", [4, 4, 4, 4, _, 3, 3, 3]),
        ("frequency(value)", [1] * 8),
        ("group_count(city)", [2, 2, 2, 2, _, 1, 1, 1]),
        ("group_max(words(text), city)", [11, 11, 7, 7, _, 31, 6, 31]),
        ("year(start)", [2024, 1969, _, 2023, 1900, 2024, 2024, 1969]),
        ("weekday(start)", [4, 3, _, 7, 4, 1, 4, 3]),
        ("days_between(start, end) < 0", [_, 0, _, 0, 0, 1, _, 0]),
        ('count_chars(text, "?!\'")', [2, _, 1, 2, 2, _, 1, 0]),
        ('contains(text, "YORK") + contains(text, "ann")', [0, _, 0, 0, 1, _, 0, 0]),
        ("(a > 0) / ((b > 0) + (value > 0))", [0.5, 0, 0, _, _, 0.5, 1, 0]),
    ],
)
def test_python_and_sqlite_give_the_defined_values(source, expected):
    assert values(source) == expected
    expression = parse(source, COLUMNS)
    sql = expression.to_sql(expression.fit(Rows(FRAME)))
    np.testing.assert_array_equal(in_sqlite(sql), np.array(expected, dtype=float))


@pytest.mark.parametrize(
    ("source", "expected"),
    [("group_mean(x, c)", [2, 8, 4]), ("group_count(c)", [2, 1, 0]), ("group_std(x, c)", [2**0.5, 13**0.5, 13**0.5])],
)
def test_group_statistics_come_from_the_training_rows_alone(source, expected):
    expression = parse(source, {"x": "number", "c": "category"})
    rows = Rows(pd.DataFrame({"x": [1.0, 3, 8, 100, 100, 100], "c": ["p", "p", "q", "P", "q", "unseen"]}))
    state = json.loads(json.dumps(expression.fit(rows.take([0, 1, 2])), allow_nan=False))
    assert "unseen" not in str(state)
    assert expression.evaluate(rows.take([3, 4, 5]), state) == pytest.approx(expected)


def test_an_unfitted_statistic_is_refused():
    with pytest.raises(InputError, match=r"group_count\(city\) has not been fitted"):
        parse("group_count(city)", COLUMNS).evaluate(Rows(FRAME), {})


def test_data_that_lacks_a_column_is_refused():
    with pytest.raises(InputError, match="no column 'b'"):
        values("a + b", FRAME[["a"]])


def test_sql_names_the_function_it_cannot_compute():
    with pytest.raises(InputError, match=r"sentences\(\)"):
        parse("a + sentences(text)", COLUMNS).to_sql({})


@pytest.mark.parametrize(
    "source",
    ["sigmoid(" * 22 + "value" + ")" * 22, " / ".join(["value"] * 60), "min(2, " * 20 + '(city == "é x")' + ")" * 20],
    ids=["calls", "quotients", "lists"],
)
def test_the_deepest_formulas_still_run_in_sqlite(source):
    sql = parse(source, COLUMNS).to_sql({})
    np.testing.assert_allclose(in_sqlite(f"CASE WHEN 1 THEN ({sql}) END"), np.array(values(source), dtype=float))


def test_operations_broadcast_for_a_search():
    quotients = OPERATIONS["/"](np.array([[1.0], [2.0]]), np.array([0.0, 4.0]))
    np.testing.assert_array_equal(quotients, [[np.nan, 0.25], [np.nan, 0.5]])
