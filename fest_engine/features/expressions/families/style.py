"""How a text is written, whatever it says."""

import math
import re
import unicodedata
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fest_engine.data.sentences import WORD, sentences, words
from fest_engine.features.expressions.function import Family, Function, Values, unit_in
from fest_engine.features.expressions.rows import Cells
from fest_engine.features.expressions.tokens import tokens_of

LONG_WORD = 7
LONG_NAME = 3
VARIETY_WINDOW = 20
TEXTS_AT_ONCE = 5000

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
LINK = re.compile(r"(?:https?://|www\.)\S+")
# A hyphen that opens a line is a bullet, and one before a digit may be a minus sign.
TYPED_DASH = re.compile(r"(?<=[^\s-])(?: ?--+| -(?!\d)|-(?= ))")
ENDS_A_NAME = re.compile(r"[^\w'’ -]")
PICTURE = "[\U0001f300-\U0001faff\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23e9-\u23fa][\ufe0f\U0001f3fb-\U0001f3ff]?"
# A flag is two code points, and a family is several joined ones.
EMOJI = re.compile(f"[\U0001f1e6-\U0001f1ff]{{2}}|{PICTURE}(?:\u200d{PICTURE})*")
# After other words, 's is usually a possessive.
CONTRACTION = re.compile(r".+(?:n't|'re|'ve|'ll|'d|'m)|(?:it|he|she|that|there|here|what|who|where|how|let)'s")


def _each(measure: Callable[[str], float]) -> Callable[[Cells], Values]:
    return lambda cells: np.array([measure(text) for text in cells.strings], dtype=np.float64)


def _matches(pattern: re.Pattern[str]) -> Callable[[Cells], Values]:
    return _each(lambda text: len(pattern.findall(text)))


def _word_count(cells: Cells) -> NDArray:
    return tokens_of(cells).lengths


def _mean_by_word(weigh: Callable[[str], float]) -> Callable[[Cells], Values]:
    return lambda cells: tokens_of(cells).total_by_word(weigh) / _word_count(cells)


def _sentences(cells: Cells) -> NDArray[np.object_]:
    return np.fromiter(map(sentences, cells.strings), dtype=object, count=len(cells))


def _sentence_count(cells: Cells) -> NDArray:
    return np.array([len(parts) for parts in cells.shared(_sentences)])


def _length_spread(parts: tuple[str, ...]) -> float:
    if len(parts) < 2:
        return 0
    lengths = [len(words(part)) for part in parts]
    return math.sqrt(len(lengths) * sum(n * n for n in lengths) - sum(lengths) ** 2) / len(lengths)


def _cased_words(text: str) -> list[str]:
    return WORD.findall(text.replace("’", "'"))


def names(cells: Cells) -> NDArray[np.object_]:
    """Each row's capitalised words that do not open a sentence, other than "I" and words in all capitals."""

    def within(parts: tuple[str, ...]) -> tuple[str, ...]:
        later = (word for part in parts if not part[1:].islower() for word in _cased_words(part)[1:])
        return tuple(word for word in later if word[0].isupper() and not word.isupper() and word[:2] != "I'")

    return np.fromiter(map(within, cells.shared(_sentences)), dtype=object, count=len(cells))


def _capitalised_share(cells: Cells) -> Values:
    return np.array([len(found) for found in cells.shared(names)]) / _word_count(cells)


def _long_names(text: str) -> int:
    runs = (
        groupby(stretch.split(), lambda word: word[:2].istitle() and word[1:2].islower())
        for stretch in ENDS_A_NAME.split(text)
    )
    return sum(capitalised and len(list(run)) >= LONG_NAME for found in runs for capitalised, run in found)


def _all_caps_words(text: str) -> int:
    if text[1:].islower():
        return 0
    return sum(sum(map(str.isupper, word)) > 1 for word in filter(str.isupper, _cased_words(text)))


def _longest_number(text: str) -> int:
    return max((sum(map(str.isdecimal, number)) for number in NUMBER.findall(text)), default=0)


