"""Cutting text into words and sentences."""

import re
import unicodedata
from functools import lru_cache

import sentencex

# Python does not count combining marks as letters, yet Indic scripts and decomposed accents are made of them.
MARKS = "".join(mark for mark in map(chr, range(0x300, 0x1E00)) if unicodedata.category(mark) in ("Mn", "Mc"))
# In scripts without spaces, a character (kana, Han) or a letter with its vowels (Thai, Lao, Burmese, Khmer) is a word.
_CHARACTERS, _SYLLABIC = "\u3040-\u30ff\u3400-\u9fff", "ก-ๆກ-ໆက-ဪក-ឳ"
_UNSPACED_WORD = rf"[{_CHARACTERS}]|(?=\w)[เ-ไເ-ໄ]?[{_SYLLABIC}][{MARKS}ะาำະາຳ]*"
_LETTER = rf"[^\W_{_CHARACTERS}{_SYLLABIC}]"
WORD = re.compile(rf"{_UNSPACED_WORD}|{_LETTER}+(?:[{MARKS}]+{_LETTER}*|'{_LETTER}+)*")
# What WORD finds in lower-case ASCII, in half the time.
_PLAIN_WORD = re.compile(r"[a-z0-9]++(?:'[a-z0-9]++)*+")
# "name: value" starts a line of its own, as a row's columns do.
_RUNS_ON = re.compile(r"(?<=,)[ \t]*\n\s*|(?<=\w)[ \t]*\n(?=[a-z]|I\b)(?![^\n:]{1,40}: )")
# Texts are made of stock sentences, as forms and listings are, if more than this share of their sentences recur.
STOCK_SHARE = 0.6
MOST_NAMES = 3


def words(text: str) -> list[str]:
    text = text.lower().replace("’", "'")
    return (_PLAIN_WORD if text.isascii() else WORD).findall(text)


@lru_cache(maxsize=32_768)
def sentences(text: str) -> tuple[str, ...]:
    """Each sentence is a verbatim part of the text, so that it can be quoted and highlighted."""
    found = (part.strip() for line in text.splitlines() for part in sentencex.segment("en", line))
    return tuple(sentence for sentence in found if sentence)


@lru_cache(maxsize=32_768)
def unwrapped_sentences(text: str) -> tuple[str, ...]:
    """Like `sentences`, but one goes on past a line's end where it plainly does: in wrapped mail, or after "Hi,"."""
    unwrapped, found, end = _RUNS_ON.sub(lambda gap: " " * len(gap[0]), text), [], 0
    for sentence in sentences(unwrapped):
        start = unwrapped.index(sentence, end)
        end = start + len(sentence)
        found.append(text[start:end])
    return tuple(found)


def is_unspaced(word: str) -> bool:
    """Whether it is one unit of a script that has no spaces, and so perhaps only part of a word."""
    return bool(re.fullmatch(_UNSPACED_WORD, word))


def is_all_letters(word: str) -> bool:
    return word.isalpha() or (bool(word) and all(unicodedata.category(letter)[0] in "LM" for letter in word))


def is_name(word: str) -> bool:
    """Whether a word in the middle of a sentence looks like a name or a number."""
    return word[0].isdigit() or (word[0].isupper() and word != "I")


@lru_cache(maxsize=131_072)
def skeleton(sentence: str) -> str:
    """The same for sentences that differ only in names, numbers and their first word, which may be a name."""
    found = WORD.findall(sentence)[1:]
    # In a headline, or where everything is in capitals, a capital marks no name.
    all_capitalised = sum(word[0].isupper() for word in found) > max(MOST_NAMES, len(found) / 2)
    kept = (word for word in found if not (word[0].isdigit() if all_capitalised else is_name(word)))
    return " ".join(kept) if len(found) > 2 else sentence
