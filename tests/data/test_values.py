import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fest_engine.data import limits
from fest_engine.data.files import read_chunks, read_table
from fest_engine.data.schema import Schema
from fest_engine.data.values import encode_labels, typed_frame
from fest_engine.errors import InputError


def schema_of(**columns):
    return Schema(label="label", target="numeric", columns=columns)


def typed(kind, cells):
    return typed_frame(pd.DataFrame({"x": cells}, dtype="str"), schema_of(x=kind))["x"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "-2e3", "+.5"], [1.234, -2000, 0.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5", "1,000,000", "12,34,567"], [1234, 2.5, 1e6, 1234567]),
        (["1.234", "1.234,50"], [1234, 1234.5]),
        (["1 234,5", "1'234", "1\u202f234"], [1234.5, 1234, 1234]),
        (["$1,200.50", "-€3", "4 €", "EUR 5", "($6)", "7-", "−8", "１２"], [1200.5, -3, 4, 5, -6, -7, -8, 12]),
        ([" $(55.60)", " $-   ", "- €", " $ (2,000.50)"], [-55.6, 0, 0, -2000.5]),
        (["$3,283", "$12"], [3283, 12]),
        (["12.5%", "3 %"], [0.125, 0.03]),
        (["1", "", "NA", "#DIV/0!", "?", "inf", "1e999"], [1] + [np.nan] * 6),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, numbers):
    np.testing.assert_allclose(typed("number", cells), numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01"],
        ["2024/2/1"],
        ["20240201"],
        ["01.02.2024"],
        ["1 Feb 2024"],
        ["February 1st, 2024"],
        ["01-Feb-24"],
        ["45323"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["2024-02-01T00:00:00+02:00", "2024-02-01T05:00:00Z"],
        ["2/1/2024 12:00 AM", "2/13/2024 3:30 PM"],
    ],
)
def test_every_spelling_of_the_first_of_february_is_that_day(cells):
    dates = typed("date", [*cells, ""])
    assert dates.iloc[0] == pd.Timestamp("2024-02-01")
    assert pd.isna(dates.iloc[-1])


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("number", ["5", "1,234"], "row 2, column 'x': '1,234' could have a decimal comma"),
        ("number", ["5", "about 6"], "row 2, column 'x': 'about 6' is not a number"),
        ("date", ["01/01/2024", "01/02/2024"], "row 2, column 'x': '01/02/2024' could have the day or the month"),
        ("date", ["2024-02-30"], "row 1, .* is not a date"),
        ("date", ["today"], "is not a date"),
    ],
)
def test_a_doubtful_value_is_refused_by_row(kind, cells, message):
    with pytest.raises(InputError, match=message):
        typed(kind, cells)


def test_other_columns_settle_a_thousands_mark():
    raw = pd.DataFrame({"count": ["1.200", "950"], "rate": ["0,5", "1,25"]})
    assert list(typed_frame(raw, schema_of(count="number"))["count"]) == [1200, 950]


NUMBERS = st.sampled_from(["1.234", "1,234", "2,5", "2.5", "7", "", "1.234,5", "€ 1.234"])
DATES = st.sampled_from(["01/02/2024", "13/02/2024", "02/13/2024", "03/03/2024", "2024-01-02", ""])


@settings(max_examples=60)
@given(rows=st.lists(st.tuples(st.just("row"), NUMBERS, NUMBERS, DATES), min_size=1, max_size=5))
def test_a_chunk_reads_as_it_does_in_its_whole_file(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("chunks") / "a.csv"
    path.write_text("\n".join(";".join(row) for row in [("name", "a", "b", "day"), *rows]), "utf-8")

    def outcome(frames):
        try:
            return pd.concat(typed_frame(raw, schema_of(a="number", b="number", day="date")) for raw in frames).to_csv()
        except InputError:
            return "refused"

    assert outcome(read_chunks(path, 1)) == outcome([read_table(path)])


def test_columns_are_matched_despite_case_and_spaces():
    frame = typed_frame(
        pd.DataFrame({"REVIEW_TEXT ": [" a\xa0b\r\ne\u0301 "], "extra": ["1"]}), schema_of(**{"Review text": "text"})
    )
    assert frame.to_dict("list") == {"Review text": ["a b\né"]}


def test_a_missing_column_is_named_with_the_nearest():
    with pytest.raises(InputError, match=r"'price' is not in the data\. Did you mean 'prize'"):
        typed_frame(pd.DataFrame({"prize": ["1"]}), schema_of(price="number"))


def test_an_overlong_text_is_refused_by_row():
    with pytest.raises(InputError, match=r"row 2.*limit"):
        typed("text", ["short", "x" * (limits.MAX_TEXT_LENGTH + 1)])


def labels(classes, cells):
    return encode_labels(
        pd.DataFrame({"Label": cells}), Schema(label="label", target="binary", classes=classes, columns={})
    )


def test_labels_are_matched_despite_case_and_spaces():
    np.testing.assert_array_equal(labels(["1", "Spam"], [" SPAM ", "1.0", "", "spam."]), [1, 0, np.nan, 1])


def test_every_other_label_is_the_rest():
    np.testing.assert_array_equal(labels(["not Acme", "Acme"], ["acme", "Rival", " "]), [1, 0, np.nan])


def test_an_unknown_class_is_refused():
    with pytest.raises(InputError, match=r"row 1.*'7' is not one of the classes '007', '008'"):
        labels(["007", "008"], ["7"])
