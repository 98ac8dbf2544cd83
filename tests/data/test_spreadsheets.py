"""What comes from a spreadsheet goes back into one unharmed."""

from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fest_engine as fest
from fest_engine.data import workbooks
from fest_engine.data.files import read_table
from fest_engine.data.schema import Schema
from fest_engine.data.writing import beside, write_table
from support.tables import make_bank


@pytest.fixture
def bank():
    make_bank(pd.DataFrame({"size": [size + 0.5 for size in range(100)], "label": ["small"] * 50 + ["groß"] * 50}))
    fest.propose_features("table", expressions=["size"])
    fest.score_features("table")
    fest.fit_tree("table")
    return "table"


def save(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, sizes in sheets.items():
            pd.DataFrame({"size": sizes}).to_excel(book, sheet_name=name, index=False)


def test_a_path_can_name_a_sheet(tmp_path, bank):
    save(tmp_path / "book.xlsx", All=range(50), New=[3, 90])
    assert "book.xlsx#New" in read_table(tmp_path / "book.xlsx").attrs["notes"][0]
    done = fest.predict(bank, tmp_path / "book.xlsx#new", tmp_path / "out.csv").finished()
    assert (done.predictions, done.notes) == ({"small": 1, "groß": 1}, [])
    save(tmp_path / "book.xlsx", All=range(50), New=[3, 90, 91])
    with pytest.raises(fest.InputError, match="already exists"):
        fest.predict(bank, tmp_path / "book.xlsx#new", tmp_path / "out.csv")
    with pytest.raises(fest.InputError, match=r"no sheet 'Old'\. Choose one of 'All', 'New'"):
        read_table(tmp_path / "book.xlsx#Old")


def test_naming_a_sheet_does_not_lead_out_of_the_roots(tmp_path):
    save(tmp_path / "secret.xlsx", All=range(50))
    (root := tmp_path / "root").mkdir()
    (root / "link.xlsx").symlink_to(tmp_path / "secret.xlsx")
    with fest.confined([root.resolve()]), pytest.raises(fest.InputError, match="outside the folders"):
        read_table(root / "link.xlsx#All")


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("size;name\n90,5;Müller\n3;Roß\n".encode("cp1252"), "\ufeffsize;name;|90,5;Müller;groß;0,9"),
        (b"size;name\n90.5;Ann\n3;Bo\n", "size;name;|90.5;Ann;groß;0.9"),
        ("size,name\n90.5,Ann\n3,Bo\n".encode("utf-8-sig"), "\ufeffsize,name,|90.5,Ann,groß,0.9"),
        (b"size,name\n90.5,Ann\n3,Bo\n", "size,name,|90.5,Ann,groß,0.9"),
    ],
)
def test_a_csv_comes_back_in_the_habits_that_it_had(tmp_path, bank, content, start):
    (tmp_path / "in.csv").write_bytes(content)
    fest.predict(bank, tmp_path / "in.csv", tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert all(map(str.startswith, lines, start.split("|")))


def test_a_workbook_of_predictions_has_numbers_and_dates_but_no_formula(tmp_path, bank):
    cells = ["007", "=1+1", "12345678901234567", "1,50", "2024-02-30", "<r><t>a</t></r>", "-2.50", "2024-02-01"]
    pd.DataFrame({"size": 90, "note": cells}).to_csv(tmp_path / "in.csv", index=False)
    for _ in range(2):
        fest.predict(bank, tmp_path / "in.csv", tmp_path / "out.xlsx", overwrite=True)
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2))
    assert [row[1].value for row in rows] == [*cells[:-2], -2.5, datetime(2024, 2, 1)]
    assert rows[-2][1].number_format == "0.00"
    assert "".join(cell.data_type for cell in rows[1][:4]) == "nssn"
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {"in.csv", "out.xlsx"}


@settings(max_examples=30)
@given(st.lists(st.text("019,-e: =_xé\n", min_size=1, max_size=18).filter(str.strip), min_size=1, max_size=20))
def test_any_cell_reads_back_from_a_workbook_as_typed(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("book") / "out.xlsx"
    write_table(pd.DataFrame({"name": "row", "cell": cells}), path)
    assert read_table(path)["cell"].tolist() == cells


def test_a_workbook_reads_numbers_by_the_inputs_decimal_mark(tmp_path, bank):
    (tmp_path / "in.csv").write_text("size;price\n90,5;1.234\n3;42,20\n")
    fest.predict(bank, tmp_path / "in.csv", tmp_path / "out.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2, max_col=2, values_only=True)
    assert list(rows) == [(90.5, "1.234"), (3, 42.2)]


def test_a_code_that_looks_like_a_decimal_stays_text(tmp_path):
    schema = Schema(label="y", target="binary", classes=["2.50", "3"], columns={"version": "category"})
    given = pd.DataFrame({"Version": ["1.10"], "price": ["1.10"]})
    write_table(beside(given, pd.DataFrame({"prediction": ["2.50"]}), schema), tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").iloc[0].tolist() == ["1.10", "1.1", "2.50"]


def test_nothing_is_lost_to_a_workbook(tmp_path, bank, monkeypatch):
    save(path := tmp_path / "book.xlsx", All=range(50), New=[3, 90])
    with pytest.raises(fest.InputError, match="would lose its sheets"):
        fest.predict(bank, path, path, overwrite=True)
    with pytest.raises(fest.InputError, match="Data row 2 has a cell of over 32,767"):
        write_table(pd.DataFrame({"text": ["a", "a" * 40_000]}), tmp_path / "out.xlsx")
    monkeypatch.setattr(workbooks, "MOST_ROWS", 50)
    with pytest.raises(fest.FestError, match="A sheet holds 50 rows"):
        fest.predict(bank, path, tmp_path / "out.xlsx")
    assert [file.name for file in tmp_path.iterdir() if file.is_file()] == ["book.xlsx"]


def test_a_negative_amount_stays_a_number(tmp_path):
    cells = ["-12,50 €", "-1 200,00", "-5 %", "-1 200+A1"]
    write_table(pd.DataFrame({"name": "row", "cell": cells}), tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv")["cell"].tolist() == [*cells[:-1], "'-1 200+A1"]
