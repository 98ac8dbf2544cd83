"""Asking a judge only for the answers that are not stored yet."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fest_engine.bank.answers import AnswerStore, StoredAnswer
from fest_engine.data.images import file_digest, file_version
from fest_engine.judging.base import Answer, Item, Judge, Question


class StoppedError(Exception):
    """The time is up or the job was cancelled. Every answer received is stored."""


class Ask(NamedTuple):
    question: Question
    feature: str
    sample: int | None
    """None for a row that is not the bank's: then no text of it is kept."""


@dataclass
class Asker:
    judge: Callable[[], Judge] | None
    """Called only when a judged feature is needed. Without it, whatever is not stored is unknown."""
    store: AnswerStore | None = None
    identity: str = ""
    stop: Callable[[], bool] = lambda: False
    on_answers: Callable[[Sequence[Question], int], None] = lambda answered, waiting: None
    unanswered: set[str] = field(default_factory=set)
    """The keys of questions that the judge gave no answer to. Only another asker puts them again."""
    not_stored: int = 0
    """How many questions so far had no stored answer."""

    def ask(self, asks: Sequence[Ask]) -> list[Answer]:
        if not asks:
            return []
        identity = self.judge().identity if self.judge else self.identity
        digests = {item: _digest(item) for item in {ask.question.item for ask in asks}}
        keys = {question: _hash(identity, question.statement, digests[question.item]) for question, _, _ in asks}
        found = self.store.find(keys.values()) if self.store else {}
        found |= dict.fromkeys(self.unanswered.intersection(keys.values()), Answer(None))
        waiting = {ask.question: ask for ask in asks if keys[ask.question] not in found}
        self.not_stored += len(waiting)
        if waiting and self.judge:
            for batch in self.judge().answer(list(waiting), self.stop):
                rows = []
                for question, answer in batch.items():
                    _, feature, sample = waiting.pop(question)
                    found[keys[question]] = answer
                    evidence = "" if sample is None else answer.evidence
                    rows.append(StoredAnswer(keys[question], identity, feature, sample, answer.probability, evidence))
                self.unanswered.update(row.key for row in rows if row.probability is None)
                if self.store:
                    self.store.keep(rows)
                self.on_answers(list(batch), len(waiting))
            if waiting:
                raise StoppedError
        return [found.get(keys[ask.question], Answer(None)) for ask in asks]

    def notes(self) -> list[str]:
        note = (
            f"The judge gave no answer to {len(self.unanswered):,} question(s), so those values counted as typical "
            "ones. They are asked again when next needed."
        )
        return [note] * bool(self.unanswered)


def _hash(*parts: str) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def _digest(item: Item) -> str:
    return _hash(item.text, "whole" * item.whole, *map(file_digest, filter(file_version, dict.fromkeys(item.images))))
