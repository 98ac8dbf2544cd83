"""One rule of a style guide."""

import re
from typing import NamedTuple

OWN_CHECK = "=>"
QUOTED = re.compile(r'["“]([^"“”]+)["”]|(?<!\w)[\'‘]([^\'‘’]+)[\'’](?!\w)')
NEGATION = re.compile(
    r"\b(?:never|avoid|don't|not|no|without|shouldn't|mustn't|steer clear of)\b(?! (?:be afraid|hesitate|forget)\b)"
)
NEVER = r"never|don't|do not"
IMPERATIVE = r"use(?! of)|add|include|ask|be|write|show"
# Its negation, as in "so that it is not cut off", forbids nothing.
NEGATED_REASON = re.compile(
    rf",? (?:because|since|(?<!not )so) (?!(?:we |you )?(?:{NEVER}|no|avoid)\b)(?=.*{NEGATION.pattern}).*"
)
PICTURES = re.compile(
    r"\b(?:images?|imagery|photo\w*|pictures?|visuals?|illustrations?|graphics?|artwork|icons?|layouts?|backgrounds?"
    r"|colou?rs?|palette|logos?|crop\w*)\b"
)
WRITING = re.compile(r"\b(?:captions?|copy|tone|voice|writ\w+|say|mention|talk|sound|words?|sentences?|language)\b")


def says(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", text)


class Rule(NamedTuple):
    text: str
    heading: str = ""

    @property
    def quoted(self) -> list[str]:
        found = ((double or single).strip(" ,.") for double, single in QUOTED.findall(self.text))
        return list(filter(None, found))

    @property
    def plain(self) -> str:
        """In lower case, and without what it quotes or a reason that could be misread."""
        return NEGATED_REASON.sub("", QUOTED.sub(" ", self.text).lower().replace("’", "'"))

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
