"""A judge on any chat endpoint."""

import logging
import threading
from collections.abc import Iterator

from fest_engine.endpoint import Endpoint
from fest_engine.endpoint.client import IMAGE_SIDE, MOST_TRIES
from fest_engine.endpoint.replies import Reply
from fest_engine.judging.base import Answer, Item
from fest_engine.judging.remote import RemoteJudge
from fest_engine.judging.verdicts import read_many, read_one
from fest_engine.prompts import Prompt, fingerprint, render

MOST_STATEMENTS = 64
REPLY_TOKENS_PER_STATEMENT = 24
# The second try leaves room for a model that says a few words first.
REPLY_TOKENS_ALONE = (3, 12)
MISSES_TO_NARROW = 2
CHECKS_PER_SAMPLE = 8
MOST_CHECKS = 24
DECISIVE_CHECKS = 3

logger = logging.getLogger(__name__)


class ListSkill:
    """How many statements a model can be asked at once, learned during a run.

    A small model either breaks the format of a list, or keeps the format and fills it in carelessly. So until a model
    has quoted the text for its answers, some of them are checked by asking again one at a time.
    """

    def __init__(self) -> None:
        self.width = MOST_STATEMENTS
        self._trusted = False
        self._kept = self._missed = 0
        self._checks = self._confirmed = self._contradicted = 0
        self._lock = threading.Lock()

    @property
    def on_trial(self) -> bool:
        return self.width > 1 and not self._trusted

    def kept_format(self, answers: list[Answer]) -> None:
        quoted = [bool(answer.evidence) for answer in answers if answer.probability]
        with self._lock:
            self._kept += 1
            self._trusted |= 2 * sum(quoted) > len(quoted)

    def missed_format(self, size: int) -> None:
        with self._lock:
            if size > self.width:
                return
            self._missed += 1
            # One awkward sample must not multiply the cost of a whole run.
            if self._missed >= MISSES_TO_NARROW and self._missed > self._kept:
                self._narrow(narrower(size))

    def checked(self, in_list: Answer, alone: Answer) -> None:
        with self._lock:
            self._checks += 1
            # Agreeing on a no says little, since most statements are false of most samples.
            self._confirmed += in_list.probability == alone.probability == 1
            self._contradicted += alone.probability not in (None, in_list.probability)
            over = self._checks >= MOST_CHECKS
            if self._contradicted > self._confirmed and (over or self._contradicted >= DECISIVE_CHECKS):
                self._narrow(1)
            self._trusted |= over or self._confirmed >= self._contradicted + 2 * DECISIVE_CHECKS

    def _narrow(self, width: int) -> None:
        if width < self.width:
            logger.warning("The model cannot answer a long list reliably, so it now gets %d at a time", width)
            self.width = width
            self._kept = self._missed = 0


def narrower(size: int) -> int:
    return -(-size // 4) if size > 8 else 1


class ChatJudge(RemoteJudge):
    _usual_tokens_per_request = 80
    _usual_tokens_per_statement = 22

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        super().__init__(endpoint, model)
        self._skill = ListSkill()
        self._trial = threading.Lock()

    @property
    def identity(self) -> str:
        prompts = fingerprint("judge_many", "judge_one")
        return f"chat {self._model} at {self._endpoint.origin}, prompts {prompts}, images {IMAGE_SIDE}px"

    @property
    def _statements_per_request(self) -> int:
        return self._skill.width

    def _ask_about(self, item: Item, statements: list[str]) -> Iterator[tuple[str, Answer]]:
        if len(statements) > 1:
            # One sample at a time, so that a model that fails its trial has spoilt and cost little.
            with self._trial:
                if self._skill.on_trial:
                    yield from self._ask_in_groups(item, statements, MOST_STATEMENTS)
                    return
        yield from self._ask_in_groups(item, statements, MOST_STATEMENTS)

    def _ask_in_groups(self, item: Item, statements: list[str], most: int) -> Iterator[tuple[str, Answer]]:
        while statements:
            size = min(most, self._skill.width)
            group, statements = statements[:size], statements[size:]
            if len(group) == 1:
                yield group[0], self._ask_one(item, group[0])
            else:
                yield from self._ask_many(item, group)

    def _ask_many(self, item: Item, statements: list[str]) -> Iterator[tuple[str, Answer]]:
        prompt = render("judge_many", text=item.text, images=item.images, statements=statements)
        for _ in range(MOST_TRIES):
            reply = self._chat(prompt, REPLY_TOKENS_PER_STATEMENT * len(statements))
            if reply.problem not in ("refused", "empty"):
                break
        if reply.problem in ("refused", "too long"):
            # One plain question tells whether the trouble lies with the sample or with the list.
            first, *rest = statements
            yield first, (alone := self._ask_one(item, first))
            if alone.probability is None:
                yield from ((statement, Answer(None)) for statement in rest)
            else:
                yield from self._ask_in_groups(item, rest, narrower(len(statements)))
        elif answers := read_many(reply, len(statements), item.text):
            self._skill.kept_format(answers)
            yield from self._checked(item, dict(zip(statements, answers, strict=True)))
        else:
            self._skill.missed_format(len(statements))
            yield from self._ask_in_groups(item, statements, narrower(len(statements)))

    def _checked(self, item: Item, answers: dict[str, Answer]) -> Iterator[tuple[str, Answer]]:
        for statement in list(answers)[:CHECKS_PER_SAMPLE]:
            if not self._skill.on_trial:
                break
            try:
                alone = self._ask_one(item, statement)
            except Exception:
                # The list was paid for, and a run that stops here should not pay for it again.
                yield from answers.items()
                raise
            in_list = answers.pop(statement)
            self._skill.checked(in_list, alone)
            yield statement, in_list if alone.probability in (None, in_list.probability) else alone
        if self._skill.width == 1:
            yield from self._ask_in_groups(item, list(answers), 1)
        else:
            yield from answers.items()

    def _ask_one(self, item: Item, statement: str) -> Answer:
        prompt = render("judge_one", text=item.text, images=item.images, statement=statement)
        for reply_tokens in REPLY_TOKENS_ALONE:
            reply = self._chat(prompt, reply_tokens)
            if answer := read_one(reply):
                return answer
            if reply.problem == "too long":
                break
        return Answer(None)

    def _chat(self, prompt: Prompt, reply_tokens: int) -> Reply:
        return self._endpoint.chat(prompt, reply_tokens=reply_tokens, model=self._model, temperature=0)
