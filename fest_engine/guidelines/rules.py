"""A style guide, cut into rules that each say one thing."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fest_engine.data.sentences import sentences

OWN_CHECK = "=>"
BULLET = re.compile(r"^\s*(?:\d{1,3}[.)]|[-*•+])\s+")
HEADING = re.compile(r"#+\s.*|[^.]*:|[-=_]{3,}")
QUOTED = re.compile(r'["“]([^"“”]+)["”]|(?<!\w)[\'‘]([^\'‘’]+)[\'’](?!\w)')
JOINT = re.compile(r";\s|,? (?:but|and) (?=never |not |avoid |no |don't |do not )|, (?=never |not |avoid |no )")
NEGATION = re.compile(
    r"\b(?:never|avoid|don't|not|no|without|shouldn't|mustn't|steer clear of)\b(?! (?:be afraid|hesitate|forget)\b)"
)
PICTURES = re.compile(
    r"\b(?:images?|imagery|photo\w*|pictures?|visuals?|illustrations?|graphics?|artwork|icons?|layouts?|backgrounds?"
    r"|colou?rs?|palette|logos?|crop\w*)\b"
)
WRITING = re.compile(r"\b(?:captions?|copy|tone|voice|writ\w+|say|mention|talk|sound|words?|sentences?|language)\b")


class Rule(NamedTuple):
    text: str
    heading: str = ""

    @property
    def quoted(self) -> list[str]:
        found = ((double or single).strip(" ,.") for double, single in QUOTED.findall(self.text))
        return list(filter(None, found))

    @property
    def plain(self) -> str:
        """In lower case, and without what it quotes."""
        return QUOTED.sub(" ", self.text).lower().replace("’", "'")

    @property
    def forbids(self) -> bool:
        return bool(NEGATION.search(self.plain))

    @property
    def about(self) -> str | None:
        """The kind of column that the rule, or else its heading, speaks of."""
        for place in (self.plain, self.heading.lower()):
            for kind, pattern in (("image", PICTURES), ("text", WRITING)):
                if pattern.search(place):
                    return kind
        return None


def rules_in(guidelines: Sequence[str]) -> Iterator[Rule]:
    """Each entry is one rule or a whole guide, in plain text or Markdown."""
    heading = ""
    for line in (line for entry in guidelines for line in entry.splitlines()):
        line = " ".join(BULLET.sub("", line).replace("**", "").split())
        if OWN_CHECK in line:
            yield Rule(line)
        elif HEADING.fullmatch(line):
            heading = line
        else:
            for sentence in sentences(line):
                first, *others = map(str.strip, JOINT.split(sentence))
                yield Rule(first, heading)
                # In "Be warm, never pushy", the second half needs the first one's subject.
                yield from (Rule(other, first if Rule(first).about else heading) for other in others if other)
