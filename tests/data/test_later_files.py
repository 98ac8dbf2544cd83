"""Next month's file is read as the first one was, and what is new in it is pointed out."""

from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fest_engine as fest
from fest_engine.data.dataset import prepare
from fest_engine.data.files import read_chunks, read_table, table_from_frame, table_from_rows
from fest_engine.data.schema import Schema
from fest_engine.data.values import encode_labels, typed_frame
from support.serving import query
from support.tables import make_bank


def schema_from(cells, **options):
    rows = pd.DataFrame({"x": [*cells] * 20, "label": ["a", "b"] * 10 * len(cells)}, dtype="str")
    return prepare(rows, fest.data_options(label="label", keep=["x"], **options)).schema


def read_later(first, later, **options):
    return typed_frame(pd.DataFrame({"x": later}, dtype="str"), schema_from(first, **options))["x"].tolist()


def fit(frame):
    make_bank(frame)
    fest.propose_features("table", expressions=["size"])
    fest.score_features("table")
    return fest.fit_tree("table", model="tree").finished()


def plans(count=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"plan": rng.choice(["Basic", "Pro", "Team"], count), "size": rng.uniform(1, 9, count)})
    return frame.assign(label=np.where((frame.plan == "Basic") & (frame["size"] < 6), "leaves", "stays"))


@pytest.mark.parametrize(
    ("first", "later", "read"),
    [
        (["7", "007", "12"], ["7", "007", "7.0"], ["7", "007", "7"]),
        (["1", "1.0", "1.1"], ["1", "1.0"], ["1", "1.0"]),
        (["1.5", "2.0"], ["2", "2.0", "1.5"], ["2.0", "2.0", "1.5"]),
        (["1.5", "2"], ["2", "2.0", "1.5"], ["2", "2", "1.5"]),
        (["yes", "no", "maybe"], ["true", "1"], ["true", "1"]),
        (["0101", "2020", "NA"], ["101", "A1", "", "NA", "-1", "12345"], ["0101", "A1", "", "NA", "-1", "12345"]),
    ],
)
def test_values_that_the_first_file_told_apart_stay_apart(first, later, read):
    assert read_later(first, later, kinds={"x": "category"}) == read


def test_a_date_that_reads_both_ways_follows_the_first_file_unless_its_own_shows_the_order():
    first = ["25/01/2024", "03/02/2024", "04/03/2024"]
    assert read_later(first, ["07/02/2025"]) == [pd.Timestamp("2025-02-07")]
    assert read_later(first, ["07/02/2025", "07/25/2025"])[0] == pd.Timestamp("2025-07-02")
    with pytest.raises(fest.InputError, match="day or the month"):
        read_later(["2024-01-25", "2024-02-03", "2024-03-04"], ["07/02/2025"])


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("x;y\n950;a\n2.066;b\n", [950, 2066]), ("x;y\n2.066;0.5\n", [2.066]), ("x,y\n950,a\n2.066,b\n", [950, 2.066])],
)
def test_semicolons_settle_a_number_that_nothing_else_does(text, numbers, tmp_path):
    (path := tmp_path / "later.csv").write_text(text)
    for raw in (read_table(path), *read_chunks(path, 10)):
        assert typed_frame(raw, schema_from(["600", "2500", "4000"]))["x"].tolist() == numbers
        assert typed_frame(raw, schema_from(["1.5", "2.5", "3.5"]))["x"].iloc[-1] == 2.066


def test_a_new_bank_says_that_it_went_by_the_semicolons(tmp_path):
    (path := tmp_path / "houses.csv").write_text("rooms;label\n" + "".join(f"{n % 5};{n}.200\n" for n in range(1, 40)))
    data = prepare(read_table(path), fest.data_options(label="label"))
    assert data.target[0] == 1200 and any("as thousands" in note for note in data.notes)
    assert encode_labels(read_table(path), data.schema)[0] == 1200


