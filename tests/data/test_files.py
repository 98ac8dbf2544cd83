import gzip
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fest_engine.data import files, limits
from fest_engine.data.files import read_chunks, read_table, table_from_rows
from fest_engine.data.writing import table_writer, write_table
from fest_engine.errors import InputError

ROWS = [
    {"id": "007", "text": "Café, “très” bon; really", "label": "NA"},
    {"id": "12345678901234567890", "text": 'She said "no"\nand left', "label": "None"},
    {"id": "1.10", "text": "", "label": "-1"},
]


def csv_text(delimiter=","):
    return pd.DataFrame(ROWS).to_csv(index=False, sep=delimiter, lineterminator="\n")


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def records(frame):
    return frame.to_dict("records")


SAVED_FORMS = {
    "plain.csv": csv_text(),
    "semicolons.csv": csv_text(";"),
    "tabs.tsv": csv_text("\t"),
    "bom.csv": csv_text().encode("utf-8-sig"),
    "utf16.txt": csv_text("\t").encode("utf-16"),
    "windows.csv": csv_text().encode("cp1252"),
    "zipped.csv.gz": gzip.compress(csv_text().encode()),
    "title.csv": "Reviews,,\nExported,2024-01-01,\n\n" + csv_text(),
    "empty-rows.csv": csv_text() + ",,\n\n",
    "total.csv": csv_text() + "Total,,3\n",
    "fenced.csv": f"```csv\n{csv_text()}```\n",
    "records.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"count": 3, "items": ROWS}),
    "columns.json": pd.DataFrame(ROWS).to_json(),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "table.parquet": pd.DataFrame(ROWS).to_parquet(),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_saved_form_gives_the_cells_as_typed(tmp_path, name):
    path = saved(tmp_path, name, SAVED_FORMS[name])
    assert records(read_table(path)) == ROWS
    chunks = list(read_chunks(path, 2))
    assert [list(chunk.index) for chunk in chunks] == [[0, 1], [2]]
    assert records(pd.concat(chunks)) == ROWS


def test_a_workbook_gives_its_largest_sheet_without_the_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Orders")
    for row in [["Orders"], [], ["day", "count", "paid", "code"], [datetime(2024, 2, 1), 3, True, "007"]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert records(table) == [{"day": "2024-02-01", "count": "3", "paid": "true", "code": "007"}]
    assert "'Orders'" in table.attrs["notes"][0]


def test_a_label_merged_down_a_column_belongs_to_each_row(tmp_path):
    book = openpyxl.Workbook()
    for place, value in {"B2": "text", "C2": "label", "B3": "one", "C3": "good", "B4": "two", "B5": "three"}.items():
        book.active[place] = value
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "book.xlsx")
    assert list(read_table(tmp_path / "book.xlsx")["label"]) == ["good", "good", ""]


def test_a_workbook_with_a_cell_far_away_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD20000"] = "text", "stray"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read_table(tmp_path / "book.xlsx")


def test_quotation_marks_in_an_unquoted_tsv_are_text(tmp_path):
    path = saved(tmp_path, "a.tsv", 'text\tlabel\n"Great" film\tgood\n"unclosed\tbad\nfine\tgood\n')
    assert list(read_table(path)["text"]) == ['"Great" film', '"unclosed', "fine"]


def test_blank_and_repeated_column_names_are_told_apart(tmp_path):
    assert list(read_table(saved(tmp_path, "a.csv", ",x,x\n0,1,2\n"))) == ["unnamed 1", "x", "x (2)"]


def test_a_late_json_key_has_its_column_in_the_first_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr("fest_engine.data.records.BATCH", 1)
    path = saved(tmp_path, "a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": 3, "user": {"age": 1.50}}\n')
    assert [records(chunk)[0]["user.age"] for chunk in read_chunks(path, 1)] == ["", "", "1.50"]


def test_one_json_line_is_one_row_whatever_it_holds(tmp_path):
    assert list(read_table(saved(tmp_path, "a.jsonl", '{"text": "hi", "tags": [{"n": "x"}]}'))["text"]) == ["hi"]


def test_inline_rows_are_spelled_as_in_a_file():
    table = table_from_rows([{"n": 2.0, "ok": True, "text": "cut \ud83d"}, {"n": None}])
    assert records(table) == [{"n": "2", "ok": "true", "text": "cut ?"}, {"n": "", "ok": "", "text": ""}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "text,label\n" + "fine,good\n" * 9 + "well, no,bad\n", "row 10 .* 3 cells"),
        ("a.csv", 'text,label\nfine,good\n"open,bad\nfine,good\n', "quotation mark"),
        ("a.csv", "text\nhello, world\nplain\nmore\n", "quotation marks round"),
        ("a.csv", b"PK\3\4\0\0", "not a text table"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": \n', "line 3"),
        ("a.json", "[1, 2]", "where a row should be"),
        ("a.json", "[" * 100_000, "cannot be read"),
        ("a.xlsx", "text,label", "cannot be read"),
        ("a.parquet", "text,label", "cannot be read"),
        ("a.csv.gz", gzip.compress(csv_text().encode())[:-20], "cannot be read"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, name, content))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read_table(saved(tmp_path, "a.csv", csv_text()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("sample", [100, 101, 102])
def test_a_file_longer_than_the_encoding_sample_reads_whole(tmp_path, monkeypatch, encoding, sample):
    monkeypatch.setattr(files, "ENCODING_SAMPLE", sample)
    path = saved(tmp_path, "a.csv", ("text,label\n" + "crème brûlée,é\n" * 30).encode(encoding))
    assert list(read_table(path)["text"]) == ["crème brûlée"] * 30


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12).map("x{}".format)


@settings(max_examples=60)
@given(rows=st.lists(st.fixed_dictionaries({"a": CELLS, "b": CELLS}), min_size=1, max_size=5), data=st.data())
def test_what_is_written_reads_back_the_same(tmp_path_factory, rows, data):
    suffix = data.draw(st.sampled_from([".csv", ".tsv", ".jsonl", ".json", ".parquet"]))
    path = tmp_path_factory.mktemp("written") / f"out{suffix}"
    with table_writer(path) as write:
        for row in rows:
            write(pd.DataFrame([row]))
    assert records(read_table(path)) == rows


def test_written_cells_cannot_be_formulas_but_numbers_stay(tmp_path):
    risky, plain = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"], ["-3.5", "+1", "-1e-3", "-", "a=b"]
    write_table(pd.DataFrame({"=name": risky + plain, "n": -2.5}), tmp_path / "out.csv")
    table = read_table(tmp_path / "out.csv")
    assert list(table["'=name"]) == [f"'{cell}" for cell in risky] + plain
    assert set(table["n"]) == {"-2.5"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = saved(tmp_path, "out.csv", "old")
    with pytest.raises(KeyError), table_writer(path) as write:
        write(pd.DataFrame(ROWS))
        raise KeyError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_an_unknown_output_format_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        write_table(pd.DataFrame(ROWS), tmp_path / "out.doc")
