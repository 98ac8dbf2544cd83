"""Turning an instruction, such as "Never sound pushy", into something that can be checked on one sample."""

import re
from collections.abc import Sequence

from fest_engine.data.cells import fold
from fest_engine.data.schema import IMAGE, TEXT, Schema
from fest_engine.errors import InputError
from fest_engine.features.statements import either
from fest_engine.guidelines.bounds import bounds_in
from fest_engine.guidelines.check import SAY_HOW, Check
from fest_engine.guidelines.guide import rules_in
from fest_engine.guidelines.measuring import LIKELY_VISUAL, PLAINLY_VISUAL, image_checks, text_checks
from fest_engine.guidelines.rules import IMPERATIVE, NEVER, OWN_CHECK, Rule, says

MOST_CHECKS = 40
LONGEST_RULE = 300
POST_NAMES = (TEXT, "post", "caption", "copy")
LONGEST_LIST_ITEM = 3
UNSEEN = re.compile(
    r"\b(?:fonts?|typefaces?|serif|\d+ ?(?:px|pt|mm|dpi)|alt text|approv\w+|sign.off from|schedul\w+|videos?|audio"
    r"|(?:once|twice|times) (?:a|per) (?:day|week|month)|within \w+ (?:minutes?|hours?|days?)"
    r"|(?:post|publish) (?:on|at|before|after|every|daily|weekly))\b"
)
CONDITION = re.compile(
    r"\b(?:except|unless|other than|apart from|if(?! possible)|when(?! possible)|not only"
    r"|(?:never|not|don't|no|avoid)\b.+\bwithout)\b"
)
# Of "Don't be clever and use puns", either reading may be meant.
UNCLEAR_REACH = re.compile(rf"\b(?:{NEVER}) (?!forget|hesitate|be afraid)[^,]* and (?:{IMPERATIVE}) ")
PERMISSION = re.compile(r"\b(?:optional|(?:is|are|'s) (?:fine|ok|okay|allowed|acceptable)|feel free|you (?:can|may))\b")
CALL = re.compile(r"\w\(|[<>]|==")
SUBJECT = re.compile(
    r"(?:(?:our|the|all|every|each) )?(?:we|you|posts?|captions?|copy|voice|tone|images?|photos?|pictures?|imagery)"
    r" (?:should|must|need to|(?=always |never |do not |don't |is |are ))\s*|we ",
    re.IGNORECASE,
)
OPENING = re.compile(
    r"(?:(?:always|never|please|do not|don't|not|no|avoid|steer clear of|try to|only|forget to|be afraid to):?\s+)*",
    re.IGNORECASE,
)
BEING = re.compile(
    r"(?:be(?:ing)?|is|are|sound(?:ing)?|stay|feel|look(?:ing)?|keep (?:it|things|(?:the )?\w+)) (?:not |never )?(.+)"
    r"|(?:use|write in|adopt|keep) an? (.+) (?:tone|voice)",
    re.IGNORECASE,
)
HAVING = re.compile(r"(?:us(?:e|ing)|includ(?:e|ing)|show(?:ing)?|featur(?:e|ing)|add(?:ing)?|prefer) (.+)", re.I)
ADJECTIVE = re.compile(r"(?:too |overly )?\w+(?:[^g]y|al|ive|ous|ic|ful|less|ish|ant|ent|ate|ing|ed)|rude|cold|stiff")
VERBS = (
    "acknowledge", "address", "admit", "answer", "apologise", "apologize", "ask", "attack", "blame", "celebrate",
    "cite", "claim", "close", "compare", "credit", "criticise", "criticize", "describe", "discuss", "emphasise",
    "emphasize", "encourage", "end", "exaggerate", "explain", "express", "focus", "give", "greet", "highlight",
    "invite", "joke", "lead", "make", "mention", "name", "offer", "open", "praise", "pressure", "promise", "promote",
    "push", "put", "quote", "refer", "say", "sell", "share", "speak", "start", "state", "suggest", "swear", "talk",
    "tell", "thank", "urge", "welcome", "write",
)  # fmt: skip


def post_column(schema: Schema) -> str | None:
    """The text that a guide is about, if one stands out."""
    texts = schema.named("text")
    named = (name for usual in POST_NAMES for name in texts if fold(name) == usual)
    return next(named, None) if texts[1:] else next(iter(texts), None)


