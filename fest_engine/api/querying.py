"""Finding rules by their outcome, their features or their errors."""

from typing import get_args

import numpy as np
from pydantic import BaseModel

from fest_engine.api.glimpse import Glimpse, Neighbour
from fest_engine.api.mistakes import Mistake, MistakeKind, find_mistakes
from fest_engine.api.questions import features_about, read_question
from fest_engine.api.reports import RuleReport, rule_reports, staleness
from fest_engine.bank import Bank, open_bank
from fest_engine.data.cells import listed
from fest_engine.data.sentences import words
from fest_engine.editing.requests import read_side
from fest_engine.errors import InputError
from fest_engine.models.dependence import wilson
from fest_engine.models.line import close_calls
from fest_engine.models.overrides import BandOverride, leaves
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording
from fest_engine.shortening import shorten

RULES_PER_PAGE = 8
EXAMPLES_PER_RULE = 2
LONGEST_EXAMPLE = 280
FAVOURING = {"tree": ("give", "do not give"), "scorecard": ("count towards", "count against")}


class FoundRule(RuleReport):
    features: list[str]
    validation_interval: list[float] | None
    """A 95% interval of the share predicted correctly."""
    note: str | None
    examples: list[Neighbour]
    """Training samples that meet it. When errors were asked for, those that the model gets wrong come first."""


class FoundRules(BaseModel):
    summary: str
    version: int
    model: str
    how_to_add_up: str
    rules: list[FoundRule]
    more_rules: int
    mistakes: list[Mistake] = []
    more_mistakes: int = 0
    next_step: str


def query_rules(
    bank: str,
    question: str = "",
    *,
    outcome: str = "",
    feature: str = "",
    errors_first: bool = False,
    mistakes: MistakeKind = "none",
    page: int = 1,
) -> FoundRules:
    """`outcome` is a class, or high or low for a number. `feature` is an id, a column or a word.

    With `mistakes`, it lists samples in place of rules.
    """
    if page < 1:
        raise InputError("Pages start at 1.")
    if mistakes not in get_args(MistakeKind):
        raise InputError(f"`mistakes` is one of {', '.join(get_args(MistakeKind))}.")
    if mistakes != "none" and feature:
        raise InputError("Mistakes are listed by outcome. For a feature's, give errors_first in place of mistakes.")
    with open_bank(bank) as opened:
        version = opened.fitted()
        predictor, asked = version.final, read_question(question[:1000], opened.schema)
        outcome, errors_first = outcome or asked.outcome, errors_first or asked.errors_first
        if (kind := asked.mistakes if mistakes == "none" and not feature else mistakes) != "none":
            return _mistakes(opened, version, kind, outcome, page)
        reports, rules = rule_reports(version), predictor.model.rules()
        places, title = list(range(len(rules))), "rules"
        if outcome:
            against = asked.against and outcome == asked.outcome
            leanings = _leanings(version, outcome)
            if against:
                leanings = -leanings if predictor.model.kind == "scorecard" else 1.0 * (leanings == 0)
            places = sorted((place for place in places if leanings[place] > 0), key=lambda place: -leanings[place])
            favour = FAVOURING[predictor.model.kind][against]
            title += f" that {favour} {outcome[:100]}"
        topics, remark = words(feature) or asked.topics, ""
        used = list(predictor.features.values())
        exact = [f for f in used if feature.strip().lower() in (f.id, f.name.lower(), f.definition.lower())]
        if about := {f.id for f in exact or features_about(topics, used, opened.schema)}:
            places = [place for place in places if about & {need.feature for need in rules[place].conditions}]
            title += f" with {listed(sorted(about))}"
        elif topics:
            places = [] if feature else places
            names = "; ".join(f"{f.id} {shorten(f.name, 70)}" for f in used[:20])
            remark = f" No feature of the model mentions {listed(topics, 5)}. Its features: {names or 'none'}."
        if errors_first:
            places.sort(key=lambda place: -_expected_error(version, reports[place]))
            title += ", the least accurate first"
        elif not outcome and isinstance(predictor.model, Scorecard):
            places = [place for place in places if any(rules[place].value) or about]
            places.sort(key=lambda place: -version.importances.get(rules[place].conditions[0].feature, 0))
        elif outcome and isinstance(predictor.model, Scorecard):
            remark += " The most telling come first. Points count beside the feature's other bands, so 0 can tell too."
        shown = places[(page - 1) * RULES_PER_PAGE : page * RULES_PER_PAGE]
        also = [sample for place in shown for sample in version.rules[place].examples[:EXAMPLES_PER_RULE]]
        glimpse, notes = Glimpse(opened, predictor, also), _notes(opened, version)
        more = len(places[page * RULES_PER_PAGE :])
        return FoundRules(
            summary=f"Of {len(rules)}, found {len(places)} {title}.{remark} {_score(opened, version)}",
            version=version.number,
            model=predictor.model.kind,
            how_to_add_up=shorten(Wording(predictor).how_to_add_up(), 1000),
            rules=[_found(version, reports[at], at, glimpse, errors_first, notes.get(at)) for at in shown],
            more_rules=more,
            next_step=f"Ask for page {page + 1} for more. "
            * bool(more)
            + "validation_result is measured on unseen rows: the share that the model gets right among those that "
            "meet the rule, or its mean error for a number. explain_sample goes through an example.",
        )


