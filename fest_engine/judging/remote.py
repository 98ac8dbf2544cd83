"""What the judges behind an endpoint share: all of a sample's questions travel together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from fest_engine.endpoint import Endpoint
from fest_engine.endpoint.usage import usual_tokens
from fest_engine.errors import ProviderError
from fest_engine.judging.base import Answer, Item, Question

# One more statement adds a line to a request that is sent anyway: 40,000 answers in five minutes.
SECONDS_PER_ANSWER = 0.0075
SILENCES_IN_A_ROW = 20
HARMLESS = Question(Item("The parcel came on Monday, and its lid was cracked."), "The item was damaged.")


class RemoteJudge(ABC):
    advice = "State one thing about the content, tone or style that a careful reader could answer with yes or no."

    _usual_tokens_per_request: int
    _usual_tokens_per_statement: int

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint = endpoint
        self._model = model
        self._silences = 0

    def seconds(self, items: Sequence[Item]) -> float:
        return SECONDS_PER_ANSWER * len(items)

    def estimate_tokens(self, items: Sequence[Item], statements: int) -> int:
        """The likely cost of asking that many statements about each item. The cap does not rely on it."""
        if not statements:
            return 0
        requests = -(-statements // self._statements_per_request)
        reading = sum(usual_tokens(item.text, len(item.images)) + self._usual_tokens_per_request for item in items)
        return requests * reading + len(items) * statements * self._usual_tokens_per_statement

    def answer(self, questions: Sequence[Question], stop: Callable[[], bool]) -> Iterator[dict[Question, Answer]]:
        statements: dict[Item, list[str]] = {}
        for question in dict.fromkeys(questions):
            statements.setdefault(question.item, []).append(question.statement)

        def work(item: Item) -> Iterator[tuple[Question, Answer]]:
            if not (item.images or item.text.strip()):
                yield from ((Question(item, statement), Answer(None)) for statement in statements[item])
                return
            silent = True
            for statement, answer in self._ask_about(item, statements[item]):
                silent &= answer.probability is None
                yield Question(item, statement), answer
            self._silences = self._silences + 1 if silent else 0
            if self._silences >= SILENCES_IN_A_ROW:
                self._check_that_it_answers()

        for batch in self._endpoint.stream(work, statements, stop):
            yield dict(batch)

    def _check_that_it_answers(self) -> None:
        """Samples can be too long or refused many times running, so only a harmless one shows whose fault it is."""
        self._silences = 0
        if all(answer.probability is None for _, answer in self._ask_about(HARMLESS.item, [HARMLESS.statement])):
            raise ProviderError(
                f"{self._model} at {self._endpoint.origin} gave no usable answer about {SILENCES_IN_A_ROW} samples in "
                "a row, nor about a harmless one. Try it with `fest doctor`, and run again or choose another judge."
            )

    @property
    @abstractmethod
    def _statements_per_request(self) -> int: ...

    @abstractmethod
    def _ask_about(self, item: Item, statements: list[str]) -> Iterator[tuple[str, Answer]]:
        """Runs on a worker thread. What it has yielded is kept even if a later request raises."""
