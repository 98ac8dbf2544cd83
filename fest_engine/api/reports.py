"""A model, as people and assistants are shown it."""

from pydantic import BaseModel

from fest_engine.bank import Bank, open_bank
from fest_engine.bank.samples import sample_id
from fest_engine.data.pairs import KNOWN_SIDES
from fest_engine.data.strays import pulled_in
from fest_engine.features.feature import Feature, FeatureKind
from fest_engine.features.framing import framing_warning
from fest_engine.loop.suspects import around_own_score
from fest_engine.models.line import line_remark
from fest_engine.models.metrics import Score
from fest_engine.models.version import Version
from fest_engine.models.wording import Wording
from fest_engine.shortening import shorten
from fest_engine.views.cautions import DATA_CHANGED

MOST_RULES = 50
MOST_FEATURES = 30
LONGEST_REPORT = 15_000
DOUBTS = {
    "no signal": "Found no signal: on unseen rows it does no better than guessing. Do not rely on these rules.",
    "too few rows to tell": "Too few rows to tell whether these rules hold. Add more labelled rows, or more groups.",
}


class FeatureReport(BaseModel):
    id: str
    name: str
    kind: FeatureKind
    definition: str

    @classmethod
    def of(cls, feature: Feature) -> "FeatureReport":
        return cls(id=feature.id, name=feature.name, kind=feature.kind, definition=feature.definition)


class UsedFeature(FeatureReport):
    importance: float
    stability: float | None
    """The share of cross-validation folds whose model also uses it."""


class RuleReport(BaseModel):
    id: str
    when: str
    then: str
    confidence: float | None
    training_rows: int
    validation_rows: int
    validation_result: float | None
    """On those validation rows: the share that the whole model predicts correctly, or its mean absolute error."""


class ModelReport(BaseModel):
    summary: str
    version: int
    model: str
    validation: Score
    features: list[UsedFeature]
    how_to_add_up: str
    if_unknown: str = ""
    rules: list[RuleReport]
    left_out: str = ""


def rule_reports(version: Version) -> list[RuleReport]:
    """One for each of the model's rules, in order."""
    wording = Wording(version.final)
    return [
        RuleReport(
            id=f"r{number}",
            when=wording.when(rule),
            then=wording.outcome(rule),
            confidence=wording.confidence(rule),
            **record.model_dump(exclude={"examples", "rows_per_observation"}),
        )
        for number, (rule, record) in enumerate(zip(wording.rules, version.rules, strict=True), 1)
    ]


def model_report(
    version: Version, *, whole: bool = False, unfinished: str = "", longest: int = LONGEST_REPORT
) -> ModelReport:
    """`unfinished` says what the search had no budget for. Only a `whole` one passes `longest` characters."""
    predictor, wording = version.final, Wording(version.final)
    features = [
        UsedFeature(
            **FeatureReport.of(feature).model_dump(),
            importance=version.importances.get(feature.id, 0),
            stability=round(version.stability[feature.id], 2) if feature.id in version.stability else None,
        )
        for feature in predictor.features.values()
    ]
    features.sort(key=lambda feature: -feature.importance)
    rules = [rule for rule in rule_reports(version) if rule.then != "0 points"]
    warning = framing_warning(predictor.features, version.importances) + _stability_warning(features)
    warning = line_remark(version) + warning + f" {KNOWN_SIDES}" * predictor.data.sides_recur
    size = f"A {predictor.model.kind} with {len(features)} feature{'s' * (len(features) != 1)}."
    opening = DOUBTS.get(version.validation.verdict, size)
    if unfinished and version.validation.verdict in DOUBTS:
        opening = f"{unfinished}, too early to say if there is a signal."
    elif unfinished:
        warning += f" {unfinished}."
    report = ModelReport(
        summary=around_own_score(version.suspects, f"{opening} Validation {version.validation}.") + warning,
        version=version.number,
        model=predictor.model.kind,
        validation=version.validation,
        features=features[: None if whole else MOST_FEATURES],
        how_to_add_up=wording.how_to_add_up(),
        if_unknown=wording.if_unknown() if whole else shorten(wording.if_unknown(), 800),
        rules=rules[: None if whole else MOST_RULES],
        left_out="",
    )
    while not whole and len(report.model_dump_json()) > longest and (listed := report.rules or report.features):
        listed.pop()
    if len(report.rules) < len(rules) or len(report.features) < len(features):
        report.left_out = f"The model has {len(rules)} rules and {len(features)} features; query_rules finds the rest."
    return report


def _stability_warning(features: list[UsedFeature]) -> str:
    if not (unstable := [feature.id for feature in features if feature.stability == 0]):
        return ""
    return (
        f" Warning: no cross-validation fold chose {', '.join(unstable)} (stability 0), which may be in the model by "
        "luck, or in place of a similar feature."
    )


def fit_report(bank: Bank, version: Version, *, unfinished: str = "") -> ModelReport:
    """The model's report, which also says whether its fit or its score rests on a sample of the rows."""
    report, counts = model_report(version, unfinished=unfinished), bank.samples.counts()
    if bank.schema.target == "numeric":
        report.summary += _stray_remark(bank, version)
    report.summary += _foreign_cuts_remark(bank, version)
    if version.last_sample != bank.samples.last_number():
        report.summary += " It has not seen the rows that were added last."
        return report
    report.summary += staleness(bank, version)
    # A model that rates each side alone counts a pair as two rows.
    fitted_on = version.training_rows // (2 if version.final.per_side else 1)
    if counts["train"] > fitted_on:
        report.summary += f" It was fitted on a sample, {fitted_on:,} of the {counts['train']:,} training rows"
        report.summary += ", taken from each class in turn." if bank.schema.classes else "."
    if counts["validation"] > version.validation.rows:
        report.summary += f" The score is from a sample of the {counts['validation']:,} validation rows."
    return report


def staleness(bank: Bank, version: Version) -> str:
    """A sentence to follow the model's validation score, if that is out of date."""
    return f" {DATA_CHANGED}" * bank.edits.data_came_after(version)


def _foreign_cuts_remark(bank: Bank, version: Version) -> str:
    """A set rule keeps its cuts, whichever judge answers."""
    if not (judge := version.final.judge):
        return ""
    foreign = []
    for edit in bank.edits.in_force():
        if edit.overrides and any(bank.features.get(name).kind == "judged" for name in edit.needs):
            made = bank.history.events(action="edited")[edit.number - 1]
            made_with = bank.version(made.detail["version"]).final.judge
            foreign += [edit.id] if made_with and not made_with.answers_like(judge) else []
    remark = " The rules set by {} keep cuts from another judge's answers, which can ruin the score. Undo them."
    return remark.format(", ".join(foreign)) * bool(foreign)


def _stray_remark(bank: Bank, version: Version) -> str:
    numbers, target = bank.samples.draw("validation", version.validation.rows)
    if not (strays := ", ".join(map(sample_id, numbers[pulled_in(target) != target]))):
        return ""
    return f" The label of {strays} is far from all others, which alone can ruin this score. edit_bank can correct it."


def get_rules(bank: str) -> ModelReport:
    """The bank's model in full."""
    with open_bank(bank) as opened:
        report = model_report(version := opened.fitted(), whole=True)
        report.summary += staleness(opened, version)
        return report


def get_model(bank: str) -> Version:
    with open_bank(bank) as opened:
        return opened.fitted()
