"""Whether two statements say the same thing."""

from collections.abc import Sequence

from fest_engine.data.sentences import words
from fest_engine.embeddings import embed
from fest_engine.judging.embedded import nli_model, reader_for

SIMILAR = 0.75
IMPLIED = 0.9
NEGATIONS = frozenset({"not", "no", "never", "none", "nothing", "without", "cannot", "neither", "nor", "non", "lacks"})


def is_negated(statement: str) -> bool:
    return sum(word in NEGATIONS or word.endswith("n't") for word in words(statement)) % 2 == 1


def same_meanings(
    new: Sequence[str], known: Sequence[str], language: str = "en", *, loosely: bool = False
) -> list[tuple[int, int]]:
    """Positions (in `new`, in `known`) of differently spelled statements that mean the same.

    Embeddings find the candidates, but they put "is warm" beside "is cold" and "is not warm". So each of the two
    must also imply the other; or `loosely`, one of them.
    """
    if not new or not known:
        return []
    cosines = embed(new, language) @ embed(known, language).T
    close = [
        (int(one), int(other))
        for one, other in zip(*(cosines >= SIMILAR).nonzero(), strict=True)
        if new[one] != known[other] and is_negated(new[one]) == is_negated(known[other])
    ]
    if not close:
        return []
    forwards = [(new[one], known[other]) for one, other in close]
    implied = nli_model(reader_for(language, [])).probabilities(
        forwards + [(second, first) for first, second in forwards]
    )
    deciding = max if loosely else min
    return [pair for place, pair in enumerate(close) if deciding(implied[place :: len(close)]) >= IMPLIED]
