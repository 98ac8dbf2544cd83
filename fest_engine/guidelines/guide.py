"""A style guide, cut into rules that each say one thing, and say it as an instruction."""

import re
from collections.abc import Iterator, Sequence

from fest_engine.data.sentences import sentences
from fest_engine.guidelines.rules import IMPERATIVE, NEVER, OWN_CHECK, QUOTED, Rule, says

BULLET = re.compile(r"^\s*(?:\d{1,3}[.)]|[-*•+])\s+")
TICK = re.compile(r"^(?:(?P<cross>[❌✗✘✖🚫⛔👎])|[✅✓✔👍])\ufe0f?\s*")
HEADING = re.compile(r"#+\s.*|[^.]*:|[-=_]{3,}|(?i:do|don['’]?t)['’]?s?|(?i:avoid)")
DO_OR_DONT = re.compile(r"(?i)\b(?:do|don['’]?t|avoid)['’]?s?\W*$")
DONTS = re.compile(
    r"(?!.*\bdo'?s? ?(?:and|&|/)).*\b(?:don'?ts?|do not|not to|avoid|never|banned|forbidden)"
    r"(?: (?:do|use|say|write|include|words|terms|phrases|list|this|these))?\W*"
)
OF_WORDS = re.compile(r"\b(?:words|terms|phrases)\b")
LONGEST_TERM = 3
PLAINLY_NEW = r"always|keep"
REFERS_BACK = r"them|they|those|ones|(?<!keep )it|it (?:under|to|below)|always (?:in|at|on)|than \w+\W*$"
JOINT = re.compile(
    r";\s|,? (?:but|and) (?=never |not |avoid |no (?!\w+ than)|don't |do not )|, (?=never |not |avoid |no (?!\w+ than))"
    r"|(?: [-–—]|(?<=[\"”]),) (?=use |say |write )"
    r"|(?:(?<=words)|(?<=characters)),? and (?=use |add |include )"
    rf"|(?P<order>,? and|,) (?=(?:{PLAINLY_NEW}|{IMPERATIVE}) )"
)
STAND_IN = re.compile(r"(?:always |we )?(?:use|say|write|prefer)\b(?:\W|or|instead)*")
ANSWERED = re.compile(r"(?i)\? (no|never)\b(?=[.!]|$)")
BANNED = r"(?:banned|forbidden|prohibited|discouraged|avoided|off.limits|not (?:allowed|permitted|used|ok(?:ay)?))"
# Other ways to forbid or to prefer, each with the usual way.
REPHRASINGS = [
    (re.compile(pattern, re.IGNORECASE), usual)
    for pattern, usual in (
        (rf"(.+?) (?:is|are|(?:should|must|is to|are to) be) (?:strictly )?{BANNED}", "Avoid {1}"),
        (r"(.+?) (?:should|must) (?:never|not) be used", "Avoid {1}"),
        (r"([^:]+): (?:no|never)", "Avoid {1}"),
        (r"(?:we|posts|captions|the brand) (?:won't|can't|cannot|doesn't) (.+)", "Never {1}"),
        (r"(?:refrain from|resist the urge to) (.+)", "Avoid {1}"),
        (r"(?:keep \w+ |write |use )?(\w+)-free\b(?: \w+)?", "Avoid {1}"),
        (r"(?:skip|ditch|cut(?: out)?|omit|remove|leave out|zero) (?!down |back |to )(?:the )?(.+)", "Avoid {1}"),
        (r"(?:never|don't|do not) \w+(?: \w+)? without (.+)", "Include {1}"),
        (r"(don't|do not|never|avoid): (.+)", "{1} {2}"),
        (r"replace (.+?) with (.+)", "Use {2}, not {1}"),
        (r"instead of (.+?), (.+)", "{2}, not {1}"),
        (r"(prefer .+?) (?:over|to) (.+)", "{1}, not {2}"),
        (r"(.+?),? (?:instead of|rather than) (.+)", "{1}, not {2}"),
    )
]