def _distinct_word_share(cells: Cells) -> Values:
    """The mean over every window of words. A word counts in the windows that hold it but not its previous use."""
    tokens = tokens_of(cells)
    order = tokens.places_by_word
    again = tokens.ids[order[1:]] == tokens.ids[order[:-1]]
    earliest = np.zeros(len(order), dtype=np.int64)
    earliest[order[1:][again]] = order[:-1][again] + 1
    widths = np.minimum(tokens.lengths, VARIETY_WINDOW)
    windows = tokens.lengths - widths + 1
    places = np.arange(len(order))
    np.maximum(earliest, places - (VARIETY_WINDOW - 1), out=earliest)
    np.maximum(earliest, tokens.starts[tokens.rows], out=earliest)
    latest = np.minimum(places, (tokens.starts + windows - 1)[tokens.rows], out=places)
    return tokens.total(np.maximum(latest - earliest + 1, 0)) / (windows * widths)


def count_characters(cells: Cells, wanted: Callable[[str], bool]) -> Values:
    """Asks `wanted` once for each distinct character of a batch."""
    texts, counts = cells.strings, np.zeros(len(cells))
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        batch = texts[start : start + TEXTS_AT_ONCE]
        codes = np.frombuffer("".join(batch).encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
        verdicts = np.bincount(codes).astype(bool)
        verdicts[verdicts] = [wanted(chr(code)) for code in np.flatnonzero(verdicts)]
        ends = np.cumsum([0, *map(len, batch)])
        counts[start : start + len(batch)] = np.diff(np.searchsorted(np.flatnonzero(verdicts[codes]), ends))
    return counts


_characters = _each(len)


def _character_share(wanted: Callable[[str], bool]) -> Callable[[Cells], Values]:
    return lambda cells: count_characters(cells, wanted) / cells.shared(_characters)


def _measure(name: str, phrase: str, measure: Callable[[Cells], Any], sql: Callable | None = None) -> Function:
    return Function(name, ("text",), lambda cells: cells.shared(measure), sql, phrase + "{where}", unit=unit_in(phrase))


MEASURES = [
    _measure("words", "number of words", _word_count),
    _measure("characters", "number of characters", _characters, "length({})".format),
    _measure("sentences", "number of sentences", _sentence_count),
    _measure(
        "paragraphs", "number of paragraphs", _each(lambda text: sum(map(bool, map(str.strip, text.splitlines()))))
    ),
    _measure("word_length", "letters per word", _mean_by_word(len)),
    _measure("sentence_length", "words per sentence", lambda cells: _word_count(cells) / _sentence_count(cells)),
    _measure(
        "sentence_length_spread",
        "spread of sentence lengths",
        lambda cells: np.array([_length_spread(parts) for parts in cells.shared(_sentences)]),
    ),
    _measure(
        "long_word_share",
        f"share of words with {LONG_WORD} or more letters",
        _mean_by_word(lambda word: len(word) >= LONG_WORD),
    ),
    _measure("distinct_word_share", "variety of words", _distinct_word_share),
    _measure(
        "capital_share",
        "share of letters that are capitals",
        lambda cells: count_characters(cells, str.isupper) / count_characters(cells, str.isalpha),
    ),
    _measure("all_caps_words", "number of words in all capitals", _each(_all_caps_words)),
    _measure("capitalised_share", "share of words capitalised mid-sentence (names)", _capitalised_share),
    _measure(
        "long_names", f"number of long names ({LONG_NAME} or more capitalised words in a row)", _each(_long_names)
    ),
    _measure("digit_share", "share of characters that are digits", _character_share(str.isdecimal)),
    _measure("numbers", "count of numbers", _matches(NUMBER)),
    _measure("longest_number", "number of digits in the longest number", _each(_longest_number)),
    _measure("links", "number of links", _each(lambda text: len(LINK.findall(text.lower())))),
    _measure("typed_dashes", "number of hyphens used as dashes", _matches(TYPED_DASH)),
    _measure("emoji", "number of emoji", _each(lambda text: 0 if text.isascii() else len(EMOJI.findall(text)))),
    _measure(
        "contractions",
        "number of contractions",
        lambda cells: tokens_of(cells).total_by_word(lambda word: "'" in word and bool(CONTRACTION.fullmatch(word))),
    ),
    _measure(
        "punctuation_share",
        "share of characters that are punctuation",
        _character_share(lambda character: unicodedata.category(character).startswith("P")),
    ),
]

FAMILY = Family("text", f"style: {' '.join(measure.name for measure in MEASURES)} (text)", MEASURES)
