"""Reading a question about rules for its outcome, its topics and whether it is about errors. No model is loaded."""

import re
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fest_engine.api.mistakes import MistakeKind
from fest_engine.data.habits import FLAGS
from fest_engine.data.schema import Schema
from fest_engine.data.sentences import words
from fest_engine.features.bans import mentions
from fest_engine.features.feature import Feature
from fest_engine.proposing.text.corpus import is_content
from fest_engine.proposing.text.knowledge import themes

ERRORS = {"wrong", "error", "errors", "mistake", "mistakes", "fail", "fails", "worst", "weakest", "unreliable"}
MISTAKES: dict[str, MistakeKind] = {
    "false negative": "false_negatives", "false positive": "false_positives", "false alarm": "false_positives",
    "wrongly": "false_positives", "falsely": "false_positives", "misclassified": "all",
    "miss": "false_negatives", "overlook": "false_negatives",
}  # fmt: skip
CALLING = ("as", "called", "labelled", "predicted")
VERBS = {"miss", "overlook"}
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
    phrase, question = _mistake_named(_plain(question.lower(), schema), schema)
    asked, against = words(question), False
    if schema.classes:
        question = _label_as_its_yes(question, schema)
        named = [name for name in [*schema.classes, *(schema.pair or ())] if words(name) and mentions(question, name)]
        named = [name for name in named if phrase.endswith("ly") and _is_given(question, name)] or named
        if given := _taken_for(question, named):
            return Reading(given, [], False, "false_positives", False)
        # The longest, so that "not spam" is not read as "spam". A class called "a" is more likely the article.
        outcome = max((name for name in named if name.lower() != "a"), key=len, default="")
        sides = next((both for both in (schema.classes, schema.pair or ()) if outcome in both), ())
        rest = words(question.replace(outcome.lower(), " "))
        if len(sides) == 2 and _denied(question, outcome) != bool(schema.pair and LOSING & {*rest}):
            asked, outcome = [w for w in rest if w not in LOSING], sides[sides[0] == outcome]
        against = len(sides) > 2 and _denied(question, outcome)
    else:
        extreme = re.search(r"^(?:who|where|when)\b.*\b(most|least)\W*$", question)
        outcome = next((LEVELS[word] for word in asked if word in LEVELS), "")
        if extreme and not outcome and mentions(question, schema.label) and not ERRORS & {*asked}:
            outcome = "high" if extreme[1] == "most" else "low"
    small = ENGLISH_STOP_WORDS - {word for name in schema.columns for word in words(name) if is_content(word)}
    spent = {*words(outcome), *words(schema.label), *ERRORS, *LEVELS, *ABOUT_RULES, *small}
    topics, mistakes = [word for word in asked if word not in spent], MISTAKES.get(phrase, "none")
    # "Which ham is wrongly flagged?" names the true class, so only "as ham" or "to ham" settles which way round it is.
    either_way = phrase.endswith("ly") and outcome and not _is_given(question, outcome)
    if either_way or (phrase and schema.target == "multiclass" and not outcome):
        mistakes = "all"
    return Reading(outcome, topics, bool(ERRORS & {*asked} - {*words(outcome)}), mistakes, against)


def _plain(question: str, schema: Schema) -> str:
    """The "low" of "low income" names no outcome, and "escalation" does name the class "escalated"."""
    columns = "|".join(re.escape(" ".join(words(name))) for name in schema.columns if words(name))
    level = rf"\b(?:{'|'.join(LEVELS)}|medium) ({columns})\b"
    classes = {name.lower() for name in schema.classes}
    if columns:
        question = re.sub(level, lambda found: found[0] if found[0] in classes else found[1], question)
    for name in map(str.lower, [*schema.classes, schema.label]):
        if name not in ABOUT_RULES and (stem := re.fullmatch(r"([a-z]{4,}?)(ed?)?", name)) and stem[1] not in columns:
            forms = {stem[1] + ending for ending in ("e", "es", "ed", "ion", "ions")} - classes
            question = re.sub(rf"\b({'|'.join(forms)})\b", name, question)
    return question


def _is_given(question: str, name: str, verbs: tuple[str, ...] = ("to", *CALLING)) -> bool:
    return any(mentions(question, f"{verb} {name}") for verb in verbs)


def _taken_for(question: str, named: list[str]) -> str:
    """The second class of "which ham was flagged as spam?"."""
    given = [name for name in named if _is_given(question, name, CALLING)]
    others = [name for name in named if not any(mentions(one, name) or mentions(name, one) for one in given)]
    asks_which = any(question.startswith(f"which {name.lower()}") for name in others)
    denied = re.search(r"\b(not|never)\b|n['’]t", question)
    return given[0] if len(given) == 1 and asks_which and not denied else ""


def _label_as_its_yes(question: str, schema: Schema) -> str:
    """Where the labels are 1 and 0, a yes goes by the column's name."""
    label, yes = schema.label.lower(), schema.classes[-1].lower()
    if schema.target != "binary" or schema.pair or label in ABOUT_RULES or yes not in dict(FLAGS):
        return question
    named = any(mentions(question, name) for name in schema.classes)
    return question if named else re.sub(rf"(?<!\w){re.escape(label)}(?!\w)", yes, question)


def _mistake_named(question: str, schema: Schema) -> tuple[str, str]:
    """One of MISTAKES, and the question without it, or "false positives" would name the class "false"."""
    # A class may be called "miss" or "missed".
    phrases = [phrase for phrase in MISTAKES if not any(name.lower().startswith(phrase) for name in schema.classes)]
    found = re.search(rf"\b({'|'.join(phrases)})(e?s|ed)?\b", question)
    # "Missed payments" are a topic, and "what did it miss?" is not.
    if found and found[1] in VERBS and not re.search(rf"\b(it|model) {found[0]}|{found[0]}\W*$", question):
        found = None
    return (found[1], question.replace(found[0], "")) if found else ("", question)


def _denied(question: str, outcome: str) -> bool:
    """As in "not spam", "doesn't it say spam" and "does a not win"."""
    name, verb = re.escape(outcome.lower()), r"(say|predict|give|flag( \w+)? as)"
    denial = r"(\b(not|no|never|against|(prevent|avoid|reduce|lower|decrease)s?)|n['’]t)"
    between = rf"(the (chance|risk|odds) of )?(it |to |being |getting )?({verb} )?"
    before = rf"{denial} {between}{name}(e?s)?(?!\w)"
    return bool(re.search(rf"{before}|(?<!\w){name} (is )?(not win|unlikely|less likely)", question))


def features_about(topics: list[str], features: list[Feature], schema: Schema) -> list[Feature]:
    """Those that name a topic; failing that, those that name a word of the same theme."""
    known = [{*words(name), *members} for name, members in themes().items()]
    related = {word for theme in known if _stems(theme) & _stems(topics) for word in theme}
    if found := [feature for feature in features if _names_any(feature, set(topics))]:
        return found
    # Whoever names a column does not mean another one.
    names_a_column = any([topic] in map(words, schema.columns) for topic in topics)
    others = [feature for feature in features if feature.kind != "formula" or not names_a_column]
    related = {word for word in related if word[:STEM] not in ABOUT_LISTS}
    return [feature for feature in others if _names_any(feature, related)]


def _names_any(feature: Feature, sought: set[str]) -> bool:
    prefixes = tuple(re.findall(r'(\w+)\*"', feature.definition))
    named = _stems([feature.id, *words(f"{feature.name} {feature.definition}")])
    return bool(named & _stems(sought)) or any(word.startswith(prefixes) for word in sought)


def _stems(found: list[str] | set[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM] for word in found}