def test_a_renamed_category_and_the_sheet_that_was_read_are_pointed_out(tmp_path):
    fit(plans())
    later = plans(60).assign(size=lambda frame: frame["size"] + 0.01)
    later.assign(plan=later.plan.str.upper()).to_csv(tmp_path / "same.csv", index=False)
    assert fest.predict("table", tmp_path / "same.csv", tmp_path / "a.csv").finished().notes == []
    with pd.ExcelWriter(path := tmp_path / "later.xlsx") as book:
        later[:5].to_excel(book, sheet_name="Few", index=False)
        later.replace("Basic", "Starter").to_excel(book, sheet_name="All", index=False)
    for done in (fest.predict("table", path, tmp_path / "b.csv"), fest.evaluate("table", path)):
        renamed, sheet = done.finished().notes
        assert f"In {(later.plan == 'Basic').sum()} row(s), 'plan'" in renamed and "'Starter'" in renamed
        assert "'All'" in sheet


def test_parquet_columns_keep_their_types_through_predict(tmp_path):
    fit(plans())
    later = pa.table(
        {
            "plan": ["Pro", "Basic", None],
            "size": [0.1 + 0.2, None, 1e-30],
            "id": [2**62 + 1, None, 3],
            "rule": [True, False, None],
            "price": [Decimal("1.10"), None, Decimal("-2.00")],
            "day": [date(2024, 2, 1), None, date(1999, 1, 1)],
            "seen": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30, 0, 5), None],
        }
    )
    pq.write_table(later, tmp_path / "later.parquet")
    fest.predict("table", tmp_path / "later.parquet", tmp_path / "out.parquet").finished()
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.columns[1 : later.num_columns] == later.columns[1:]
    assert pd.read_parquet(tmp_path / "out.parquet")["size"].dtype == float


def test_every_missing_column_is_named_at_once():
    fit(plans())
    with pytest.raises(fest.InputError, match="'plan', 'size' are not in the data"):
        fest.explain_sample("table", row={"colour": "red"})


def test_a_label_that_is_only_ever_ticked_gets_the_remedy():
    with pytest.raises(fest.InputError, match="means no, fill it in"):
        make_bank(plans().replace({"leaves": "x", "stays": ""}))


def test_an_empty_date_is_a_feature_of_its_own():
    frame = plans()
    days = pd.Series(pd.date_range("2024-01-01", periods=len(frame))).astype("str")
    fitted = fit(frame.assign(ended=days.where(frame.label == "leaves")))
    assert [feature.definition for feature in fitted.features] == ["missing(ended)"]


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_the_rules_say_where_an_empty_cell_goes(model):
    fit(plans())
    rules = fest.fit_tree("table", model=model).finished()
    steps = fest.explain_sample("table", row={"plan": "Basic", "size": ""}).path
    (step,) = (step for step in steps if step.name == "size")
    assert f"{step.feature} {step.answer.removeprefix('unknown, taken as: ')}" in rules.if_unknown
    assert rules.if_unknown in fest.render("table", "rules").decode()


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("x;label|4.200 €;a|350 €;b", "x,y|4.200 €,0|35 €,0"),
        ("x;label|4.200,50;a|350;b", "x,y|4.200,0|35,0"),
        ("x;label|4.200,50;a|350;b", "x;version|4.200;2.1|35;2.1"),
        ('x,label|"4,200.00",a|350,b', "x;y|4,200;0|35;0"),
    ],
)
def test_a_columns_thousands_mark_holds_whatever_the_later_delimiter(tmp_path, first, later):
    header, *rows = first.split("|")
    (tmp_path / "first.csv").write_text("\n".join([header, *rows * 20]), "utf-8")
    (tmp_path / "later.csv").write_text(later.replace("|", "\n"), "utf-8")
    schema = prepare(read_table(tmp_path / "first.csv"), fest.data_options(keep=["x"])).schema
    assert typed_frame(read_table(tmp_path / "later.csv"), schema)["x"].tolist() == [4200, 35]
    assert typed_frame(table_from_rows([{"x": 12.125}]), schema)["x"].tolist() == [12.125]


