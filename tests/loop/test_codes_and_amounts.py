"""Cues in a text that are not ordinary words."""

import numpy as np
import pandas as pd
import pytest

import fest_engine as fest
from fest_engine.data.language import detect_language
from fest_engine.features.expressions import Rows, parse
from fest_engine.loop import evolving, run
from support.reviews import make_bank

ROWS = 300
FILLER = ["river", "copper", "violet", "harbour", "maple", "garnet", "willow", "pixel", "orbit", "stone", "tango"]


@pytest.fixture(autouse=True)
def no_statements(monkeypatch):
    monkeypatch.setattr(run, "JUDGING_SHARE", 0)


def learned(cues, labels):
    rng = np.random.default_rng(0)
    texts = [f"{' '.join(rng.choice(FILLER, 5))} {cue} {' '.join(rng.choice(FILLER, 4))}" for cue in cues]
    make_bank(pd.DataFrame({"text": texts, "label": np.where(labels, "yes", "no")}), "b")
    fitted = fest.evolve("b").finished()
    assert fitted.validation.value > 0.95
    return [feature.definition for feature in fitted.features]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('number_after(text, "$")', [1200.5, np.nan, np.nan]),
        ('number_after(text, "e")', [np.nan, 5414, np.nan]),
        ('number_after(text, "code")', [np.nan, 7, np.nan]),
        ("largest_number(text)", [1200.5, 5414, np.nan]),
    ],
)
def test_a_number_is_read_from_a_text(source, expected):
    rows = Rows(pd.DataFrame({"text": ["3 chairs, $ or $1,200.50 and $4", "Code: 7, E5414", "none"]}, dtype="str"))
    assert parse(source, {"text": "text"}).evaluate(rows, {}) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("2.345,60 EUR", 2345.6), ("12,50 €", 12.5), ("1 234,50", 1234.5), ("25.000 €", 25_000), ("€ 25.000.", 25_000),
        ("1.234.567,- €", 1_234_567), ("1'234.50", 1234.5), ("$1,23,456", 123_456), ("1,234", 1234), ("2.345", 2.345),
        ("1,2,3", 3), ("room 5 100 people", 100), ("4,20 kr, then", 4.2),
        ("192.168.100.200", 192.168), ("May 12 300 European", 300), ("Q3 450 eur", 450), ("sizes 8,10", 10),
    ],
)  # fmt: skip
def test_an_amount_is_read_in_any_countrys_spelling(written, value):
    rows = Rows(pd.DataFrame({"text": [f"Sum: {written}"]}, dtype="str"))
    assert parse("largest_number(text)", {"text": "text"}).evaluate(rows, {}) == [value]
    if written[0].isdigit() and written != "1,2,3":
        assert parse('number_after(text, "sum")', {"text": "text"}).evaluate(rows, {}) == [value]


def test_the_size_of_an_amount_is_found():
    amounts = np.random.default_rng(1).integers(100, 1000, ROWS)
    assert learned([f"order 9999 for ${amount}" for amount in amounts], amounts > 500) == ['number_after(text, "$")']


@pytest.mark.parametrize("codes", [["UK", "DE", "FR"], ["x17", "y17", "z17"]])
def test_a_short_word_or_a_code_that_decides_is_found(codes):
    cues = np.random.default_rng(1).choice(codes, ROWS)
    assert learned([f"{cue} today" for cue in cues], cues == codes[0]) == [f'count(text, "{codes[0].lower()}")']


def test_stock_sentences_get_a_model_of_words_when_the_time_is_up(monkeypatch):
    monkeypatch.setattr(evolving.Run, "should_stop", lambda *_: True)
    rng = np.random.default_rng(1)
    parts = rng.choice(FILLER, (ROWS, 3))
    texts = [f"The lid is {lid}. The box is {box}. The strap is {strap}." for lid, box, strap in parts]
    make_bank(pd.DataFrame({"text": texts, "label": (parts == "copper").any(1)}), "b")
    fitted = fest.evolve("b").finished()
    assert "time budget" in fitted.stopped_because and "copper" in fitted.features[0].definition


def test_a_mix_of_languages_is_not_taken_for_english():
    messages = [
        "Die Datei konnte nicht geöffnet werden, weil sie gesperrt ist.",
        "Le fichier ne peut pas être ouvert parce qu'il est verrouillé.",
        "No se puede abrir el archivo porque está bloqueado.",
        "Impossibile aprire il documento perché è bloccato.",
    ]
    assert detect_language(pd.Series(messages * 50)) != "en"
