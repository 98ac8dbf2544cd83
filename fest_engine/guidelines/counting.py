"""Guidelines about how many of something a text has: emoji, links, words.

A rule is checked only if all its words are understood. One word more, as in "no phone numbers", makes another rule.
"""

import re

from fest_engine.data.cells import listed
from fest_engine.guidelines.bounds import NUMBER, bounds_in
from fest_engine.guidelines.check import SAY_HOW, Check, within
from fest_engine.guidelines.rules import NEGATION, Rule, says

COUNTED = {
    r"exclamations?(?: marks?| points?)?": 'count_chars(text, "!")',
    r"question marks?|(?:ask|with|avoid) (?:a )?questions?": 'count_chars(text, "?")',
    r"emojis?": "emoji(text)",
    r"hashtags?": 'count_chars(text, "#")',
    r"semicolons?": 'count_chars(text, ";")',
    r"(?:em|long).dash(?:es)?": 'count_chars(text, "—")',
    r"links?|urls?": "links(text)",
    r"all.caps|(?:in|all) capitals|upper.?case|block capitals": "all_caps_words(text)",
    r"contractions?": "contractions(text)",
    r"numbers|statistics": "numbers(text)",
    r"second person|address the reader": 'count(text, "you", "your", "yours")',
    r"first person": 'count(text, "i", "my", "we", "our", "us")',
}
LENGTHS = {rf"{unit}s?": f"{unit}s(text)" for unit in ("word", "character", "sentence", "paragraph")}
PARTS = r"sentence|paragraph|line|headline|heading|title|subject|bullet|hook"
SPARINGLY = (
    r"sparingly|(?<!a )few|rarely|minimi[sz]e|go easy|limit|in moderation|to a minimum"
    r"|overuse|overdo|too many|excessive"
)
PLENTY = r"multiple|several|lots of"
PLACE = r"(?:start|begin|open|end|close|finish)(?:s|ing)?|(?:first|last) (?!person|place)\w+"
REASON = re.compile(r" (?:(?:because|since|so|as (?:they|it|we)|they|like|such as|to (?:keep|sound|stay))\b|[-–—]).*")
# Words that change nothing about what is asked for.
FILLER = (
    r"a|all|always|an|and|any|are|at|be|copy|do|each|ever|every|in|is|it|of|on|or|our|please|per|the|to|we|with|your?"
    r"|add(?:ing)?|includ(?:e|ing)|put|us(?:e|ed|ing)|writ(?:e|ing)|contain|have|has|keep|must|need|should|try"
    r"|don't (?:be afraid|forget|hesitate)|allowed|whatsoever|directly|captions?|posts?|text|letters|words"
    r"|marketing|for emphasis"
)
ASKING = r"use|add|include|write|ask|address|cite|give|have|has|need|needs|prefer|back up|support"


def count_checks(rule: Rule) -> list[Check]:
    """Empty if the rule names nothing that can be counted."""
    bounds, text = bounds_in(rule.plain), REASON.sub("", rule.plain)
    text = rule.plain if bounds_in(text) != bounds else text
    things = {source: said for pattern, source in COUNTED.items() if (said := says(pattern, text))}
    if not things and (bounds == [] or not says("|".join(LENGTHS), text)):
        return []
    if says(PLACE, text):
        return [Check(guideline=rule.text, why_not=f"it says where something comes. {SAY_HOW}")]
    if bounds != []:
        found = [check for source in _limited(text, things) for check in within(rule, source, bounds)]
    else:
        found = _presence_checks(rule, text, things)
    return found or [Check(guideline=rule.text, why_not=f"it is not clear what to count. {SAY_HOW}")]


def _limited(text: str, things: dict[str, re.Match[str]]) -> list[str]:
    """What the rule's number counts: the thing named right after it, or else those named anywhere."""
    units = {source: pattern for pattern, source in (COUNTED | LENGTHS).items()}
    after = [
        source for gap in ("", r"\w+ ") for source, unit in units.items() if says(rf"{NUMBER}[ -]{gap}(?:{unit})", text)
    ]
    named = after[:1] or list(things) or [source for source, unit in units.items() if says(unit, text)][:1]
    # In "two emojis or hashtags", it counts each.
    named += [
        source
        for source, said in things.items()
        if named[0] in things and source not in named and text[: said.start()].endswith((" or ", " and "))
    ]
    rest = re.sub("|".join(units[source] for source in named), "", text)
    if named == ["words(text)"] and says("sentences?", rest):
        return ["sentence_length(text)"]
    # The limit is on each paragraph or each hashtag, which no measure here gives.
    of_each = named[0] in LENGTHS.values() and any(
        not re.search(NUMBER, text[: said.start()]) for said in things.values()
    )
    return [] if of_each or says(rf"(?:{PARTS})s?|spell out", rest) else named


def _count(rule: Rule, source: str, *, wanted: bool, limit: int) -> Check:
    return Check(guideline=rule.text, definition=source, wanted=wanted, limit=limit, is_a_count=True)


def _presence_checks(rule: Rule, text: str, things: dict[str, re.Match[str]]) -> list[Check]:
    if says(SPARINGLY, text) or (rule.forbids and says(PLENTY, text)):
        return [_count(rule, source, wanted=False, limit=1) for source in things]
    denial = NEGATION.search(text)
    # A negation reaches only what follows it, unless nothing does.
    denied = [source for source, said in things.items() if denial and said.end() > denial.start()]
    denied = denied or list(things) * bool(denial)
    counted = "|".join(COUNTED)
    understood = rf"\b(?:{counted}|{FILLER})\b|{NEGATION.pattern}"
    rests = {item: re.findall(r"\w+", re.sub(understood, " ", item)) for item in re.split(r", | and | or ", text)}
    narrowed = any(rest and says(counted, item) for item, rest in rests.items())
    # "Use relevant hashtags" still needs a hashtag, but "no irrelevant hashtags" does not forbid them all.
    if narrowed and (denied or not says(ASKING, text)):
        return []
    found = [_count(rule, source, wanted=source not in denied, limit=0) for source in things]
    others = [" ".join(rest) for item, rest in rests.items() if rest and not says(counted, item)]
    why_not = f"only its other parts are checked; give {listed(others, 3)} a rule of its own"
    return found + [Check(guideline=rule.text, why_not=why_not)] * bool(others and denied)