def _score(bank: Bank, version: Version) -> str:
    return f"The model's validation {version.validation}.{staleness(bank, version)}"


def _mistakes(bank: Bank, version: Version, kind: MistakeKind, outcome: str, page: int) -> FoundRules:
    found = find_mistakes(bank, version, kind, outcome, page)
    return FoundRules(
        summary=f"{found.summary} {_score(bank, version)}",
        version=version.number,
        model=version.final.model.kind,
        how_to_add_up="",
        rules=[],
        more_rules=0,
        mistakes=found.shown,
        more_mistakes=found.more,
        next_step=f"Ask for page {page + 1} for more. " * bool(found.more)
        + "explain_sample says why one went wrong. If its label is at fault, correct it with edit_bank.",
    )


def _leanings(version: Version, outcome: str) -> np.ndarray:
    """For each rule, a number that is over 0 if it favours the outcome, and greater for a more telling rule."""
    predictor = version.final
    schema, rules = predictor.data, predictor.model.rules()
    values = np.array([rule.value for rule in rules]).reshape(len(rules), len(predictor.shares))
    support = np.array([record.training_rows for record in version.rules]) + 1e-9
    wanted = read_side(outcome, schema)
    sign = 1 if wanted else -1
    favour = sign * values[:, 0] if values.shape[1] == 1 else values[:, wanted] - values.mean(1)
    if isinstance(predictor.model, Scorecard):
        # Points only mean something beside the feature's other bands. For a pair, 0 is where neither leads.
        owners = np.array([rule.conditions[0].feature for rule in rules])
        usual = [np.average(favour[owners == owner], weights=support[owners == owner]) for owner in owners]
        return np.round(favour - (0 if schema.pair else np.array(usual)), 6) * np.sqrt(support)
    if not schema.classes:
        return favour - sign * predictor.shares[0]
    undecided = (values[:, 0] == 0.5) & bool(schema.pair)
    return np.where((predictor.decide(values) == wanted) & ~undecided, support, 0)


def _expected_error(version: Version, rule: RuleReport) -> float:
    """Drawn towards the model's own, so that one wrong row of two does not make the worst rule."""
    if rule.validation_result is None:
        return -np.inf
    counts = np.array([record.validation_rows for record in version.rules])
    overall = np.average([record.validation_result or 0 for record in version.rules], weights=counts)
    result = (rule.validation_result * rule.validation_rows + 5 * overall) / (rule.validation_rows + 5)
    return float(-result if version.final.data.classes else result)


def _notes(bank: Bank, version: Version) -> dict[int, str]:
    model, scored = version.final.model, "A close call: on training rows alone it gives {}, which is what was scored."
    notes = {place: scored.format(outcome) for place, outcome in close_calls(version).items()}
    if isinstance(model, Scorecard):
        bands = [(term.feature, band) for term in model.terms for band in range(len(term.points))]
    else:
        paths = [path for _, path in leaves(model.root)]
    for edit in bank.edits.in_force():
        for override in edit.overrides if edit.number in version.edits else []:
            if isinstance(override, BandOverride):
                place = bands.index((override.term.feature, override.band))
            else:
                place = paths.index(override.path)
            notes[place] = f"Set by the edit {edit.id}."
    return notes


def _found(
    version: Version, report: RuleReport, place: int, glimpse: Glimpse, errors_first: bool, note: str | None
) -> FoundRule:
    rows = np.flatnonzero((glimpse.found.fired == place).any(1) & glimpse.usable)
    if errors_first:
        rows = rows[np.argsort(-glimpse.errors[rows].astype(float), kind="stable")]
    predictor, interval = version.final, None
    if predictor.data.classes and report.validation_result is not None:
        count = report.validation_rows / version.rules[place].rows_per_observation
        interval = wilson(report.validation_result, count).round(3).tolist()
    return FoundRule(
        **report.model_dump(exclude={"when", "then"}),
        when=shorten(report.when, 600),
        then=shorten(report.then, 200),
        features=[condition.feature for condition in predictor.model.rules()[place].conditions],
        validation_interval=interval,
        note=note,
        examples=[glimpse.show(row, LONGEST_EXAMPLE) for row in rows[:EXAMPLES_PER_RULE]],
    )