def checks_for(guidelines: Sequence[str], schema: Schema, post: str | None = None) -> list[Check]:
    """One check or more for each rule, in order. A check without a definition says why there is none.

    `post` is the text column to read, where the schema has others too.
    """
    checks = [check for rule in rules_in(guidelines) for check in _checks(rule, schema, post)]
    if not 0 < len(checks) <= MOST_CHECKS:
        raise InputError(
            f"The guidelines come to {len(checks)} checks. Give 1 to {MOST_CHECKS}, each rule on its own line, such as "
            "'Never use exclamation marks.'"
        )
    return checks


def _checks(rule: Rule, schema: Schema, post: str | None) -> list[Check]:
    guideline, _, own = map(str.strip, rule.text.partition(OWN_CHECK))
    if own:
        return [Check(guideline=guideline, definition=own, judged=not CALL.search(own))]
    headed = (name for name in schema.named("text") if says(f"{re.escape(fold(name))}s?", fold(rule.heading)))
    post = next(headed, post) if post else None
    has = [kind for kind in (TEXT, IMAGE) if schema.readable.get(kind) == kind]
    about = IMAGE if PLAINLY_VISUAL.search(rule.plain) else rule.about
    if len(rule.text) > LONGEST_RULE:
        why_not = "it is too long to be one rule"
    elif UNSEEN.search(rule.plain):
        why_not = "it is about something that FEST cannot see in a sample"
    elif CONDITION.search(rule.plain):
        why_not = f"it has a condition or an exception. {SAY_HOW}"
    elif UNCLEAR_REACH.search(rule.plain):
        why_not = "it is not clear whether its second half is forbidden too. Give each half a line of its own"
    elif PERMISSION.search(rule.plain) and not rule.forbids and bounds_in(rule.plain) == []:
        why_not = "it allows something, and asks for nothing"
    elif not has or (about and about not in has):
        why_not = f"the data has no {'images' if about == IMAGE else 'text'}"
    else:
        kind = about or has[-1 if LIKELY_VISUAL.search(rule.plain) else 0]
        if found := (text_checks if kind == TEXT else image_checks)(rule):
            return [check.reading(post) for check in found] if post else found
        column = (post if kind == TEXT else None) or (kind if len(has) > 1 else None)
        return [
            Check(guideline=rule.text, definition=statement, judged=True, column=column, wanted=wanted)
            for statement, wanted in _statements(rule, kind)
        ]
    return [Check(guideline=rule.text[:LONGEST_RULE], why_not=why_not)]


def _statements(rule: Rule, kind: str) -> list[tuple[str, bool]]:
    """Positive claims with one idea each, since small judges overlook "not" and stumble on "and"."""
    said = rule.text.replace("’", "'").rstrip(".! ")
    body = said[subject.end() :] if (subject := SUBJECT.match(said)) else said
    body = OPENING.sub("", body, count=1)
    verb, _, rest = body.partition(" ")
    if being := BEING.fullmatch(body):
        form, things = "The tone is {}." if kind == TEXT else "The image looks {}.", being[1] or being[2]
    elif having := HAVING.fullmatch(body):
        form, things = "The text contains {}." if kind == TEXT else "The image shows {}.", having[1]
    elif kind == TEXT and verb.lower() in VERBS:
        form, things = f"The writer {verb.lower()}{'es' if verb.endswith(('s', 'sh')) else 's'} {{}}.", rest
    elif body == said:
        # Already a claim, or in words unknown here: the judge gets it as it is.
        return [(f"{said}.", True)]
    elif kind == IMAGE:
        form, things = "The image shows {}.", body
    elif rest and verb.endswith("ing") and verb[:-3] in {known.removesuffix("e") for known in VERBS}:
        form, things = "The writer is {}.", body
    else:
        form, things = "The tone is {}." if ADJECTIVE.fullmatch(body) else "The text contains {}.", body
    wanted = body == said or not Rule(said[: len(said) - len(things)]).forbids
    parts = [part for part in re.split(r",? (?:and|or) |, ", things) if part]
    if not parts or any(len(part.split()) > LONGEST_LIST_ITEM for part in parts):
        parts = [things]
    claims = [form.format(part).replace(" .", ".") for part in parts]
    return [(claim, True) for claim in claims] if wanted and " or " not in things else [(either(claims), wanted)]
