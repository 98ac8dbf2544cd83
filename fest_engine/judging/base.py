"""The interface that every judge implements."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol


class Item(NamedTuple):
    """What a judge reads."""

    text: str
    images: tuple[str, ...] = ()
    whole: bool = False
    """The text is a premise, whose sentences only make sense together."""


class Question(NamedTuple):
    item: Item
    statement: str


class Answer(NamedTuple):
    probability: float | None
    """None is unknown, which is never the same as no."""
    evidence: str = ""


class Judge(Protocol):
    @property
    def identity(self) -> str:
        """Everything that changes answers (kind, model, prompt, precision, how it reads). Never holds a key."""

    @property
    def advice(self) -> str:
        """What a good statement looks like for this judge, for whoever proposes."""

    def seconds(self, items: Sequence[Item]) -> float:
        """The nominal time to answer one more statement about these items.

        Runs are planned from it, so it depends on the items alone and never on a clock or a cache.
        """

    def answer(self, questions: Sequence[Question], stop: Callable[[], bool]) -> Iterator[dict[Question, Answer]]:
        """Yield answers in batches as they arrive, on the caller's thread, so that each can be stored at once.

        Once `stop()` is true, start nothing new, yield what was in flight, and end. Work in flight is also
        yielded before an error is raised.
        """