def test_percentages_that_lose_their_sign_are_refused():
    assert read_later(["5%", "39%"], ["0.05", "250%"]) == [0.05, 2.5]
    with pytest.raises(fest.InputError, match="'5' has no % sign"):
        read_later(["5%", "39%"], ["0", "5"])


def test_numbers_in_another_unit_are_pointed_out(tmp_path):
    fit(plans())
    plans(60).assign(size=lambda frame: frame["size"] * 100).to_csv(tmp_path / "cents.csv", index=False)
    (note,) = fest.predict("table", tmp_path / "cents.csv", tmp_path / "out.csv").finished().notes
    assert "'size' is outside what the model has learned from" in note


def test_a_parquet_files_keys_survive(tmp_path):
    key = UUID(int=2**127 + 255)
    table = pa.Table.from_pandas(pd.DataFrame({"x": [1]}, index=["k1"]))
    table = table.append_column("raw", pa.array([key.bytes])).append_column("key", pa.array([key.bytes], pa.uuid()))
    pq.write_table(table, tmp_path / "keys.parquet")
    assert read_table(tmp_path / "keys.parquet").iloc[0].to_dict() == {
        "x": "1", "index": "k1", "raw": key.hex, "key": str(key),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("last", "skipped"),
    [('Total,"EUR 2,100.00"', True), ("Gesamtergebnis,3", True), ("(2 rows)", True), ("Total,BIG", False)],
)
def test_a_closing_line_is_no_row(tmp_path, last, skipped):
    (tmp_path / "rows.csv").write_text(f"name,x\nA,1\nB,2\n{last}\n")
    assert len(read_table(tmp_path / "rows.csv")) == 3 - skipped


@pytest.mark.parametrize("second", [2.345, None])
def test_a_typed_number_keeps_its_point_whatever_another_column_holds(second):
    rows = table_from_rows([{"x": 1.234, "tags": "1,2"}, {"x": second, "tags": "4"}])
    assert typed_frame(rows, schema_from(["1.5", "2.25"]))["x"][0] == 1.234


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "xlsx", None])
def test_only_a_number_that_was_saved_as_text_can_have_a_point_between_thousands(tmp_path, ending):
    frame = pd.DataFrame({"x": [Decimal("2.500"), Decimal("1.234")], "n": ["1.234", "950"], "tags": ["1,2", "4"]})
    path = tmp_path / f"rows.{ending}"
    if ending == "jsonl":
        path.write_text("".join(f'{{"x": {x}, "n": "{n}", "tags": "{tags}"}}\n' for x, n, tags in frame.to_numpy()))
    elif ending:
        frame.to_parquet(path) if ending == "parquet" else frame.astype({"x": float}).to_excel(path, index=False)
    schema = Schema(label="y", target="numeric", columns={"x": "number", "n": "number"})
    read = typed_frame(read_table(path) if ending else table_from_frame(frame), schema)
    assert read.to_dict("list") == {"x": [2.5, 1.234], "n": [1234, 950]}


def test_a_number_among_amounts_saved_as_text_leaves_them_their_thousands():
    rows = table_from_rows([{"x": "2.345,50"}, {"x": "3.400"}, {"x": 999.5}])
    assert typed_frame(rows, schema_from(["1.5", "2.25"]))["x"].tolist() == [2345.5, 3400, 999.5]


def test_a_typed_number_says_nothing_of_how_text_was_written():
    rows = table_from_rows([{"x": 2.5}, {"x": "3,75"}, {"x": "1,250"}])
    assert typed_frame(rows, schema_from(["1.5", "2.25"]))["x"].tolist() == [2.5, 3.75, 1.25]
    rows = table_from_rows([{"x": "8.500", "rate": 2.5}])
    assert typed_frame(rows, schema_from(["4.200,50", "350"]))["x"][0] == 8500


def test_added_rows_keep_their_typed_numbers():
    make_bank(plans())
    fest.add_data("table", plans(1).assign(size=1.234, tags="1,2"))
    assert "1.234" in query("table", "SELECT data FROM samples ORDER BY id")[-1][0]
