"""Lists of words that go with the label and have one theme."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

import numpy as np
from scipy.stats import norm

from fest_engine.data.sentences import words
from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.features.feature import Proposal
from fest_engine.proposing.text.corpus import SMALL_WORDS, Corpus, is_content
from fest_engine.proposing.text.knowledge import knowledge
from fest_engine.proposing.text.meanings import Meanings
from fest_engine.proposing.text.style import in_column

LONGEST = 10
LEAST_STRENGTH = 2.0
# A word needs less evidence of its own where telling words of like meaning vouch for it.
LEAST_STRENGTH_IN_A_THEME = 1.5
MOST_LUCK = 0.4
MOST_WORDS = 400
HEAD_WORDS = 30
MOST_LISTS = 12
SINGLE_TERMS = 6
# Correlations with what is left to explain, and a z-score.
DECISIVE, DECISIVE_FUNCTION_WORD, BEYOND_LUCK = 0.25, 0.6, 4.5
MOST_TEXTS_WITH_A_CODE = 0.7
FEWEST_USES, NEARLY_ALL = 30, 0.97
# Luck is spread over a list's words and partly cancels, so it is not charged in full.
CHARGE = 0.3
MARK_FAMILIES = {"symbols": "*/&+#@%$£€¥=<>~^|", "marks that set off an aside or a pause": ":;([—–…"}

Group = tuple[str, np.ndarray]
"""A theme's name, and its terms as positions in the corpus, strongest first."""


def mine_word_lists(corpus: Corpus) -> list[Proposal]:
    english = corpus.brief.schema.language == "en"
    grammar: dict[str, list[str]] = knowledge()["grammar"] if english else {}
    proposals = [_grammar_list(corpus, name, entries) for name, entries in grammar.items()]
    if not len(corpus.terms):
        return proposals
    classes: dict[str, Callable[[str], bool]] = {
        f"some {name}": entries.__contains__ for name, entries in grammar.items()
    }
    classes |= {name: set(marks).__contains__ for name, marks in MARK_FAMILIES.items()}
    signs = (1,) if len(corpus.term_strengths) > 1 else (1, -1)
    for output, sign in product(range(len(corpus.term_strengths)), signs):
        strengths = sign * corpus.term_strengths[output]
        luck = _luck(strengths)
        order = np.argsort(-strengths, kind="stable")
        telling = order[((strengths > LEAST_STRENGTH) & (luck < MOST_LUCK))[order]]
        plausible = _those(corpus, order[strengths[order] > LEAST_STRENGTH_IN_A_THEME], is_content)[:MOST_WORDS]
        groups = [group for group in _themed(corpus, plausible) if np.isin(group[1], telling).sum() > 1]
        groups += [(name, _those(corpus, telling, belongs)) for name, belongs in classes.items()]
        lists = list(_apart(corpus, groups, output, sign))
        lists += [("", [term]) for term in _single_terms(corpus, telling, strengths)]
        for name, members in lists:
            # A word picked by luck owes all of its gain to the picking, and a real one about one nat.
            choices = CHARGE * float(sum(1 + luck[term] * strengths[term] ** 2 / 2 for term in members))
            proposals.append(_proposal(corpus, name, corpus.terms[members].tolist(), choices))
    # A count and a share of the same words would read as one feature given twice.
    held = {_arguments(feature.definition) for feature in corpus.brief.tried if feature.status == "active"}
    return [proposal for proposal in proposals if _arguments(proposal.definition) not in held]


def _single_terms(corpus: Corpus, telling: np.ndarray, strengths: np.ndarray) -> list[int]:
    decisive = _decisive(corpus, telling, strengths)[:SINGLE_TERMS]
    # "e1042 near" says no more than "e1042".
    plain = [
        term
        for term in _those(corpus, telling, _speaks_alone)[:SINGLE_TERMS]
        if corpus.terms[term].split()[0] not in corpus.terms[decisive]
    ]
    return plain + decisive


def _speaks_alone(term: str) -> bool:
    """A count of "a" or of "know what" may go with the label, but tells a reader nothing."""
    return is_content(term.split()[-1])


def _decisive(corpus: Corpus, terms: np.ndarray, strengths: np.ndarray) -> list[int]:
    """Codes, numbers and small words that say so much that they must mean something here, as "404" or "UK" can."""
    correlations = strengths / np.sqrt(len(corpus.residual))
    return [
        term
        for term, word in zip(terms, corpus.terms[terms], strict=True)
        if words(word) == [word]
        and not is_content(word)
        and correlations[term] > (DECISIVE_FUNCTION_WORD if word in SMALL_WORDS else DECISIVE)
        and strengths[term] > BEYOND_LUCK
        # How often nearly every text says "a" is a matter of style, and no code.
        and corpus.counts[:, term].nnz < MOST_TEXTS_WITH_A_CODE * len(corpus.texts)
    ]


