"""Making what a model wrote about one sample into statements that can be asked of any sample.

Small models copy sentences and keep names, however they are told not to.
"""

import re
from collections.abc import Sequence

from fest_engine.data.sentences import sentences, words

LONGEST = 240
SHORTEST = 6
SHORTEST_COPY = 5

PLACE = re.compile(r",? ?\b(?:[Ii]n|[Ff]or) [Ss]ample A\b,?")
SUBJECT = re.compile(r"\b[Ss]ample A\b")
TRAILING_CONTRAST = re.compile(r",? \(?(?:while|whereas|unlike|but|compared (?:to|with)) .{0,40}\b[Ss]ample B\b.*")
COMPARISON = re.compile(r"\b[Ss]ample B\b|\b[Bb]oth samples\b")
NOT_A_FEATURE = re.compile(r"I(?:'m| am) (?:sorry|unable)|I (?:can't|cannot)|Sorry\b|The usual term\b|[{\[<]")
NAMED_SUBJECT = re.compile(r"(?:The )?([A-Z][a-z]+)(['’]s)? (([a-z]+)\b.*)")


def usable_statements(entries: Sequence[str]) -> list[str]:
    statements = []
    for entry in entries:
        if len(entry) > LONGEST or NOT_A_FEATURE.match(entry):
            continue
        text = SUBJECT.sub("the sample", PLACE.sub("", TRAILING_CONTRAST.sub("", entry))).strip(" .,;")
        if text.startswith(('"', "“")) and text.endswith(('"', "”")):
            text = text[1:-1].strip(" .,;")
        if len(text) >= SHORTEST and not COMPARISON.search(text):
            statements.append(text[0].upper() + text[1:] + ("" if text[-1] in "?!。" else "."))
    return list(dict.fromkeys(statements))


def without_name(statement: str, source: str, batch: Sequence[str]) -> str:
    """Replace a subject whose name belongs to the source alone. `batch` holds the source and the other samples."""
    named = NAMED_SUBJECT.fullmatch(statement)
    if not named or [text for text in batch if named[1].lower() in words(text)] != [source]:
        return statement
    # A first word has a capital anyway, so it is a name only if the source gives it one in mid-sentence.
    if not any(named[1] in sentence.split(" ", 1)[-1] for sentence in sentences(source)):
        return statement
    _, possessive, rest, next_word = named.groups()
    if possessive:
        return f"Its {rest}"
    # Of "The Ritz hotel is old" and "The Ritz is old", only the first goes on with a word that follows "the" elsewhere.
    return f"The {rest}" if any(_occurs(["the", next_word], text) for text in batch) else f"It {rest}"


def is_said_in(statement: str, text: str) -> bool:
    """Whether the text has the statement word for word, apart from a subject of up to two words."""
    predicate = words(statement)[2:]
    return len(predicate) >= SHORTEST_COPY and _occurs(predicate, text)


def _occurs(phrase: list[str], text: str) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(words(text))} "
