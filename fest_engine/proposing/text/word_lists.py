"""Lists of words that go with the label and have one theme."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.stats import norm

from fest_engine.features.expressions import quote_column, quote_text
from fest_engine.features.feature import Proposal
from fest_engine.proposing.text.corpus import FUNCTION_WORDS, Corpus, is_content
from fest_engine.proposing.text.knowledge import knowledge
from fest_engine.proposing.text.style import in_column

LONGEST = 10
LEAST_STRENGTH = 1.5
MOST_LUCK = 0.7
MOST_WORDS = 400
NEAR_THEME = 0.3
NEAR_WORD = 0.27
HEAD_WORDS = 30
SINGLE_TERMS = 12
# Luck is spread over a list's words and partly cancels, so it is not charged in full.
CHARGE = 0.45
WORD_CLASSES: dict[str, Callable[[str], bool]] = {
    "small function words": lambda term: term in FUNCTION_WORDS,
    "-ly adverbs": lambda term: is_content(term) and term.endswith("ly") and len(term) > 5,
    "-ed verbs": lambda term: is_content(term) and term.endswith("ed") and len(term) > 4,
}


def mine_word_lists(corpus: Corpus) -> list[Proposal]:
    english = corpus.brief.schema.language == "en"
    grammar: dict[str, list[str]] = knowledge()["grammar"] if english else {}
    proposals = [_proposal(corpus, name, entries, 0) for name, entries in grammar.items()]
    if not len(corpus.terms):
        return proposals
    position = {term: place for place, term in enumerate(corpus.terms)}
    content = np.array([is_content(term) for term in corpus.terms])
    signs = (1,) if len(corpus.term_strengths) > 1 else (1, -1)
    for output, sign in ((output, sign) for output in range(len(corpus.term_strengths)) for sign in signs):
        strengths = sign * corpus.term_strengths[output]
        luck = _luck(strengths)
        telling = (strengths > LEAST_STRENGTH) & (luck < MOST_LUCK)
        order = np.argsort(-strengths, kind="stable")
        groups = list(_themed(corpus, order[(telling & content)[order]][:MOST_WORDS]))
        for name, entries in grammar.items():
            members = [position[entry] for entry in entries if entry in position and telling[position[entry]]]
            groups.append((f"some {name}", np.array(sorted(members, key=lambda term: -strengths[term]), int)))
        ranked = order[telling[order]]
        for name, belongs in WORD_CLASSES.items() if english else ():
            groups.append((name, np.array([term for term in ranked if belongs(corpus.terms[term])], int)))
        lists = [(name, _worth_keeping(corpus, members, output, sign)) for name, members in groups if len(members) > 1]
        lists = [(name, members) for name, members in lists if len(members) > 1]
        lists += [("", [term]) for term in ranked[:SINGLE_TERMS]]
        for name, members in lists:
            # A word picked by luck owes all of its gain to the picking, and a real one about one nat.
            choices = CHARGE * float(sum(1 + luck[term] * strengths[term] ** 2 / 2 for term in members))
            proposals.append(_proposal(corpus, name, corpus.terms[members].tolist(), choices))
    return proposals


def _luck(strengths: np.ndarray) -> np.ndarray:
    """For each term, the share of those at least as strong that chance alone would give."""
    at_least_as_strong = len(strengths) - np.searchsorted(np.sort(strengths), strengths)
    return np.minimum(1, len(strengths) * norm.sf(strengths) / at_least_as_strong)


def _themed(corpus: Corpus, terms: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Groups of the terms, strongest first within each: near a known theme, or near one of the strongest words."""
    if len(terms) < 2:
        return
    themes = {name: seeds.split() for name, seeds in knowledge()["themes"].items()}
    seeds = corpus.embed([word for words in themes.values() for word in words])
    # Single words all point much the same way. What is left once that is removed is their meaning.
    common = seeds.mean(0)
    vectors = _unit(corpus.embed(corpus.terms[terms].tolist()) - common)
    parts = np.split(seeds - common, np.cumsum([len(words) for words in themes.values()])[:-1])
    nearness = vectors @ _unit(np.array([part.mean(0) for part in parts])).T
    belongs = (nearness >= NEAR_THEME) & (nearness >= 0.8 * nearness.max(1, keepdims=True))
    for name, members in zip(themes, belongs.T, strict=True):
        yield f"{name} words", terms[members]
    for head, vector in zip(terms[:HEAD_WORDS], vectors, strict=False):
        yield (
            f'words like "{corpus.terms[head]}"',
            np.array([head, *terms[(vectors @ vector >= NEAR_WORD) & (terms != head)]]),
        )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _worth_keeping(corpus: Corpus, members: np.ndarray, output: int, sign: int) -> list[int]:
    """Each word in turn joins the list if it makes it stronger."""
    kept: list[int] = []
    total, best = np.zeros(len(corpus.texts)), 0.0
    for term, counts in zip(members[: 3 * LONGEST], corpus.counts[:, members[: 3 * LONGEST]].toarray().T, strict=True):
        strength = sign * corpus.strengths(np.sqrt(total + counts)[:, None])[output, 0]
        if (strength > best or not kept) and len(kept) < LONGEST:
            kept.append(int(term))
            total, best = total + counts, strength
    return kept


def _proposal(corpus: Corpus, theme: str, entries: list[str], choices: float) -> Proposal:
    counts = np.asarray(corpus.counts[:, np.flatnonzero(np.isin(corpus.terms, entries))].sum(1)).ravel()
    as_count, as_share = np.abs(corpus.strengths(np.sqrt(np.column_stack([counts, counts / corpus.lengths])))).max(0)
    # A count is easier to check by eye, so a share has to be clearly stronger.
    function = "share" if as_share > 1.08 * as_count else "count"
    name = f'uses of "{entries[0]}"' + " per word" * (function == "share")
    if theme:
        name = f"{'share' if function == 'share' else 'number'} of {theme} ({', '.join(entries)})"
    return Proposal(
        definition=f"{function}({quote_column(corpus.column)}, {', '.join(map(quote_text, entries))})",
        judged=False,
        name=name + in_column(corpus.column),
        reason="its words go with what the model has yet to explain" if choices else "a general class of words",
        fitted_choices=round(choices, 1),
    )