def _grammar_list(corpus: Corpus, name: str, entries: list[str]) -> Proposal:
    """Or its one word that the texts really have: "intensifiers" is no name for the ending of "libc.so"."""
    places = np.flatnonzero(np.isin(corpus.terms, entries))
    uses = np.asarray(corpus.counts[:, places].sum(0)).ravel()
    if uses.sum() >= FEWEST_USES and uses.max() >= NEARLY_ALL * uses.sum():
        return _proposal(corpus, "", [corpus.terms[places[uses.argmax()]]], 0)
    return _proposal(corpus, name, entries, 0)


def _arguments(definition: str) -> str:
    return definition.partition("(")[2]


def _those(corpus: Corpus, terms: np.ndarray, belongs: Callable[[str], bool]) -> np.ndarray:
    return terms[[belongs(term) for term in corpus.terms[terms]]] if len(terms) else terms


def _apart(corpus: Corpus, groups: list[Group], output: int, sign: int) -> Iterator[tuple[str, list[int]]]:
    """The strongest lists that share no word. Left to overlap, they would all be built on the same few words."""
    trimmed = cache(lambda members: _worth_keeping(corpus, members, output, sign))
    taken: set[int] = set()
    for _ in range(MOST_LISTS):
        lists = [(*trimmed(tuple(term for term in terms if term not in taken)), name) for name, terms in groups]
        lists = [entry for entry in lists if len(entry[1]) > 1]
        if not lists:
            return
        _, members, name = max(lists, key=lambda entry: entry[0])
        taken.update(members)
        yield name or f'words like "{corpus.plain(corpus.completed(corpus.terms[members[0]]))}"', members


def _luck(strengths: np.ndarray) -> np.ndarray:
    """For each term, the share of those at least as strong that chance alone would give."""
    at_least_as_strong = len(strengths) - np.searchsorted(np.sort(strengths), strengths)
    return np.minimum(1, len(strengths) * norm.sf(strengths) / at_least_as_strong)


def _themed(corpus: Corpus, terms: np.ndarray) -> Iterator[Group]:
    """Groups of the terms, strongest first within each: near a known theme, or (unnamed) near a strong word."""
    if len(terms) < 2:
        return
    meanings = Meanings([*map(corpus.plain, corpus.terms[terms])], corpus.brief.schema.language)
    for name, members in meanings.by_theme().items():
        yield f"{name} words", terms[members]
    for place in range(min(HEAD_WORDS, len(terms))):
        yield "", terms[meanings.like(place)]


def _worth_keeping(corpus: Corpus, terms: tuple[int, ...], output: int, sign: int) -> tuple[float, list[int]]:
    """Each word in turn joins the list if it makes it stronger. Gives the list's strength too."""
    kept: list[int] = []
    total, best, tried = np.zeros(len(corpus.texts)), 0.0, list(terms[: 2 * LONGEST])
    for term, counts in zip(tried, corpus.counts[:, tried].toarray().T, strict=True):
        strength = sign * corpus.strengths(np.sqrt((total + counts) / corpus.evened_lengths)[:, None])[output, 0]
        if (strength > best or not kept) and len(kept) < LONGEST:
            kept.append(int(term))
            total, best = total + counts, strength
    return best, kept


def _proposal(corpus: Corpus, theme: str, entries: list[str], choices: float) -> Proposal:
    counts = np.asarray(corpus.counts[:, np.flatnonzero(np.isin(corpus.terms, entries))].sum(1)).ravel()
    as_count, as_share = np.abs(corpus.strengths(np.sqrt(np.column_stack([counts, counts / corpus.lengths])))).max(0)
    # A count is easier to check by eye, so a share has to be clearly stronger.
    function = "share" if as_share > 1.08 * as_count else "count"
    arguments = list(dict.fromkeys(map(corpus.completed, entries)))
    name = f'uses of "{arguments[0]}"' + " per word" * (function == "share")
    if theme in MARK_FAMILIES:
        function, arguments, name = "count_chars", ["".join(sorted(entries))], f"number of {theme}: {' '.join(entries)}"
    elif theme:
        name = f"{'share' if function == 'share' else 'number'} of {theme} ({', '.join(arguments)})"
    return Proposal(
        definition=f"{function}({quote_column(corpus.column)}, {', '.join(map(quote_text, arguments))})",
        judged=False,
        name=name + in_column(corpus.column),
        reason="its words go with what the model has yet to explain" if choices else "a general class of words",
        fitted_choices=round(choices, 1),
    )
