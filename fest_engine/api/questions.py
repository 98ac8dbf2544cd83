"""Reading a question about rules for its outcome, its topics and whether it is about errors. No model is loaded."""

import re
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fest_engine.api.mistakes import MistakeKind
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import words
from fest_engine.features.bans import mentions
from fest_engine.features.feature import Feature
from fest_engine.proposing.text.knowledge import themes

ERRORS = {"wrong", "error", "errors", "mistake", "mistakes", "fail", "fails", "worst", "weakest", "unreliable"}
MISTAKES: dict[str, MistakeKind] = {
    "false negative": "false_negatives", "false positive": "false_positives", "false alarm": "false_positives",
    "wrongly": "false_positives", "falsely": "false_positives", "misclassified": "all",
}  # fmt: skip
LOSING = {"lose", "loses", "lost", "losing"}
LEVELS = {"high": "high", "higher": "high", "highest": "high", "low": "low", "lower": "low", "lowest": "low"}
ABOUT_RULES = {
    "rule", "rules", "model", "tree", "scorecard", "feature", "features", "say", "says", "predict", "predicts",
    "predicted", "prediction", "involve", "involves", "involving", "mention", "mentions", "use", "uses", "does",
    "label", "labelled", "make", "makes", "flag", "flags", "flagged", "lead", "leads", "depend", "depends", "win",
    "wins", "sample", "samples", "text", "list", "look", "looks", "think", "thinks", "decide", "decides",
    "doesn't", "isn't", "don't",
}  # fmt: skip
# These are in the name or the definition of nearly every word list.
ABOUT_LISTS = {"share", "count", "text"}
STEM = 5


class Reading(NamedTuple):
    outcome: str
    topics: list[str]
    errors_first: bool
    mistakes: MistakeKind
    against: bool
    """Of many classes: it asks what speaks against the outcome."""


def read_question(question: str, schema: Schema) -> Reading:
    phrase = next((phrase for phrase in MISTAKES if phrase in question.lower()), "")
    # Or "false positives" would name the class "false" or "positive".
    question = question.lower().replace(phrase, "")
    asked, against = words(question), False
    if schema.classes:
        named = [name for name in [*schema.classes, *(schema.pair or ())] if words(name) and mentions(question, name)]
        # The longest, so that "not spam" is not read as "spam". A class called "a" is more likely the article.
        outcome = max((name for name in named if name.lower() != "a"), key=len, default="")
        sides = next((both for both in (schema.classes, schema.pair or ()) if outcome in both), ())
        rest = words(question.replace(outcome.lower(), " "))
        if len(sides) == 2 and _denied(question, outcome) != bool(schema.pair and LOSING & {*rest}):
            asked, outcome = [w for w in rest if w not in LOSING], sides[sides[0] == outcome]
        against = len(sides) > 2 and _denied(question, outcome)
    else:
        outcome = next((LEVELS[word] for word in asked if word in LEVELS), "")
    spent = {*words(outcome), *words(schema.label), *ERRORS, *LEVELS, *ABOUT_RULES, *ENGLISH_STOP_WORDS}
    topics, mistakes = [word for word in asked if word not in spent], MISTAKES.get(phrase, "none")
    # "Which ham is wrongly flagged?" names the true class, so only "as ham" settles which way round it is.
    either_way = phrase.endswith("ly") and outcome and not mentions(question, f"as {outcome}")
    if either_way or (phrase and schema.target == "multiclass" and not outcome):
        mistakes = "all"
    return Reading(outcome, topics, bool(ERRORS & {*asked} - {*words(outcome)}), mistakes, against)


def _denied(question: str, outcome: str) -> bool:
    """As in "not spam", "doesn't it say spam" and "does a not win"."""
    name, verb = re.escape(outcome.lower()), r"(say|predict|give|flag( \w+)? as)"
    return bool(re.search(rf"(\bnot|n['’]t) (it )?({verb} )?{name}(e?s)?(?!\w)|(?<!\w){name} not win", question))


def features_about(topics: list[str], features: list[Feature]) -> list[Feature]:
    """Those that name a topic; failing that, those that name a word of the same theme."""
    known = [{*words(name), *members} for name, members in themes().items()]
    related = {word for theme in known if _stems(theme) & _stems(topics) for word in theme}
    for sought in (set(topics), {word for word in related if word[:STEM] not in ABOUT_LISTS}):
        if found := [feature for feature in features if _names_any(feature, sought)]:
            return found
    return []


def _names_any(feature: Feature, sought: set[str]) -> bool:
    prefixes = tuple(re.findall(r'(\w+)\*"', feature.definition))
    named = _stems([feature.id, *words(f"{feature.name} {feature.definition}")])
    return bool(named & _stems(sought)) or any(word.startswith(prefixes) for word in sought)


def _stems(found: list[str] | set[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM] for word in found}
