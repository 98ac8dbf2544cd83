"""Looking for given words, phrases and characters in a text."""

import unicodedata

import numpy as np

from fest_engine.data.sentences import words
from fest_engine.errors import InputError
from fest_engine.features.expressions.families.style import count_characters
from fest_engine.features.expressions.function import Family, Function, Parameter, Quoted, Values
from fest_engine.features.expressions.printing import quote_text
from fest_engine.features.expressions.rows import Cells
from fest_engine.features.expressions.sql import sql_text
from fest_engine.features.expressions.tokens import Integers, tokens_of

MAX_COUNTED_CHARACTERS = 100


def _phrase(entry: str) -> str:
    stem = entry.strip().removesuffix("*")
    found = words(stem)
    if "*" in stem:
        raise InputError('A * stands only at the end, as in "worr*".')
    # "c++" would quietly count every "c".
    if not found or any(char in "#%@" or unicodedata.category(char).startswith("S") for char in stem):
        raise InputError(
            f"{quote_text(entry)} is not a word or a phrase. Look for symbols with contains() or count_chars()."
        )
    return " ".join(found) + "*" * (stem != entry.strip())


def _literal(value: str) -> str:
    if not value:
        raise InputError("There is nothing to look for. Put it between the quotes.")
    return value


def _character_set(characters: str) -> str:
    distinct = sorted(set(_literal(characters)))
    if len(distinct) > MAX_COUNTED_CHARACTERS:
        raise InputError(f"These are too many characters. Count at most {MAX_COUNTED_CHARACTERS} different ones.")
    return "".join(distinct)


def _places(cells: Cells, phrases: tuple[str, ...]) -> Integers:
    """A word that several entries match is found once."""
    return np.unique(np.concatenate([tokens_of(cells).find(phrase) for phrase in phrases]))


def _count(cells: Cells, *phrases: str) -> Integers:
    return tokens_of(cells).per_row(_places(cells, phrases))


def _share(cells: Cells, *phrases: str) -> Values:
    return _count(cells, *phrases) / tokens_of(cells).lengths


def _starts_with(cells: Cells, *phrases: str) -> Integers:
    tokens, places = tokens_of(cells), _places(cells, phrases)
    return tokens.per_row(places[places == tokens.starts[tokens.rows[places]]])


def _count_characters_sql(column: str, characters: str) -> str:
    counts = (f"length({column}) - length(replace({column}, {sql_text(char)}, ''))" for char in characters)
    return f"({' + '.join(counts)})"


LITERAL = Quoted('"exact string"', _literal)
WORD_LIST: tuple[Parameter, ...] = ("text", Quoted('"word"', _phrase))

FAMILY = Family(
    "text",
    'word lists: count share has starts_with (text, "word", "a phrase", "prefix*"); '
    'count_chars(text, "!?"); contains(text, "Exact string")',
    [
        Function("count", WORD_LIST, _count, phrase="count of {list}{where}", repeats=True, unit="count"),
        Function("share", WORD_LIST, _share, phrase="share of words among {list}{where}", repeats=True, unit="share"),
        Function(
            "has",
            WORD_LIST,
            lambda cells, *phrases: _count(cells, *phrases) > 0,
            phrase="mentions {list}{where}",
            repeats=True,
            yes_no=True,
        ),
        Function("starts_with", WORD_LIST, _starts_with, phrase="starts with {list}{where}", repeats=True, yes_no=True),
        Function(
            "count_chars",
            ("text", Quoted('"!?"', _character_set)),
            lambda cells, characters: count_characters(cells, characters.__contains__),
            _count_characters_sql,
            "count of the characters {list}{where}",
            unit="count",
        ),
        Function(
            "contains",
            ("text", LITERAL),
            lambda cells, literal: [literal in text for text in cells.strings],
            lambda column, literal: f"(instr({column}, {sql_text(literal)}) > 0)",
            "contains {list}{where}",
            yes_no=True,
        ),
    ],
)
