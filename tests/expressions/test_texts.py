import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fest_engine.features.expressions import Rows, parse, tokens
from support.expressions import COLUMNS, FRAME, values


def measure(source, text, reply="x"):
    return values(source, pd.DataFrame({"text": [text], "reply": [reply]}))[0]


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ('count(text, "cat")', "Cat, cats, CAT; concat", 2),
        ('count(text, "worr*", "worry")', "worry worried word wore", 2),
        ('count(text, "thank you*")', "Thank you, thank yours, thank", 2),
        ('count(text, "don\'t", "don")', "I don’t", 1),
        ('count(text, "東京")', "私は東京へ", 1),
        ('share(text, "I", "my")', "I lost my keys", 0.5),
        ('share(text, "I")', "...", None),
        ('has(text, "e-mail")', "An E-mail", 1),
        ('starts_with(text, "how to", "why")', '"How to win"', 1),
        ('starts_with(text, "why")', "And why", 0),
        ("words(text)", "It's 5 o'clock", 3),
        ("characters(text)", "né😀", 3),
        ("sentences(text)", "Dr. Lee came. He left!", 2),
        ("paragraphs(text)", "a\n\n \nb\r\nc", 3),
        ("word_length(text)", "a bcd", 2),
        ("sentence_length(text)", "Stop. We are here.", 2),
        ("sentence_length_spread(text)", "Stop. We are here.", 1),
        ("long_word_share(text)", "simple complex", 0.5),
        ("distinct_word_share(text)", "a b a a", 0.5),
        ("capital_share(text)", "ÉAbc 12", 0.5),
        ("all_caps_words(text)", "I said NO to B2 and the USA", 2),
        ("capitalised_share(text)", "Then I met Ann. She said I'm OK.", 1 / 8),
        ("long_names(text)", "At the École Normale Supérieure I met Ann, Bo, Cy and Di Lee.\nNo MORE NEW YORK", 1),
        ("typed_dashes(text)", "so - well--yes- no -maybe\n- a bullet, e-mail, at -5 — 3-4", 4),
        ("digit_share(text)", "a 12", 0.5),
        ("numbers(text)", "1,200.50 or 3, 4", 3),
        ("longest_number(text)", "call 0800123 or 1,000", 7),
        ("links(text)", "HTTPS://www.example.org and www.example.com", 2),
        ("emoji(text)", "👍🏽 🇫🇷 👨\u200d👩\u200d👧 é", 3),
        ("contractions(text)", "It's Ann's, we’re sure, isn't it", 3),
        ("punctuation_share(text)", "a, “", 0.5),
    ],
)
def test_a_text_is_measured_as_documented(source, text, expected):
    assert measure(source, text) == expected


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("overlap", 7 / 10),
        ("phrase_overlap", 5 / 9),
        ("unshared_words", 3),
        ("unshared_numbers", 1),
        ("unshared_names", 1),
    ],
)
def test_two_texts_are_compared_as_documented(function, expected):
    text, reply = "We paid Ann 1,000 and Bob 20 in May", "in may we paid ann 1,000, that is 1000"
    assert measure(f"{function}(text, reply)", text, reply) == expected


def test_order_and_spelling_are_compared_apart():
    assert measure("same_order(text, reply)", "dog bites man", "man bites dog") == pytest.approx(1 / 3)
    assert measure("same_order(text, reply)", "the dog bites", "The dog, then, bites") == pytest.approx(6 / 7)
    assert measure("spelling_overlap(text, reply)", "walks", "walked") == pytest.approx(2 / 5)


def test_a_phrase_never_runs_into_the_next_row():
    frame = pd.DataFrame({"text": ["thank", "you thank"], "reply": ["thank you", "thank you"]})
    assert values('has(text, "thank you")', frame) == [0, 0]
    assert values("phrase_overlap(text, reply)", frame) == [None, 0]


@given(st.lists(st.lists(st.sampled_from("abcdefghijkl"), min_size=1, max_size=50), min_size=1, max_size=3))
def test_word_variety_is_the_mean_over_windows_of_twenty(texts):
    def slowly(words):
        windows = [words[start : start + 20] for start in range(max(1, len(words) - 19))]
        return np.mean([len(set(window)) / len(window) for window in windows])

    frame = pd.DataFrame({"text": [" ".join(words) for words in texts]})
    assert values("distinct_word_share(text)", frame) == pytest.approx([slowly(words) for words in texts])


def test_each_text_is_cut_into_words_once(monkeypatch):
    seen = []
    monkeypatch.setattr(tokens, "words", lambda text: seen.append(text) or text.split())
    rows = Rows(FRAME)
    for part in (rows.take([0, 1, 2, 3]), rows, rows.take([5]), rows.take(FRAME.a > 0).take([0])):
        for source in ('has(text, "we")', "words(text)"):
            parse(source, COLUMNS).evaluate(part, {})
    assert len(seen) == len(FRAME)


def test_changing_a_result_does_not_change_the_next():
    expression, rows = parse("characters(text)", COLUMNS), Rows(FRAME)
    expression.evaluate(rows, {})[:] = -1
    assert expression.evaluate(rows, {})[0] == len(FRAME.text[0])


@pytest.mark.parametrize(
    ("source", "unit"),
    [
        ("abs(words(a) - words(b))", "count"),
        ("overlap(a, b) + overlap(b, a)", "share"),
        ("words(a) - words(b)", "number"),
        ("words(a) + overlap(a, b)", "number"),
    ],
)
def test_a_sum_or_a_gap_keeps_its_parts_unit(source, unit):
    assert parse(source, {"a": "text", "b": "text"}).unit == unit
