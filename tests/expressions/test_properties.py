import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from fest_engine.errors import InputError
from fest_engine.features.expressions import Rows, parse, quote_column, quote_text
from fest_engine.features.expressions.registry import functions
from support.expressions import COLUMNS, FRAME, in_sqlite, sources

PIECES = [*COLUMNS, *functions(), *"()(),,`\"'\\ .e19*", '"x"', '""', "\ud800", "\0", "²"]
STORABLE = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
ROWS = Rows(FRAME)


@st.composite
def damaged(draw):
    source = draw(sources())
    at = draw(st.integers(0, len(source)))
    return source[:at] + draw(st.sampled_from(["", *PIECES])) + source[at + draw(st.integers(0, 3)) :]


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | damaged())
def test_any_input_gives_an_expression_or_an_input_error(source):
    try:
        expression = parse(source, COLUMNS)
    except InputError as error:
        assert str(error).encode().endswith(b"^")
    else:
        result = expression.evaluate(ROWS, expression.fit(ROWS))
        assert result.shape == (len(FRAME),)
        assert not np.isinf(result).any()


@settings(max_examples=200)
@given(sources())
def test_printed_source_parses_to_the_same_expression(source):
    expression = parse(source, COLUMNS)
    assert parse(expression.source, COLUMNS) == expression
    assert expression.describe()


@given(st.text(STORABLE) | st.sampled_from(["and", "NOT", "`", "1e5"]), st.text(STORABLE, min_size=1))
def test_any_name_and_any_text_can_be_quoted(name, literal):
    expression = parse(f"contains({quote_column(name)}, {quote_text(literal)})", {name: "text"})
    rows = Rows(pd.DataFrame({name: [f"<{literal}>"]}))
    assert expression.evaluate(rows, {}).tolist() == [1]


@settings(max_examples=200)
@given(sources(), st.lists(st.integers(0, len(FRAME) - 1), max_size=5))
def test_a_value_does_not_depend_on_the_batch(source, positions):
    expression = parse(source, COLUMNS)
    state = expression.fit(ROWS)
    together = expression.evaluate(ROWS, state)
    for batch in (Rows(FRAME.iloc[positions]), ROWS.take(positions)):
        np.testing.assert_array_equal(expression.evaluate(batch, state), together[positions])
    assert not expression.yes_no or set(together[~np.isnan(together)]) <= {0, 1}
    assert expression.unit != "count" or all(value >= 0 and value % 1 == 0 for value in together[~np.isnan(together)])


@settings(max_examples=300)
@given(sources(leave_out=lambda function: function.sql is None))
def test_sqlite_gives_the_same_values(source):
    expression = parse(source, COLUMNS)
    state = expression.fit(ROWS.take([0, 2, 3, 5, 6]))
    np.testing.assert_allclose(in_sqlite(expression.to_sql(state)), expression.evaluate(ROWS, state), rtol=1e-9)


@given(st.lists(st.text("aA éÉßẞİıKσςΣ*?[]^'X\t", max_size=4), min_size=1, max_size=12))
def test_sqlite_folds_categories_in_the_same_way(categories):
    expression = parse("group_count(c)", {"c": "category"})
    frame = pd.DataFrame({"c": categories + [value.swapcase().replace(" ", "  ") for value in categories]})
    state = expression.fit(Rows(frame[: len(categories)]))
    np.testing.assert_array_equal(in_sqlite(expression.to_sql(state), frame), expression.evaluate(Rows(frame), state))


@given(st.lists(st.tuples(*[st.text("aA éÉX\t.0", max_size=3)] * 2), min_size=1, max_size=12))
def test_sqlite_compares_two_categories_in_the_same_way(pairs):
    expression = parse("same(c, d)", {"c": "category", "d": "category"})
    frame = pd.DataFrame([*pairs, *((one, one.swapcase().replace(" ", "  ")) for one, _ in pairs)], columns=["c", "d"])
    np.testing.assert_array_equal(in_sqlite(expression.to_sql({}), frame), expression.evaluate(Rows(frame), {}))


def test_formulas_with_one_key_have_the_same_values():
    operands = ["a", "b", "-a", "a^0", "square(b)", "abs(a - b)", "reciprocal(a)"]
    rows = Rows(pd.DataFrame({"a": [2.0, 0, -4, 8, np.nan], "b": [0.5, 2, 0, 8, 1]}))
    random, by_key = np.random.default_rng(0), {}
    for _ in range(1500):
        x, y, z = random.choice(operands, 3)
        p, q = random.choice(list("+-*/"), 2)
        expression = parse(f"({x} {p} {y}) {q} {z}" if random.random() < 0.5 else f"{x} {p} ({y} {q} {z})", COLUMNS)
        result = expression.evaluate(rows, {})
        np.testing.assert_allclose(result, by_key.setdefault(expression.key, result), err_msg=expression.source)
