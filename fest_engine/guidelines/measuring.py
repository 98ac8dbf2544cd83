"""Guidelines that code can check exactly. Where a rule gives no number, the limit here is a designer's usual one."""

import re

from fest_engine.data.sentences import words
from fest_engine.features.colours import HEX, NAMES, spelled
from fest_engine.features.expressions import quote_text
from fest_engine.guidelines.bounds import bounds_in
from fest_engine.guidelines.check import SAY_HOW, Check, within
from fest_engine.guidelines.counting import PLACE, count_checks
from fest_engine.guidelines.rules import NEGATION, Rule, says

LONGEST_LIST = 10
VISIBLE_SHARE = 0.03
SHAPE_TOLERANCE = 0.05
EXAMPLE = re.compile(r"\b(?:e\.g|for example|such as|like)\b")
TAG = re.compile(r"(?<!\w)[#@][^\W\d]\w+")
EACH = re.compile(r"(?:always |.* (?:must|should) )?(?:include|add|contain)\W+(?:both\W+)?and\b")
RATIO = re.compile(r"\b([1-9]\d?):([1-9]\d?)\b")

# An expression, its limit, the words that ask for more of it, and those that ask for less.
Quality = tuple[str, float, str, str]
BREVITY: list[Quality] = [
    ("sentence_length(text)", 15, r"long sentences", r"short(?:, \w+)? sentences|sentences short"),
    ("long_word_share(text)", 0.2, r"(?:long|big) words", r"(?:short|simple|plain|everyday) words"),
    ("words(text)", 50, r"long (?:posts|captions)|wordy", r"short|brief|concise"),
]
DESIGN: list[Quality] = [
    ("empty_space(image)", 0.4, r"(?:white|empty|negative|clear) ?space|room to breathe|plain background", r"crowded"),
    ("gradients(image)", 0.05, r"gradients?|shad(?:ing|ed|ows?)", r"flat(?![- ]lay)|solid colou?rs?"),
    ("busyness(image)", 0.2, r"busy|clutter(?:ed)?", r"uncluttered|minimal\w*|simple|clean"),
    ("background_brightness(image)", 0.6, r"(?:light|white|pale) backgrounds?", r"(?:dark|black) backgrounds?"),
    ("saturation(image)", 0.05, r"(?:full|in).colou?r", r"black.and.white|monochrome|gr[ae]yscale"),
    ("saturation(image)", 0.5, r"vivid|vibrant|saturated|neon|(?:bold|bright) colou?rs?", r"muted|pastels?"),
    ("contrast(image)", 0.5, r"(?:high|strong).contrast", r"(?:low|soft).contrast"),
    ("warmth(image)", 0, r"warm", r"cool|cold"),
    ("brightness(image)", 0.5, r"bright|well.lit|airy", r"dark|moody|dim"),
    ("symmetry(image)", 0.8, r"symmetr\w+", r"asymmetr\w+"),
    ("off_centre(image)", 0.1, r"off.cent(?:re|er)", r"cent(?:red?|er(?:ed)?)"),
    ("aspect_ratio(image)", 1, r"landscape (?:format|orientation)", r"portrait (?:format|orientation)|vertical"),
]
# These can only be about images, whatever else the rule says.
PLAINLY_VISUAL = re.compile(rf"{HEX.pattern}|\b(?:(?:white|empty|negative) ?space|gradients?|shadows?)\b")
COLOUR_NAME = rf"\b({'|'.join(NAMES)}|gray)s?\b"
LIKELY_VISUAL = re.compile(
    rf"\b(?:show|flat|shapes|square|contrast|cent(?:re|er) the|(?:use|avoid|no|not|never) (?:\w+ )?{COLOUR_NAME})\b"
)


def text_checks(rule: Rule) -> list[Check]:
    # What is quoted as an example of a good thing is not a word that every post must have.
    listed = [] if EXAMPLE.search(rule.plain) and not rule.forbids else rule.quoted + TAG.findall(rule.plain)
    if not listed:
        return count_checks(rule) or _qualities(rule, BREVITY, rule.plain)[0]
    if bounds_in(rule.plain) != [] or says(PLACE, rule.plain):
        return [Check(guideline=rule.text, why_not=f"it says where or how often words come. {SAY_HOW}")]
    # Otherwise it is a vocabulary to choose from.
    needs_each = not rule.forbids and EACH.match(TAG.sub("", rule.plain))
    lists = [[entry] for entry in listed] if needs_each else [listed]
    return [*(_search(rule, entries) for entries in lists), *count_checks(rule)]


def image_checks(rule: Rule) -> list[Check]:
    codes = HEX.findall(rule.text)
    # In "dark green", dark is not about the image as a whole.
    found, rest = _qualities(rule, DESIGN, re.sub(rf"\b(?:dark|bright|warm|cool) (?={COLOUR_NAME})", "", rule.plain))
    if colours := list(dict.fromkeys(map(spelled, codes or re.findall(COLOUR_NAME, rest)))):
        source = f"colour_share(image, {', '.join(map(quote_text, colours[:LONGEST_LIST]))})"
        if "%" in rest:
            found += within(rule, source, bounds_in(HEX.sub("", rule.plain)), 0.01)
        else:
            found.append(_check(rule, source, not rule.forbids, VISIBLE_SHARE))
    if (ratio := RATIO.search(rest)) or says("square", rest):
        shape = f"{int(ratio[1]) / int(ratio[2]):.3g}" if ratio else "1"
        found.append(_check(rule, f"abs(aspect_ratio(image) - {shape}) < {SHAPE_TOLERANCE}", not rule.forbids))
    return found


def _check(rule: Rule, definition: str, wanted: bool, limit: float = 0.5) -> Check:
    return Check(guideline=rule.text, definition=definition, wanted=wanted, limit=limit)


def _qualities(rule: Rule, qualities: list[Quality], text: str) -> tuple[list[Check], str]:
    """The checks, and the rule's words that none of them used. A negation reaches only what follows it."""
    found = []
    for source, limit, more, less in qualities:
        for pattern, rising in ((less, False), (more, True)):
            if said := says(pattern, text):
                found.append(_check(rule, source, rising != bool(NEGATION.search(text[: said.start()])), limit))
                text = text[: said.start()] + text[said.end() :]
                break
    return found, text


def _search(rule: Rule, listed: list[str]) -> Check:
    phrases = [entry for entry in listed if words(entry) and re.fullmatch(r"[\w '’-]+", entry)]
    parts = [f"contains(text, {quote_text(entry)})" for entry in listed if entry not in phrases]
    for start in range(0, len(phrases), LONGEST_LIST):
        parts.append(f"has(text, {', '.join(map(quote_text, phrases[start : start + LONGEST_LIST]))})")
    return _check(rule, " or ".join(parts), not rule.forbids)
