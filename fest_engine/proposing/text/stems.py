"""English words that differ only in their ending, so that a list can hold them all in one entry."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Set

from fest_engine.embeddings import embed
from fest_engine.features.expressions.tokens import LAST_CHARACTER

SHORTEST_STEM = 4
ENDING = re.compile(
    r"[eiy]?(?:[bdglmnprt](?=ed|ing|er))?"
    r"(?:|'s|e?s|ed|ings?|ly|(?:at)?ions?|ous(?:ly)?|ness|ments?|ers?|est|ful|ive|al(?:ly)?|[ae]nce|able)"
)
# Of all uses of words that start with the stem. The rest are slips of the pen and rare strangers.
LEAST_SHARE_IN_FAMILY = 0.95
# A plain word is easier to read, so its other forms have to be worth the star.
LEAST_SHARE_OF_OTHER_FORMS = 0.1
# These endings keep a word's meaning. Another may not: "shower" is no form of "show".
INFLECTION = re.compile(r"(?:[bdglmnprt]?(?:ed|ing)|e?(?:'s|s|ly)?)")
LEAST_LIKENESS = 0.45


def stems(uses: Counter[str], unrelated: Set[str]) -> dict[str, str]:
    """For each word that has a family, the entry that matches it, such as "luxur*". Commoner words come first."""
    vocabulary, entries = sorted(uses), dict[str, str]()

    def starting_with(stem: str) -> list[str]:
        return vocabulary[bisect_left(vocabulary, stem) : bisect_left(vocabulary, stem + LAST_CHARACTER)]

    for word, count in uses.most_common():
        if word in entries or word in unrelated or not word.isalpha() or count < 2:
            continue
        for length in (n for n in range(SHORTEST_STEM, len(word) + 1) if ENDING.fullmatch(word[n:])):
            matched = starting_with(word[:length])
            forms = [form for form in matched if ENDING.fullmatch(form[length:]) and form not in unrelated]
            total = sum(uses[form] for form in forms)
            if total < LEAST_SHARE_IN_FAMILY * sum(uses[form] for form in matched) or entries.keys() & matched:
                continue
            if total - count >= max(2, LEAST_SHARE_OF_OTHER_FORMS * total):
                stem = os.path.commonprefix([form for form in forms if uses[form] > 0.02 * total])  # noqa: RUF071
                entries.update(dict.fromkeys([word, *starting_with(stem)], f"{stem}*"))
            break
    mixed = _mixed_families(entries, uses)
    return {word: entry for word, entry in entries.items() if entry not in mixed}


def _mixed_families(entries: dict[str, str], uses: Counter[str]) -> set[str]:
    """The entries that would often count a word of another meaning than their commonest."""
    commonest = {entry: word for word, entry in reversed(entries.items())}
    doubtful = [
        word
        for word, entry in entries.items()
        if uses[word] > (1 - LEAST_SHARE_IN_FAMILY) * uses[commonest[entry]]
        and not all(INFLECTION.fullmatch(form[len(entry) - 1 :]) for form in (word, commonest[entry]))
    ]
    if not doubtful:
        return set()
    likeness = (embed(doubtful) * embed([commonest[entries[word]] for word in doubtful])).sum(1)
    return {entries[word] for word, alike in zip(doubtful, likeness, strict=True) if alike < LEAST_LIKENESS}
