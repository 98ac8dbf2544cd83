"""The endpoint as the rest of the engine sees it."""

import base64
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from fest_engine.endpoint.address import Address
from fest_engine.endpoint.concurrency import Job, Result, stream
from fest_engine.endpoint.failures import Cause, Failure
from fest_engine.endpoint.providers import DECISIONS_MODEL, OPENAI, Dialect, prompt_was_cut
from fest_engine.endpoint.replies import ChatBody, DecisionsBody, Reply, Shape, read_json, read_list
from fest_engine.endpoint.usage import Budget, Tokens, Usage, most_tokens
from fest_engine.errors import ConfigurationError, ProviderError
from fest_engine.prompts import Prompt
from fest_engine.settings import Settings

IMAGE_SIDE = 512
TEMPERATURE = 0.1
MOST_TRIES = 2
TOKENS_AROUND_A_DECISION = 32
# Servers differ by a token or two over whether the end of a reply counts towards its limit.
CAP_SLACK = 4

Parsed = TypeVar("Parsed")
logger = logging.getLogger(__name__)


def uses_decisions(settings: Settings) -> bool:
    """Whether the judge `auto` means OpenAI's Decisions endpoint, which serves only one model."""
    if not settings.llm_model:
        return False
    model = settings.judge_model or settings.llm_model
    return Address(settings).provider is OPENAI and model.startswith(DECISIONS_MODEL)


