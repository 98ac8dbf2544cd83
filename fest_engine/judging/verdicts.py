"""Reading yes and no out of a chat model's reply. Whatever is doubtful is not an answer."""

import re

from fest_engine.endpoint.replies import Reply
from fest_engine.judging.base import Answer
from fest_engine.prompts import defuse

# The word has to stand alone: "No idea", "yes/no" and "No, I cannot help" are not verdicts.
VERDICT = r"(yes|no)(?=\s*$|\s*[\n.,;:!*\"“(–—]|\s+-)(?!\W{1,3}I\b(?:'m| am| can| do| will| won|\s*$))"
ALONE = re.compile(rf"[\s*\"'`]*(?:(?:json)?[\s\[{{\"]+)?(?:answer[\s:*\"]+)?{VERDICT}", re.IGNORECASE)
NUMBERED = re.compile(r"\W*(\d{1,3})\b\W*(.*)")
WITH_QUOTE = re.compile(r"(yes|no)[\s*,:.–—-]*[\"“]", re.IGNORECASE)
QUOTE = re.compile(r"[\"“](.+)[\"”]")
LONGEST_LINE = 1000
SHORTEST_QUOTE = 3


def read_one(reply: Reply) -> Answer | None:
    verdict = ALONE.match(reply.text)
    # Cut off right after the word, "No" may have been the start of "Not sure".
    if not verdict or (reply.problem == "truncated" and verdict.end() == len(reply.text)):
        return None
    return Answer(float(verdict[1].lower() == "yes"))


def read_many(reply: Reply, count: int, text: str) -> list[Answer] | None:
    """All the answers or none: a model that skips or repeats a number may have shifted the others."""
    if reply.problem:
        return None
    found = []
    for line in reply.text.splitlines():
        numbered = NUMBERED.match(line[:LONGEST_LINE])
        if numbered and (verdict := WITH_QUOTE.match(numbered[2]) or ALONE.match(numbered[2])):
            yes = verdict[1].lower() == "yes"
            found.append((int(numbered[1]), Answer(float(yes), _evidence(numbered[2], text) if yes else "")))
    found.sort(key=lambda pair: pair[0])
    if [number for number, _ in found] != list(range(1, count + 1)):
        return None
    return [answer for _, answer in found]


def _evidence(line: str, text: str) -> str:
    quoted = QUOTE.search(line)
    quote = quoted[1].strip(" .,…") if quoted else ""
    start = defuse(text).find(defuse(quote)) if len(quote) >= SHORTEST_QUOTE else -1
    return text[start : start + len(quote)] if start >= 0 else ""
