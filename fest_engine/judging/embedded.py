"""The judge that needs no key: a local NLI model that reads a text sentence by sentence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from fest_engine.data.sentences import STOCK_SHARE, sentences, skeleton, unwrapped_sentences
from fest_engine.embeddings import embed, embedder_name, judging_precision, precision
from fest_engine.judging.base import Answer, Item, Question
from fest_engine.judging.vision import (
    LOOKING,
    LOOKS_PER_BATCH,
    SECONDS_PER_IMAGE,
    VISION_MODEL,
    caption_may_tell,
    look,
    needs_eyes,
)
from fest_engine.models.problem import log_odds

if TYPE_CHECKING:
    from fest_engine.judging.nli import Entailment


class Reader(NamedTuple):
    name: str
    most_pieces: int
    """Of a longer text, only the sentences nearest in meaning to the statement go to the model."""
    tokens_per_second: int
    """Nominal, on two cores in bfloat16."""
    shared_layers: int = 0
    """How many of the model's layers read a text once for all statements."""


CAREFUL = Reader("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", 8, 3600, shared_layers=6)
QUICK = Reader("MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33", 6, 10_000)
MULTILINGUAL = Reader("MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", 6, 3000)
READERS = {reader.name: reader for reader in (CAREFUL, QUICK, MULTILINGUAL)}
SPEED_BY_PRECISION = {"float32": 0.25, "int8": 0.4, "bfloat16": 1, "float16": 4}

READING = 2
"""Part of the judge's identity: raise it with any change to how texts are cut or answers pooled."""
SHORT_TEXT = 180
LONGEST_PIECE = 700
LONGEST_PREMISE = 1600
STATEMENT_TOKENS = 11
QUESTIONS_PER_BATCH = 192
# Past this many characters of unrepeated text a sample, more features beat a more careful reading of each.
LONG_SAMPLE = 340
ABOUT_THE_WHOLE = re.compile(
    r"overall\b|th(e|is) (writer|author|speaker|narrator|poster|reviewer|tone|mood|style|writing|language|sentiment)\b",
    re.IGNORECASE,
)


def reader_for(language: str, samples: Sequence[str]) -> Reader:
    if language != "en":
        return MULTILINGUAL
    found = [sentence for sample in samples for sentence in sentences(sample)]
    if sum({skeleton(sentence): len(sentence) for sentence in found}.values()) > LONG_SAMPLE * len(samples):
        return QUICK
    # Stock sentences are judged only once anyway, and the miner has checked its wordings on them without sharing.
    recurring = sum(uses for uses in Counter(map(skeleton, found)).values() if uses > 1)
    return CAREFUL._replace(shared_layers=0) if recurring > STOCK_SHARE * len(found) else CAREFUL


def nli_model(reader: Reader) -> Entailment:
    from fest_engine.judging.nli import entailment_model

    return entailment_model(reader.name)


def pieces(item: Item) -> list[str]:
    """Verbatim parts that together are the whole text."""
    text = item.text.strip()
    if item.whole:
        return _windows(text, LONGEST_PREMISE)
    if len(text) <= SHORT_TEXT:
        return [text]
    return [window for sentence in unwrapped_sentences(text) for window in _windows(sentence, LONGEST_PIECE)] or [text]


def _windows(text: str, longest: int) -> list[str]:
    step = longest * 4 // 5
    return [text[start : start + longest] for start in range(0, max(1, len(text) - longest + step), step)]


