"""A judge on OpenAI's Decisions endpoint, which gives a probability for each of many questions at once."""

from collections.abc import Iterator

from fest_engine.endpoint.client import IMAGE_SIDE, MOST_TRIES
from fest_engine.judging.base import Answer, Item
from fest_engine.judging.remote import RemoteJudge


class DecisionsJudge(RemoteJudge):
    _statements_per_request = 400
    _usual_tokens_per_request = 10
    _usual_tokens_per_statement = 20

    @property
    def identity(self) -> str:
        return f"decisions {self._model} at {self._endpoint.origin}, images {IMAGE_SIDE}px"

    def _ask_about(self, item: Item, statements: list[str]) -> Iterator[tuple[str, Answer]]:
        for start in range(0, len(statements), self._statements_per_request):
            unanswered = statements[start : start + self._statements_per_request]
            for _ in range(MOST_TRIES):
                asked, unanswered = unanswered, []
                probabilities = self._endpoint.decide(self._model, item.text, item.images, asked) if asked else []
                for statement, probability in zip(asked, probabilities, strict=True):
                    if probability is None:
                        unanswered.append(statement)
                    else:
                        yield statement, Answer(probability)
            yield from ((statement, Answer(None)) for statement in unanswered)
