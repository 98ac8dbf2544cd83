"""Cutting text into words and sentences."""

import re
from functools import lru_cache

import sentencex

# Scripts written without spaces (kana, Han) count each character as a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:'[^\W_]+)*")


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=32_768)
def sentences(text: str) -> tuple[str, ...]:
    """Each sentence is a verbatim part of the text, so that it can be quoted and highlighted."""
    found = (part.strip() for line in text.splitlines() for part in sentencex.segment("en", line))
    return tuple(sentence for sentence in found if sentence)