class EmbeddedJudge:
    advice = (
        "The judge is a small entailment model that reads one sentence at a time. Write short, plain, general claims "
        "with one idea each and no 'or', 'and' or 'not'. A claim starting with 'The writer', 'The tone' or 'Overall' "
        "is averaged over the sentences, which suits feelings and style: 'The writer feels overwhelmed.' Any other is "
        "true if some sentence implies it, which suits facts: 'Pets are allowed.' It cannot count, and does not see "
        "spelling, length or punctuation: use expressions for those. Wording matters, so try a few, the sample's own "
        "voice among them: 'I cannot cope.' Wordings joined by ' | ' make one feature, true if any of them is. "
        "'It is indoors. | rather than: It is outdoors.' weighs two opposites, which suits indirect wording."
    )

    def __init__(self, reader: Reader, language: str) -> None:
        self._reader, self._language = reader, language

    @property
    def identity(self) -> str:
        readers = f"{self._reader.name} {embedder_name(self._language)} {judging_precision()}"
        sharing = f" sharing {self._reader.shared_layers}" if self._reader.shared_layers else ""
        return f"embedded {readers} reading {READING}{sharing} {VISION_MODEL} looking {LOOKING}"

    def seconds(self, items: Sequence[Item]) -> float:
        chances: dict[str, float] = {}
        for item in (item for item in items if item.text):
            parts = pieces(item)
            for part in parts:
                chances[part] = min(1, chances.get(part, 0) + self._reader.most_pieces / len(parts))
        tokens = sum(chance * (len(part) / 4.3 + STATEMENT_TOKENS) for part, chance in chances.items())
        reading = max(tokens, 1) / self._reader.tokens_per_second / SPEED_BY_PRECISION[judging_precision()]
        return reading + SECONDS_PER_IMAGE * sum(len(item.images) for item in items) / SPEED_BY_PRECISION[precision()]

    def answer(self, questions: Sequence[Question], stop: Callable[[], bool]) -> Iterator[dict[Question, Answer]]:
        # The quick model is good at tone and topics, but not at what follows from what. Such a premise has a
        # hypothesis of its own, so there is nothing to share.
        reasoner = (CAREFUL if self._reader == QUICK else self._reader)._replace(shared_layers=0)
        yield from self._read([question for question in questions if question.item.whole], reasoner, stop)
        written = [question for question in questions if not (question.item.whole or needs_eyes(question))]
        yield from self._read(sorted(written, key=lambda question: question.item.text), self._reader, stop)
        pictured = [question for question in questions if needs_eyes(question)]
        for start in range(0, len(pictured), LOOKS_PER_BATCH):
            if stop():
                return
            batch = pictured[start : start + LOOKS_PER_BATCH]
            captions = self._read(list(filter(caption_may_tell, batch)), self._reader, lambda: False)
            read = {question: answer for found in captions for question, answer in found.items()}
            yield {question: look(question, read.get(question)) for question in batch}

    def _read(
        self, questions: Sequence[Question], reader: Reader, stop: Callable[[], bool]
    ) -> Iterator[dict[Question, Answer]]:
        for start in range(0, len(questions), QUESTIONS_PER_BATCH):
            if stop():
                return
            batch = questions[start : start + QUESTIONS_PER_BATCH]
            read = self._relevant(batch)
            pairs = [(part, question.statement) for question, parts in zip(batch, read, strict=True) for part in parts]
            implied = np.array(nli_model(reader).probabilities(pairs, reader.shared_layers))
            found = np.split(implied, np.cumsum([*map(len, read)])[:-1])
            yield {
                question: _pooled(question, parts, probabilities)
                for question, parts, probabilities in zip(batch, read, found, strict=True)
            }

    def _relevant(self, questions: Sequence[Question]) -> list[list[str]]:
        read, most = [pieces(question.item) for question in questions], self._reader.most_pieces
        long = [place for place, parts in enumerate(read) if len(parts) > most]
        # One call embeds them all in full batches; the calls below then find them remembered.
        embed([part for place in long for part in read[place]], self._language)
        for place in long:
            vectors = embed([questions[place].statement, *read[place]], self._language)
            read[place] = [read[place][nearest] for nearest in np.argsort(-vectors[1:] @ vectors[0])[:most]]
        return read


def _pooled(question: Question, parts: list[str], probabilities: np.ndarray) -> Answer:
    averaged = ABOUT_THE_WHOLE.match(question.statement) and not question.item.whole
    probability = expit(log_odds(probabilities).mean()) if averaged else probabilities.max()
    return Answer(float(f"{probability:.5g}"), parts[probabilities.argmax()])
