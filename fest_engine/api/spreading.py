"""Handing work to the joblib backend that the caller has configured: threads, processes or a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from fest_engine.errors import ConfigurationError
from fest_engine.judging.base import Answer, Item, Judge, Question

Piece = TypeVar("Piece")

QUESTIONS_PER_TASK = 192


class Team:
    """Made on the caller's thread, where `joblib.parallel_config` holds, and used on the job's."""

    def __init__(self) -> None:
        self._parallel = Parallel(batch_size=1, max_nbytes=None)
        self.size: int = max(1, effective_n_jobs(self._parallel.n_jobs))

    def waves(self, pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
        """A piece for each worker at a time. joblib would run ahead of a slow writer, and hold what it had done."""
        waiting = iter(pieces)
        return iter(lambda: list(islice(waiting, self.size)), [])

    def map(self, work: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]) -> list[Any]:
        return self._parallel([delayed(work)(*each) for each in arguments])


class SpreadJudge:
    """A local judge whose questions are answered by a team. The answers come back to be stored by the bank's owner."""

    def __init__(self, judge: Judge, team: Team) -> None:
        self._judge, self._team = judge, team
        self.identity, self.advice = judge.identity, judge.advice

    def seconds(self, items: Sequence[Item]) -> float:
        return self._judge.seconds(items) / self._team.size

    def answer(self, questions: Sequence[Question], stop: Callable[[], bool]) -> Iterator[dict[Question, Answer]]:
        tasks = (
            questions[start : start + QUESTIONS_PER_TASK] for start in range(0, len(questions), QUESTIONS_PER_TASK)
        )
        for wave in self._team.waves(tasks):
            if stop():
                return
            yield from self._team.map(_answer, [(self._judge, self.identity, task) for task in wave])


def _answer(judge: Judge, identity: str, questions: Sequence[Question]) -> dict[Question, Answer]:
    if judge.identity != identity:
        raise ConfigurationError(
            f"A worker's judge ({judge.identity}) is not this computer's ({identity}). Start the prediction from a "
            "computer with the workers' hardware and version of FEST."
        )
    return {question: answer for batch in judge.answer(questions, lambda: False) for question, answer in batch.items()}
