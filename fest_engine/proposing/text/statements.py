"""Statements worth a judge's time."""

from collections.abc import Iterator
from itertools import chain, permutations, zip_longest

import numpy as np

from fest_engine.data.sentences import sentences, words
from fest_engine.features.feature import Proposal
from fest_engine.features.sameness import is_negated
from fest_engine.features.statements import other_wordings, relation
from fest_engine.models.problem import outcomes
from fest_engine.proposing.text.corpus import Corpus, is_content
from fest_engine.proposing.text.generalising import key_claims, topic
from fest_engine.proposing.text.knowledge import knowledge
from fest_engine.proposing.text.recurring import Recurring
from fest_engine.proposing.text.summarising import summarise

MOST_THEMES = 4
MOST_EMBEDDED = 1500
OPENING_CHARACTERS = 600
SIMILAR_PROXY = 0.9
MEANINGLESS_LABELS = frozenset({"true", "false", "yes", "other", "first", "second", "left", "right"})


def mine_statements(corpus: Corpus, columns: list[str]) -> list[Proposal]:
    brief = corpus.brief
    tried = {feature.definition for feature in brief.tried}
    first = list(_relations(columns))
    if (recurring := Recurring(corpus)).is_most_of_the_text:
        first += _from_recurring(corpus, recurring)
        if any(proposal.definition not in tried for proposal in first):
            return first
    first += _from_labels(corpus)
    general = _general(corpus, tried)
    sources = (_rewordings(corpus), _basic(), general[::2], general[1::2], _from_texts(corpus))
    mixed = chain(first, filter(None, chain.from_iterable(zip_longest(*sources))))
    fresh = {proposal.definition: proposal for proposal in mixed if proposal.definition not in tried}
    return list(fresh.values())[: brief.limit]


def _statement(definition: str, reason: str, **more: object) -> Proposal:
    return Proposal.model_validate({"definition": definition, "judged": True, "reason": reason} | more)


def _relations(columns: list[str]) -> Iterator[Proposal]:
    for premise, conclusion in permutations(columns[:3], 2):
        yield _statement(relation(premise, conclusion), "one text may follow from the other")


def _from_recurring(corpus: Corpus, recurring: Recurring) -> Iterator[Proposal]:
    brief, seen = corpus.brief, list[set[int]]()
    for split in recurring.splits(outcomes(brief.target, brief.schema)):
        side, theme = set(split.sides[0]), {*split.sides[0], *split.sides[1]}
        # With two classes a theme has one distinction, and a second way to cut it is only a noisier copy.
        if any(earlier <= theme if brief.schema.target == "binary" else earlier == side for earlier in seen):
            continue
        seen.append(side)
        rows = np.flatnonzero(recurring.present[:, split.sides[0]].any(1))[:5]
        for statement in summarise(corpus, recurring.sentences, split):
            reason = "it sums up sentences that recur and go with the label"
            yield _statement(statement, reason, sample_ids=list(brief.views[0].index[rows]))
        if len(seen) >= MOST_THEMES * brief.residual.shape[1]:
            return


def _from_labels(corpus: Corpus) -> list[Proposal]:
    schema = corpus.brief.schema
    names = [] if schema.pair else [" ".join(words(name)) for name in schema.classes]
    names = [name for name in names if name.replace(" ", "").isalpha() and len(name) > 2]
    # Of two classes, a negated name only repeats the other.
    names = [name for name in names if name not in MEANINGLESS_LABELS and not (is_negated(name) and len(names) < 3)]
    forms = [f"The writer {name}." if name.startswith(("has ", "is ")) else topic(name) for name in names]
    forms += [f"Overall, the text is {name}." for name in names if " " not in name]
    return [_statement(form, "it restates a label") for form in forms]


def _basic() -> list[Proposal]:
    return [_statement(statement, "a basic question about tone") for statement in knowledge()["basic_statements"]]


def _rewordings(corpus: Corpus) -> list[Proposal]:
    found, general = [], knowledge()["statements"]
    for feature in (
        feature for feature in corpus.brief.in_use if feature.kind == "judged" and "{" not in feature.definition
    ):
        old = feature.definition
        forms = other_wordings(old)
        forms += [general[place] for place in np.argsort(-corpus.embed(general) @ corpus.embed([old])[0])[:3]]
        found.append([_statement(form, f"another wording of {feature.id}", parent=feature.id) for form in forms])
    return list(filter(None, chain.from_iterable(zip_longest(*found))))


def _general(corpus: Corpus, tried: set[str]) -> list[Proposal]:
    statements = [statement for statement in knowledge()["statements"] if statement not in tried]
    reason = "the samples nearest to it in meaning go with what the model has yet to explain"
    return [_statement(statement, reason) for statement in _most_promising(corpus, statements)]


def _from_texts(corpus: Corpus) -> list[Proposal]:
    """Claims about telling words. A freely written sentence would make no sense away from its text, so none is used."""
    if not len(corpus.terms):
        return []
    strengths = np.abs(corpus.term_strengths).max(0)
    telling = {corpus.terms[term]: strengths[term] for term in np.argsort(-strengths)[:200] if strengths[term] > 3}
    telling = {term: strength for term, strength in telling.items() if all(map(is_content, term.split()))}
    found = {sentence for text in corpus.texts[:MOST_EMBEDDED] for sentence in sentences(text) if len(sentence) < 200}

    def density(sentence: str) -> float:
        return sum(telling.get(word, 0) for word in set(corpus.entries(sentence))) / (4 + len(words(sentence)))

    typical = sorted(sorted(found), key=density, reverse=True)[:60]
    claims = [claim for claim in key_claims(typical) if corpus.entries(claim)[-1] in telling]
    reason = "it generalises sentences that go with what the model has yet to explain"
    return [_statement(statement, reason) for statement in _most_promising(corpus, claims)]


def _most_promising(corpus: Corpus, statements: list[str]) -> list[str]:
    """Ordered by a free stand-in for the judge, the nearness in meaning to each text, skipping look-alikes."""
    if not statements:
        return []
    vectors = corpus.embed(statements)
    vectors -= corpus.embed(knowledge()["statements"]).mean(0)
    count = min(len(corpus.residual), MOST_EMBEDDED // len(corpus.sides))
    proxies = [corpus.embed([text[:OPENING_CHARACTERS] for text in side[:count]]) @ vectors.T for side in corpus.sides]
    proxy = proxies[0] - (proxies[1] if len(proxies) > 1 else proxies[0].mean(0))
    proxy /= np.maximum(np.linalg.norm(proxy, axis=0), 1e-9)
    chosen: list[int] = []
    for place in np.argsort(-np.abs(corpus.residual[:count].T @ proxy).max(0), kind="stable"):
        if (proxy[:, chosen].T @ proxy[:, place]).max(initial=0) < SIMILAR_PROXY:
            chosen.append(place)
    return [statements[place] for place in chosen]