def rules_in(guidelines: Sequence[str]) -> Iterator[Rule]:
    """Each entry is one rule or a whole guide, in plain text or Markdown."""
    entries = [guidelines] if isinstance(guidelines, str) else guidelines
    for line, heading, forbidden in _items([line for entry in entries for line in entry.splitlines()]):
        if OWN_CHECK in line:
            yield Rule(line)
            continue
        for place, sentence in enumerate(sentences(ANSWERED.sub(r": \1", line))):
            first, *others = _halves(_rephrased(sentence), forbidden=forbidden)
            opening = f"Avoid: {first}" if forbidden and not place and not Rule(first).forbids else first
            # In "Be warm, never pushy", the second half needs the first one's subject.
            subject = first if Rule(first).about else heading
            yield from _without_stand_ins(
                [Rule(opening, heading), *(Rule(other, subject) for other in others if other)]
            )


def _halves(sentence: str, *, forbidden: bool) -> list[str]:
    masked, ends = _masked(sentence), [0]
    for joint in JOINT.finditer(masked):
        before = masked[ends[-1] : joint.start()].lower()
        if not joint["order"] or _is_a_new_order(before, masked[joint.start() :], forbidden=forbidden and not ends[1:]):
            ends += joint.span()
    return [sentence[start:end].strip() for start, end in zip(ends[::2], [*ends[1::2], None], strict=True)]


def _is_a_new_order(before: str, rest: str, *, forbidden: bool) -> bool:
    """As in "No links, use emoji", and unlike "Never shout, use emoji or beg" or "Use links, and keep them short"."""
    if says(REFERS_BACK, rest):
        return False
    if re.match(r"(?:no|avoid) ", before):
        return not says("that|which|who|to", before)
    if re.match(rf"(?:{NEVER}) [^,]+$", before):
        goes_on = says("n?or", rest) or "," in rest[1:]
        return not goes_on and bool(re.match(rf", (?!and )|,? and (?:{PLAINLY_NEW}) ", rest))
    return not (forbidden or Rule(before).forbids) and bool(
        re.match(rf"(?!show)(?:{PLAINLY_NEW}|{IMPERATIVE}) \w", before)
    )


def _masked(sentence: str) -> str:
    """What is quoted must not be taken for the rule's own words."""
    return QUOTED.sub(lambda quote: quote[0][0] + "_" * (len(quote[0]) - 2) + quote[0][-1], sentence).replace("’", "'")


def _without_stand_ins(halves: list[Rule]) -> list[Rule]:
    """The word to use in place of a forbidden one need not be in every post."""
    if not any(rule.forbids and rule.quoted for rule in halves):
        return halves
    return [rule for rule in halves if not (rule.quoted and STAND_IN.fullmatch(rule.plain))]


def _items(lines: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Each line or table cell, with the heading that says what it is about, and whether it is among the don'ts."""
    subject, heading, was_listed, columns = "", "", False, list[str]()
    for raw in filter(None, map(str.strip, lines)):
        line, listed = " ".join(BULLET.sub("", raw).replace("**", "").split()), bool(BULLET.match(raw))
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if not columns:
                columns = cells
            elif any(map(_lists_donts, columns)):
                headed = zip(cells, columns, strict=False)
                yield from (_item(cell, column, subject) for cell, column in headed if cell.strip("-: "))
            elif line.strip("|-: "):
                yield _item(" ".join(cells), heading, subject)
            continue
        columns = []
        if OWN_CHECK not in line and HEADING.fullmatch(line):
            heading, subject = line, subject if DO_OR_DONT.search(line) and not Rule(line).about else line
        else:
            # A paragraph after a list is not part of it.
            heading = "" if was_listed and not listed else heading
            yield _item(line, heading, subject)
        was_listed = listed


def _item(line: str, heading: str, subject: str) -> tuple[str, str, bool]:
    forbidden = bool(tick["cross"]) if (tick := TICK.match(line)) else _lists_donts(heading)
    line = TICK.sub("", line)
    is_term = OF_WORDS.search(heading.lower()) and len(line.split()) <= LONGEST_TERM and not Rule(line).quoted
    return f'"{line.strip(".")}"' if forbidden and is_term and not Rule(line).forbids else line, subject, forbidden


def _lists_donts(heading: str) -> bool:
    return bool(DONTS.fullmatch(heading.lower().replace("’", "'")))


def _rephrased(sentence: str) -> str:
    said = sentence.rstrip(".! ")
    masked = _masked(said)
    for pattern, usual in REPHRASINGS:
        if found := pattern.fullmatch(masked):
            return usual.format(*(said[start:end] for start, end in found.regs)) + "."
    return sentence
