"""From a sentence of the data to shorter, more general statements."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from fest_engine.data.sentences import is_name
from fest_engine.proposing.text.corpus import is_content

PHRASE_OPENERS = {
    "about", "above", "across", "after", "and", "as", "at", "because", "before", "but", "by", "during", "for", "from",
    "if", "in", "instead", "into", "of", "on", "once", "only", "or", "since", "so", "than", "that", "through",
    "throughout", "to", "under", "until", "when", "where", "which", "while", "with", "within", "without",
}  # fmt: skip
LINKING_VERBS = {"is", "are", "was", "were", "be", "being", "been", "remains", "stays", "grows", "seems", "feels"}
BEFORE_NOUNS = PHRASE_OPENERS | {"a", "an", "the", "its", "their", "his", "her", "my", "our", "no", "has", "have"}
ADJECTIVE = re.compile(r".{3,}(ic|ous|ive|able|ible|less|ful|ile|ish)|.+-.+ed")
TOKEN = re.compile(r"[\w'’-]+|[,;:]")
MARKUP = re.compile(r"</?\w[^<>]*>|&#?\w+;")
LONGEST_WORDS = 14


def without_named_subject(sentence: str, *, first_word_is_name: bool) -> str:
    """'The Orla sleeps by day.' becomes 'It sleeps by day.'"""
    first, *rest = sentence.split()
    if not rest or not (first_word_is_name or (first == "The" and is_name(rest[0]))):
        return sentence
    name, rest = " ".join([first, *takewhile(is_name, rest)]), list(dropwhile(is_name, rest))
    if name.endswith(("'s", "’s", "s'", "s’")):
        return " ".join(["Their", *rest])
    singular = bool(rest) and (rest[0].endswith("s") or not name.endswith("s"))
    return " ".join([("It" if first == "The" else "Someone") if singular else "They", *rest])


def shortenings(sentence: str) -> list[str]:
    """The sentence without its names, cut off before each of its later phrases, and whole."""
    tokens = TOKEN.findall(MARKUP.sub(" ", sentence))
    named = [place for place, token in enumerate(tokens) if place and is_name(token)]
    ends = [place for place, token in enumerate(tokens) if token.lower() in PHRASE_OPENERS or token in ",;:"]
    found = []
    for end in [*ends, len(tokens)]:
        kept = tokens[:end]
        complete = end == len(tokens) or (end >= 3 and is_content(kept[-1].lower().replace("-", "")))
        if complete and 2 <= end <= LONGEST_WORDS and not (named and named[0] < end):
            found.append(re.sub(r" ([,;:])", r"\1", " ".join(kept)) + ".")
    return found


def key_claims(sentences: Sequence[str]) -> list[str]:
    """A claim for each describing word and each thing that the sentences speak of."""
    claims = []
    for sentence in sentences:
        tokens = ["", *TOKEN.findall(MARKUP.sub(" ", sentence)), ","]
        for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if not word.islower() or not is_content(word.replace("-", "")):
                continue
            ends_phrase = after in PHRASE_OPENERS or after in ",;:"
            if ADJECTIVE.fullmatch(word) or (before in LINKING_VERBS and ends_phrase):
                claims.append(f"It is {word}.")
            elif before in BEFORE_NOUNS and before != "to" and ends_phrase:
                claims.append(topic(word))
    return list(dict.fromkeys(claims))


def topic(subject: str) -> str:
    return f"This text is about {subject}."
