"""A proposer that shows an LLM contrasting samples, then sums up its suggestions cluster by cluster."""

import logging

import numpy as np
from sklearn.cluster import KMeans

from fest_engine.embeddings import embed
from fest_engine.endpoint import Endpoint
from fest_engine.features.feature import Proposal
from fest_engine.judging.base import Judge, Question
from fest_engine.models.problem import log_odds
from fest_engine.prompts import render
from fest_engine.proposing.base import Brief, Contrast, Example
from fest_engine.proposing.statements import is_said_in, usable_statements, without_name

USUAL_PAIRS = 12
# Two samples and the instructions then fit the 4,096 tokens that local servers often allow.
LONGEST_SAMPLE = 4000
REPLY_TOKENS_PER_STATEMENT = 28
MOST_SUMMARISED = 15
MOST_SAMPLE_IDS = 6
PAIRS_SCREENED = 20

logger = logging.getLogger(__name__)


class LlmProposer:
    """
    Parameters
    ----------
    features_per_prompt : How many features to ask for, under each of the two framings of a pair.
    clusters : The most statements that a round gives.
    most_pairs : How many of a round's pairs to show. None is the published algorithm: it shows every pair, and
        neither the features in use nor the judge's advice.
    screen : A cheap judge that tries every suggestion on more pairs first, for when the run's own judge is slow.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        features_per_prompt: int = 5,
        clusters: int = 30,
        most_pairs: int | None = USUAL_PAIRS,
        screen: Judge | None = None,
    ) -> None:
        self._endpoint = endpoint
        self._features_per_prompt = features_per_prompt
        self._clusters = clusters
        self._most_pairs = most_pairs
        self._screen = screen

    @property
    def name(self) -> str:
        return f"llm:{self._endpoint.model}"

    def propose(self, brief: Brief) -> list[Proposal]:
        count = min(self._clusters, brief.limit)
        sources = self._candidates(brief) if count > 0 else {}
        if not sources:
            return []
        candidates = list(sources)
        if self._screen:
            count = -(-count // 2)
            candidates = _most_promising(candidates, brief, self._screen)[:count]
        clusters = _cluster(candidates, brief, count)
        summaries = self._endpoint.map(lambda members: self._summarise(members, brief), clusters, brief.stop)
        proposals: dict[str, Proposal] = {}
        # A small model's summary can lose the point, so what passed the screen races beside it.
        originals = [([candidate], None) for candidate in candidates if self._screen]
        for members, summary in [*zip(clusters, summaries, strict=True), *originals]:
            definition = summary or members[0]
            sample_ids = list(dict.fromkeys(sample for member in members for sample in sources[member]))
            reason = f"Suggested by {self._endpoint.model} for {len(sample_ids)} of the samples that it compared"
            proposal = Proposal(
                definition=definition, judged=True, reason=reason, sample_ids=sample_ids[:MOST_SAMPLE_IDS]
            )
            proposals.setdefault(definition.casefold(), proposal)
        return list(proposals.values())[: brief.limit]

    def _candidates(self, brief: Brief) -> dict[str, list[str]]:
        """Each suggestion, with the samples that it was said of."""
        pairs = [pair for pair in brief.contrasts if all(side.item.text.strip() or side.item.images for side in pair)]
        shown = pairs[: self._most_pairs]
        framings = [(pair, positive) for pair in shown for positive in (True, False)]
        replies = self._endpoint.map(lambda framing: self._suggest(*framing, brief), framings, brief.stop)
        sources: dict[str, list[str]] = {}
        batch = list({side.item.text for pair in shown for side in pair})
        for (pair, positive), statements in zip(framings, replies, strict=True):
            subject, other = pair if positive else pair[::-1]
            for statement in statements or []:
                general = without_name(statement, subject.item.text, batch)
                if not is_said_in(general, other.item.text):
                    sources.setdefault(general, []).append(subject.id)
        if framings and not sources and not brief.stop():
            logger.warning("%s suggested no usable feature. Try a larger model.", self._endpoint.model)
        return sources

    def _suggest(self, pair: Contrast, positive: bool, brief: Brief) -> list[str]:
        subject, other = pair if positive else pair[::-1]
        in_use = [] if self._most_pairs is None else brief.in_use
        prompt = render(
            "propose",
            task=_task(brief),
            subject=_shortened(subject),
            other=_shortened(other),
            images=other.item.images[:1] + subject.item.images[:1],
            positive=positive,
            count=self._features_per_prompt,
            in_use=[feature.definition if feature.kind == "judged" else feature.name for feature in in_use],
            advice=self._advice(brief),
        )
        entries = self._endpoint.entries(prompt, reply_tokens=REPLY_TOKENS_PER_STATEMENT * self._features_per_prompt)
        return usable_statements(entries)[: self._features_per_prompt]

    def _summarise(self, members: list[str], brief: Brief) -> str | None:
        prompt = render(
            "summarise", task=_task(brief), statements=members[:MOST_SUMMARISED], advice=self._advice(brief)
        )
        entries = self._endpoint.entries(prompt, reply_tokens=REPLY_TOKENS_PER_STATEMENT)
        return next(iter(usable_statements(entries)), None)

    def _advice(self, brief: Brief) -> str:
        return "" if self._most_pairs is None else brief.advice


def _task(brief: Brief) -> str:
    return brief.schema.task or f"Predict the label {brief.schema.label}."


def _shortened(example: Example) -> Example:
    return example._replace(item=example.item._replace(text=example.item.text[:LONGEST_SAMPLE]))


def _most_promising(candidates: list[str], brief: Brief, judge: Judge) -> list[str]:
    """A pair differs in many ways, most of them by chance. Those that also separate the other pairs come first."""
    items = [side.item for pair in brief.contrasts[:PAIRS_SCREENED] for side in pair]
    questions = [Question(item, candidate) for candidate in candidates for item in items]
    answers = {asked: answer for batch in judge.answer(questions, brief.stop) for asked, answer in batch.items()}
    if len(answers) < len(set(questions)):
        return candidates
    values = log_odds(np.array([answers[question].probability for question in questions], float))
    leads = np.diff(np.nan_to_num(values).reshape(len(candidates), -1, 2))[..., 0]
    return [candidates[place] for place in np.argsort(-np.abs(leads.mean(1)) / (leads.std(1) + 1), kind="stable")]


def _cluster(candidates: list[str], brief: Brief, count: int) -> list[list[str]]:
    """At most `count` groups, the largest first, each with its most central member first."""
    # The task comes second so that a long one is what the embedder cuts off.
    vectors = embed([f"{candidate} {_task(brief)}" for candidate in candidates], brief.schema.language)
    distinct = len(np.unique(vectors, axis=0))
    kmeans = KMeans(min(count, distinct), random_state=brief.seed % 2**32).fit(vectors)
    distances = kmeans.transform(vectors).min(axis=1)
    groups: dict[int, list[str]] = {}
    for position in np.argsort(distances, kind="stable"):
        groups.setdefault(kmeans.labels_[position], []).append(candidates[position])
    return sorted(groups.values(), key=len, reverse=True)
