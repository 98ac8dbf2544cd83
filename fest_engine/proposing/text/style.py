"""General measurements of how a text is written, and of how two texts relate."""

from itertools import permutations

from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.features.feature import Proposal

MEASURES = (
    "words", "characters", "sentences", "paragraphs", "word_length", "sentence_length", "sentence_length_spread",
    "long_word_share", "distinct_word_share", "capital_share", "all_caps_words", "capitalised_share", "digit_share",
    "numbers", "longest_number", "links", "emoji", "contractions", "punctuation_share", "long_names", "typed_dashes",
)  # fmt: skip
MARKS = {
    "exclamation marks": "!", "question marks": "?", "commas": ",", "colons": ":", "semicolons": ";",
    "opening brackets": "([", "hyphens": "-", "long dashes": "—–", "straight quotation marks": '"',
    "curly quotes and apostrophes": "“”‘’", "currency signs": "$£€¥", "percent signs": "%", "asterisks": "*",
    "slashes": "/", "ampersands and plus signs": "&+", "hash signs": "#", "at signs": "@",
}  # fmt: skip
# Each with the name of its sum over both directions.
RELATIONS = {
    "overlap": "share of the words in {0} that are also in {1}, plus the same the other way round",
    "phrase_overlap": "share of the two-word phrases in {0} that are also in {1}, plus the same the other way round",
    "unshared_words": "count of words that are in only one of {0} and {1}",
    "unshared_numbers": "count of numbers (such as 250) that are in only one of {0} and {1}",
    "unshared_names": "count of names that are in only one of {0} and {1}",
}
MUTUAL_RELATIONS = ("same_order", "spelling_overlap")
REASON = "a general measure of style"


def style_measures(column: str) -> list[Proposal]:
    text, where = quote_column(column), in_column(column)
    found = [(f"{measure}({text})", "") for measure in MEASURES]
    found += [
        (f"count_chars({text}, {quote_text(marks)})", f"number of {name}{where}") for name, marks in MARKS.items()
    ]
    found.append((f'contains({text}, "...")', f"has an ellipsis{where}"))
    return [Proposal(definition=definition, name=name, judged=False, reason=REASON) for definition, name in found]


def relation_measures(columns: list[str]) -> list[Proposal]:
    pairs = [(quote_column(first), quote_column(second)) for first, second in permutations(columns, 2)]
    found = [(f"{relation}({first}, {second})", "") for first, second in pairs for relation in RELATIONS]
    for first, second in (pair for pair in pairs if pair[0] < pair[1]):
        gap = f"how many more words the longer of {first} and {second} has"
        found += [(f"abs(words({first}) - words({second}))", gap)]
        found += [(f"{relation}({first}, {second})", "") for relation in MUTUAL_RELATIONS]
        found += [
            (f"{relation}({first}, {second}) + {relation}({second}, {first})", name.format(first, second))
            for relation, name in RELATIONS.items()
        ]
    return [
        Proposal(definition=definition, name=name, judged=False, reason="how the two texts relate")
        for definition, name in found
    ]


def in_column(column: str) -> str:
    return "" if column == "text" else f" in {column}"