class Endpoint:
    """One for each run, shared by all that call a model, so that they share its cap and its rate limit.

    Any request can raise `CapReachedError`, `ProviderError` or `ConfigurationError`. Methods are safe across threads.
    """

    def __init__(self, settings: Settings, max_tokens: int) -> None:
        if not settings.llm_model:
            raise ConfigurationError(
                "No LLM endpoint is turned on. Set FEST_LLM_MODEL to a model's name, with OPENAI_API_KEY for a "
                "hosted provider and OPENAI_BASE_URL for any but OpenAI."
            )
        self.model = settings.llm_model
        self._address = address = Address(settings)
        if address.provider.needs_key and not address.key:
            raise ConfigurationError(
                f"{address.provider.name} needs a key. Set OPENAI_API_KEY, or set OPENAI_BASE_URL to your own server."
            )
        from fest_engine.endpoint.transport import Transport

        self.origin = address.origin
        self._workers = settings.concurrency
        self._budget = Budget(max_tokens, settings.input_price, settings.output_price)
        self._transport = Transport(settings, address, self._budget)
        self._dialects: dict[str, Dialect] = {}
        self._warned_of_length = False

    @property
    def usage(self) -> Usage:
        return self._budget.usage

    def text(self, prompt: Prompt, *, reply_tokens: int) -> str | None:
        """The whole reply, or None if the model twice fails to give one."""
        return self._parsed(prompt, reply_tokens, lambda reply: None if reply.problem else reply.text)

    def json(self, prompt: Prompt, shape: type[Shape], *, reply_tokens: int) -> Shape | None:
        """The reply as `shape` (any type that pydantic validates), or None. The prompt has to describe the shape."""
        return self._parsed(prompt, reply_tokens, lambda reply: None if reply.problem else read_json(reply.text, shape))

    def entries(self, prompt: Prompt, *, reply_tokens: int) -> list[str]:
        """The complete entries of a list, even of one that was cut short."""
        return self._parsed(prompt, reply_tokens, lambda reply: read_list(reply) or None) or []

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], stop: Callable[[], bool] = lambda: False
    ) -> list[Result | None]:
        """Do jobs that make requests side by side. Results are in order, with None for those that `stop` prevented."""
        batches = self.stream(lambda position: [(position, work(jobs[position]))], range(len(jobs)), stop)
        results = dict(pair for batch in batches for pair in batch)
        return [results.get(position) for position in range(len(jobs))]

    def stream(
        self, work: Callable[[Job], Iterable[Result]], jobs: Iterable[Job], stop: Callable[[], bool]
    ) -> Iterator[list[Result]]:
        """Like `map`, but yields results as they come, and all that are in flight before it raises."""
        return stream(work, jobs, stop, self._workers)

    def chat(
        self, prompt: Prompt, *, reply_tokens: int, model: str | None = None, temperature: float = TEMPERATURE
    ) -> Reply:
        """One reply, good or bad. A request that the server wants phrased differently is sent again."""
        model = model or self.model
        content = _content(prompt.user, [_chat_image(path) for path in prompt.images], "text")
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]
        most_input = most_tokens(prompt.system + prompt.user, len(prompt.images))
        while True:
            dialect = self._dialects.get(model, self._address.provider.dialect)
            request = {"model": model, "messages": messages, **dialect.parameters(reply_tokens, temperature)}
            bound = Tokens(most_input, dialect.output_tokens(reply_tokens) + CAP_SLACK)
            body = self._transport.send(request, ChatBody, bound, prompt.name)
            if isinstance(body, Failure):
                better = dialect.without_rejected(body.detail.lower()) if body.cause is Cause.REJECTED else None
                if not better:
                    return self._unanswered(body, model)
                self._dialects[model] = better
                continue
            reply, used = body.reply, body.usage.tokens if body.usage else Tokens(0, 0)
            if used.output > bound.output:
                self._dialects[model] = self._with_working_cap(dialect)
            elif _spent_on_thinking(reply, used) and (roomier := dialect.with_room_to_think()):
                self._dialects[model] = roomier
                continue
            if prompt_was_cut(self._address.provider, body.system_fingerprint, prompt.user, used.input):
                return self._unanswered(Failure(Cause.TOO_LONG), model)
            return reply

    def decide(self, model: str, text: str, images: Sequence[str], statements: Sequence[str]) -> list[float | None]:
        """The probability of each statement from the Decisions endpoint, or None where it gave none."""
        content = _content(text, [{"type": "input_image", "image_url": _data_url(p)} for p in images], "input_text")
        names = [f"f{number}" for number in range(1, len(statements) + 1)]
        request = {
            "model": model,
            "input": [{"role": "user", "content": content}] if images else text,
            "questions": [
                {"type": "predicate", "name": name, "instructions": statement}
                for name, statement in zip(names, statements, strict=True)
            ],
        }
        around = TOKENS_AROUND_A_DECISION * len(statements)
        bound = Tokens(most_tokens(text + "".join(statements), len(images)) + around, around)
        body = self._transport.send(request, DecisionsBody, bound, "decisions")
        if isinstance(body, Failure):
            self._unanswered(body, model)
            return [None] * len(statements)
        answers = body.answers or []
        # Order identifies an answer only when none is missing.
        in_order = names if len(answers) == len(names) else [None] * len(answers)
        found = {answer.name or name: answer.sound_probability for answer, name in zip(answers, in_order, strict=True)}
        return [found.get(name) for name in names]

    def _parsed(self, prompt: Prompt, reply_tokens: int, parse: Callable[[Reply], Parsed | None]) -> Parsed | None:
        for _ in range(MOST_TRIES):
            reply = self.chat(prompt, reply_tokens=reply_tokens)
            if (parsed := parse(reply)) is not None or reply.problem == "too long":
                return parsed
            if reply.problem == "truncated":
                reply_tokens *= 2
        return None

    def _unanswered(self, failure: Failure, model: str) -> Reply:
        """Raise, unless the failure is about this one sample."""
        if failure.cause is Cause.FILTERED:
            return Reply("", "refused")
        if failure.cause is not Cause.TOO_LONG:
            raise failure.error(self._address, model)
        if not self._warned_of_length:
            self._warned_of_length = True
            logger.warning(
                "Some samples do not fit the context of %s, so their answers are unknown. Use a model or a server "
                "with a longer context (for Ollama, raise OLLAMA_CONTEXT_LENGTH).",
                model,
            )
        return Reply("", "too long")

    def _with_working_cap(self, ignored: Dialect) -> Dialect:
        if other := ignored.with_other_cap():
            return other
        raise ProviderError(
            f"The endpoint at {self.origin} ignores the limit on a reply's length, so FEST cannot keep to its token "
            "cap. Use a server that honours max_tokens."
        )


def _spent_on_thinking(reply: Reply, used: Tokens) -> bool:
    """Cut short, with far less text than its tokens would have made."""
    return reply.problem == "truncated" and len(reply.text.encode()) <= used.output // 2


def _content(text: str, images: list[dict[str, Any]], text_type: str) -> str | list[dict[str, Any]]:
    if not images:
        return text
    return [*images, {"type": text_type, "text": text}] if text else images


def _chat_image(path: str) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": _data_url(path)}}


def _data_url(path: str) -> str:
    from fest_engine.data.images import jpeg

    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(path, IMAGE_SIDE)).decode()}"
