import io
import json
import re
import sys
from functools import partial
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image, ImageFont

import fest_engine as fest
from fest_engine.api.exporting import SUFFIXES
from fest_engine.bank import open_bank
from fest_engine.bank.jobs import Job
from fest_engine.cli import main
from fest_engine.features.expressions.tokens import tokenise
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.fitting import fit_as_published, save_version
from fest_engine.loop.run import Run
from fest_engine.views import fonts
from fest_engine.views.canvas import Canvas
from fest_engine.views.fonts import text_width, wrap
from fest_engine.views.outline import Outline
from fest_engine.views.picture import NO_FONT, picture
from fest_engine.views.samples import LONGEST_EXCERPT, _mark_phrases, excerpt
from support.serving import query
from support.shapes import MARKUP, Shape, classes, fit, shapes, table, texts

FORMATS = [format for format in SUFFIXES if format != "search_tree"]
ROW_MARK = re.compile(r"mark\d+n\d+x")


def marks_in(bank, *splits):
    rows = query(bank, "SELECT split, data FROM samples")
    return {mark for split, data in rows if split in splits for mark in ROW_MARK.findall(data)}


def export(bank, format, **options):
    return Path(fest.export(bank, format, **options).finished().out)


def test_no_export_shows_a_test_row_and_only_the_report_and_matrix_show_any(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = (f"bank{number}" for number in range(1000))

    @settings(max_examples=4)
    @given(st.sampled_from(["text", "pair"]), st.sampled_from(["tree", "scorecard"]), st.integers(0, 1000))
    def check(kind, model, seed):
        shape, name = shapes(120)[kind], next(names)
        fit(name, shape._replace(options=shape.options | {"seed": seed}), model)
        fest.evaluate(name)
        shown = {format: export(name, format).read_text("utf-8") for format in FORMATS if format != "png"}
        shown = {
            format: set(ROW_MARK.findall(text)) for format, text in (shown | {"view": fest.render_view(name)}).items()
        }
        assert marks_in(name, "test")
        assert shown.pop("matrix") == marks_in(name, "train", "validation")
        assert set() < shown.pop("report") | shown.pop("view") <= marks_in(name, "train")
        assert not any(shown.values())

    check()


def test_a_report_without_samples_quotes_no_row(bank):
    assert not ROW_MARK.search(export(bank("text-tree"), "report", samples=False).read_text("utf-8"))


@pytest.mark.parametrize("model", ["tree", "scorecard"])
@pytest.mark.parametrize("shape", list(shapes()))
def test_every_view_shows_every_rule(bank, shape, model):
    name = bank(f"{shape}-{model}")
    report, markdown = (fest.render(name, format).decode() for format in ("report", "rules"))
    drawn = "".join(ElementTree.fromstring(fest.render(name, "svg")).itertext())
    page = unescape(MarkdownIt("gfm-like", {"linkify": False}).render(markdown))
    rules = fest.get_rules(name).rules
    assert rules
    for rule in rules:
        assert f"<td>{rule.id}</td>\n<td>{rule.when}</td>\n<td>{rule.then}</td>" in page
        assert f"<b>{rule.id}</b> {rule.when}</p>" in unescape(report)
        assert rule.then in drawn


@pytest.mark.parametrize("model", ["tree", "scorecard"])
def test_a_model_without_features_exports_with_its_warning(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = pd.DataFrame({"x": np.tile([1.5, 1.5, 2.5, 2.5], 100), "y": np.arange(400) % 97, "label": ["a", "b"] * 200})
    fest.create_bank("noise", noise, fest.data_options(label="label"))
    fest.evolve("noise", model=model)
    written = {format: export("noise", format).read_bytes() for format in FORMATS}
    assert b"No signal." in written["report"]
    assert b"no signal" in written["svg"]


def test_the_confusion_matrix_adds_up_to_the_validation_score(bank):
    name = bank("binary-scorecard")
    counts = [int(count) for count in re.findall(r'--share:\d+%">(\d+)<', fest.render(name, "report").decode())]
    score = fest.get_rules(name).validation
    assert sum(counts) == score.rows
    assert (counts[0] + counts[3]) / score.rows == pytest.approx(score.value, abs=1e-4)


def test_a_rare_class_taken_for_another_is_not_shown_as_right(monkeypatch, quick_fits):
    monkeypatch.setattr("fest_engine.views.findings.MOST_CLASSES", 1)
    x, rare = np.random.default_rng(0).random((2, 400))
    frame = pd.DataFrame({"x": x, "label": np.where(x < 0.5, "common", np.where(rare < 0.5, "b", "c"))})
    fit("rare", Shape(frame, ["x"]), "tree")
    report, score = fest.render("rare", "report").decode(), fest.get_rules("rare").validation
    common, others = (int(re.search(cell, report)[1]) for cell in (r'--share:\d+%">(\d+)<', r"(\d+) right, \d+ wrong"))
    assert (common + others) / score.rows == pytest.approx(score.value, abs=1e-4)


def test_every_view_warns_of_a_leak_while_it_is_read_and_of_new_rows(quick_fits):
    def warned(words):
        views = [fest.render("leak", format).decode() for format in ("rules", "svg")] + [fest.render_view("leak")]
        return {words in view for view in views}

    x, noise = np.random.default_rng(0).random((2, 330))
    frame = pd.DataFrame({"x": x, "score": x + noise, "label": np.where(x + noise > 1, "yes", "no")})
    fit("leak", Shape(frame[:300], ["x"]), "tree")
    assert warned("A possible leak.") == {True} and warned("Rows or labels have changed") == {False}
    fest.edit_bank("leak", "ban", column="score")
    fest.add_data("leak", frame[300:])
    assert warned("A possible leak.") == {False} and warned("Rows or labels have changed") == {True}
    assert "Rows or labels have changed" in fest.get_rules("leak").summary


def test_the_report_follows_the_fits_and_the_test_score(bank):
    name = bank("binary-tree")
    score = fest.evaluate(name).finished().score
    assert f"<b>{score.value:.3f}</b>" in fest.render(name, "report").decode().partition("Test accuracy")[2]
    fest.propose_features(name, expressions=["width * height / 6 - age"])
    fest.score_features(name)
    fest.fit_tree(name)
    report = fest.render(name, "report").decode()
    assert report.count('class="interval"') == 2
    assert "width * height / 6 - age" in report.partition(">in use<")[2]
    assert "Test accuracy" not in report


def test_an_overruled_rule_is_exported_as_overruled_and_the_report_says_so(bank):
    name = bank("binary-tree")
    other = {"stays": "won't stay", "won't stay": "stays"}[fest.get_rules(name).rules[0].then]
    fest.edit_bank(name, "set_rule", rule="r1", to=other)
    report = fest.render(name, "report").decode()
    assert unescape(re.search(r'id="r1".*?<b>(.*?)</b>', report, re.DOTALL)[1]) == other
    assert "1 edit in force" in report
    for shown in (report, fest.render(name, "rules").decode(), fest.render(name, "svg").decode()):
        assert shown.count("set by an edit") == 1


def test_the_published_way_with_pairs_is_shown_as_ratings(bank):
    with open_bank(name := bank("pair-tree")) as opened:
        run = Run(opened, Job(step="", arguments={}, judge=JudgeChoice()))
        save_version(opened, fit_as_published(run, np.arange(8)), "fest")
    report = fest.render(name, "report").decode()
    assert "The higher rating wins." in report
    assert re.search(r"<b>rated [^<]*%</b>", report)
    assert "% win</td>" in report


def test_a_judges_evidence_is_marked_only_for_a_yes_and_costs_no_request(judged_bank, endpoint):
    asked = len(endpoint.requests)
    no, yes = fest.render(judged_bank, "report").decode().split('<details class="rule"')[1:]
    assert "<mark>A fine garden</mark>" in yes
    assert "A busy road." in no
    assert "<mark>" not in no
    assert len(endpoint.requests) == asked


def test_a_word_list_marks_whole_words_and_prefixes():
    written, amount = texts(100)
    frame = pd.DataFrame({"text": written, "label": classes(amount, ["calm", "worried"], 0.5)})
    frame.loc[frame.label == "worried", "text"] += " İ am Worrying, unworried: my myth, MY's"
    fit("words", Shape(frame, ['count(text, "worr*", "my")']), "tree")
    assert set(re.findall("<mark>(.*?)</mark>", fest.render_view("words"))) == {"Worrying", "my"}


@given(st.lists(st.sampled_from(["Well", "made", "好", "吃", "İ", "ก", "’s", " ", "-", "_", "\u0301"])).map("".join))
@example("很好吃 Well-made")
def test_a_phrase_is_marked_wherever_a_word_list_counts_it(text):
    for phrase in ("well made", "好 吃", "mad*"):
        _mark_phrases(marked := np.zeros(len(text), bool), text, [phrase])
        found = tokenise(["".join(letter if on else " " for letter, on in zip(text, marked, strict=True))])
        assert len(found.find(phrase)) == len(tokenise([text]).find(phrase)) == len(found.ids) / len(phrase.split())


def test_a_long_text_is_cut_around_its_evidence():
    text = "start " + "filler " * 900 + "the evidence" + " tail" * 300
    marked = np.zeros(len(text), bool)
    marked[text.index("the evidence") :][:12] = True
    spans = excerpt(text, marked)
    assert spans[0][0].startswith("start")
    assert [part for part, evidence in spans if evidence] == ["the evidence"]
    assert sum(len(part) for part, _ in spans if part != " … ") == LONGEST_EXCERPT


def test_thumbnails_are_left_out_for_images_outside_the_roots(image_bank, tmp_path):
    assert "data:image/webp" in fest.render_view(image_bank)
    with fest.confined([tmp_path / "elsewhere"]):
        assert "data:image" not in fest.render_view(image_bank)


@given(st.text(st.sampled_from("ab WM漢_\n"), max_size=80), st.integers(20, 200))
def test_wrapped_lines_fit_and_lose_nothing(text, width):
    lines = wrap(text, width, 13)
    assert all(text_width(line.rstrip(), 13) <= width for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


@pytest.mark.parametrize("size", [13, 14.5, 15.6, 17.7])
def test_a_line_keeps_its_width_where_pillow_has_only_its_basic_layout(monkeypatch, size):
    monkeypatch.setattr(fonts, "_font", partial(ImageFont.truetype, layout_engine=ImageFont.Layout.BASIC))
    line = 'one_of(clarity, "IF", "VVS1", "VVS2") and the writer feels overwhelmed'
    assert sum(length for *_, length in fonts.runs(line, size, False)) <= text_width(line, size) + size / 4


def test_markup_in_names_stays_text_in_markdown_and_svg(bank):
    name = bank("text-tree")
    page = MarkdownIt("gfm-like", {"linkify": False}).render(fest.render(name, "rules").decode())
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert MARKUP in unescape(page)
    drawing = ElementTree.fromstring(fest.render(name, "svg"))
    assert not {element.tag.partition("}")[2] for element in drawing.iter()} & {"script", "img", "b", "i"}
    assert "spam | $x$" in list(drawing.itertext())


def test_a_picture_of_sixteen_leaves_is_small_enough_for_a_result(bank):
    name = bank("big-tree")
    assert len(fest.get_rules(name).rules) == 16
    png = fest.render(name, "png")
    assert len(png) < 100_000
    assert Image.open(io.BytesIO(png)).width > 800


def test_the_matrix_of_a_new_file_keeps_its_rows_and_adds_the_features(bank):
    rows = table(20, seed=3)[0].assign(note="=1+1")
    rows.to_csv("new.csv", index=False)
    matrix = pd.read_csv(export(bank("binary-scorecard"), "matrix", path="new.csv"))
    assert list(matrix.columns[: rows.shape[1]]) == list(rows.columns)
    assert matrix["f1: width * height"].tolist() == pytest.approx((rows.width * rows.height).tolist(), nan_ok=True)
    assert set(matrix.note) == {"'=1+1"}


def test_nothing_is_overwritten_unless_asked(bank):
    name = bank("binary-tree")
    for format in FORMATS:
        (kept := Path(f"{name}-{format}{SUFFIXES[format][0]}")).write_text("mine")
        with pytest.raises(fest.InputError, match="already exists"):
            fest.export(name, format, kept)
        assert export(name, format).name == f"{kept.stem}-2{kept.suffix}"
        assert kept.read_text() == "mine"
        assert export(name, format, out=kept, overwrite=True).read_bytes() != b"mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"format": "pdf"}, "Choose one of png"),
        ({"format": "report", "out": "data.csv", "overwrite": True}, "End the name with .html"),
        ({"format": "sql", "path": "data.csv"}, "Only the format `matrix`"),
        ({"format": "report", "out": "data.csv/report.html"}, "Cannot write"),
        ({"format": "search_tree"}, "no search tree"),
    ],
)
def test_a_wrong_request_names_its_remedy_and_writes_nothing(bank, tmp_path, arguments, message):
    name = bank("binary-tree")
    Path("data.csv").write_text("mine")
    with pytest.raises(fest.InputError, match=message):
        fest.export(name, **arguments)
    assert {path.name for path in tmp_path.iterdir()} == {"home", "data.csv"}
    assert Path("data.csv").read_text() == "mine"


def test_the_command_exports_a_model_that_predict_takes_in_place_of_a_bank(bank, monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["fest", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        assert not ended.value.code
        return capsys.readouterr().out

    name = bank("binary-tree")
    table(5)[0].to_csv("new.csv", index=False)
    run(f"export {name} --out model.json")
    run("predict model.json new.csv --out labelled.json")
    assert {row["prediction"] for row in json.loads(Path("labelled.json").read_text("utf-8"))} <= {
        "stays",
        "won't stay",
    }
    assert "| r1 |" in run(f"export {name} --format rules")
    run(f"export {name}")
    assert Path(f"{name}-report.html").exists()


@pytest.mark.parametrize("name", ["binary-tree", "binary-scorecard", "numeric-scorecard"])
def test_a_bands_validation_result_is_marked_as_the_whole_cards(bank, name):
    fest.export(bank(name), "rules", "rules.md")
    checked = re.findall(r"\| ([^|]*\d validation rows?) \|", Path("rules.md").read_text("utf-8"))
    assert checked and {cell.startswith("whole card: ") for cell in checked} == {name.endswith("scorecard")}


def test_a_picture_says_when_it_has_no_font_for_a_character(bank, monkeypatch):
    drawn = []
    monkeypatch.setattr(Canvas, "png", lambda canvas, *_: drawn.append(canvas.svg(1, 1).decode()))
    version = fest.get_model(bank("text-tree"))
    # Egyptian hieroglyphs are in none of the fonts that FEST looks for.
    for task in ("Κέρδος é Ж", "\U00013000"):
        version.final.data.task = task
        picture(Outline(version), "png")
    assert [NO_FONT in text for text in drawn] == [False, True]
