"""Why one sample gets its prediction, and what would give it another."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from fest_engine.api.advice import change_towards, read_goal, step_towards
from fest_engine.api.examples import stored_answers
from fest_engine.api.glimpse import Glimpse, Neighbour
from fest_engine.api.reports import DOUBTS
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.jobs import Job
from fest_engine.bank.samples import sample_number
from fest_engine.data.cells import find_column, listed, spell
from fest_engine.data.files import table_from_rows
from fest_engine.data.missing_images import MissingImages
from fest_engine.data.values import typed_frame
from fest_engine.editing.drafting import judged_feature
from fest_engine.editing.requests import read_answer, spell_answer
from fest_engine.errors import InputError
from fest_engine.features.evidence import evidence
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.run import Run
from fest_engine.models.predictor import Predictions, Predictor
from fest_engine.models.problem import FAINT, is_probability
from fest_engine.models.rule import Condition, Rule
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.wording import Wording
from fest_engine.settings import load_settings
from fest_engine.shortening import shorten

SIMILAR_SAMPLES = 3
MOST_STEPS = 20
CHARACTERS_OF_EVIDENCE = 4000
TIE = "A tie: the model prefers neither, so the prediction means nothing. "


class Step(BaseModel):
    feature: str
    name: str
    answer: str
    value: float | None
    """None is unknown: the feature then counts as its typical value."""
    points: str | None
    evidence: list[str]
    note: str | None = None


class Explanation(BaseModel):
    warning: str | None
    """Set when the model has not been shown to beat guessing, or the sample could not be judged or seen."""
    prediction: str
    confidence: float | None
    label: str | None
    rule: str
    rule_ids: list[str]
    path: list[Step]
    steps_not_listed: int
    total: str | None
    """A scorecard's points, added up."""
    would_change_it: list[str]
    """The fewest conditions that would have to hold for the wanted outcome, or else for any other."""
    for_example: dict[str, str] | None = None
    """For a table: changed cells that meet those conditions, to give in `row`."""
    then_it_would_be: str | None
    is_wanted: bool | None
    similar: list[Neighbour]
    """Of a few hundred training samples: the most alike, then the most alike with another label."""
    next_step: str
    images: list[str] = Field([], exclude=True)
    is_tie: bool = Field(False, exclude=True)


def explain_sample(
    bank: str,
    sample_id: str | None = None,
    *,
    text: str | None = None,
    row: dict[str, Any] | None = None,
    wanted: str | float | None = None,
    answers: Mapping[str, object] | None = None,
) -> Explanation:
    """Explain a training or validation sample, a new text or row, or a sample with some cells changed.

    `answers` are the caller's own answers to judged features, by feature id. Nothing of a new sample is stored.
    """
    if (sample_id, text, row) == (None, None, None) or (text is not None and row is not None):
        raise InputError("Give a sample_id, a new text or a new row; or a sample_id with a row of changed cells.")
    with open_bank(bank) as opened, ExitStack() as ending:
        version = opened.fitted()
        predictor, doubt = version.final, DOUBTS.get(version.validation.verdict)
        schema, wording = predictor.data, Wording(predictor)
        judge = predictor.judge or JudgeChoice()
        run = Run(opened, Job(step="explain", arguments={}, judge=judge, llm_model=load_settings().llm_model))
        ending.callback(_record_spending, run)
        sheet, label = _sheet(run, predictor, sample_id, text, row)
        notes = _take_answers(opened, predictor, sheet, answers or {})
        if label is not None:
            notes = _corrections(opened, predictor, sheet) | notes
        found = predictor.predict(sheet)
        goal, reached = (None, None) if wanted is None else read_goal(spell(wanted), predictor, found)
        tie = bool(schema.pair and found.scores[0, 0] == 0.5)
        reached = reached and not tie
        glimpse = Glimpse(opened, predictor)
        change = None if reached else change_towards(opened, version, sheet, found, goal, glimpse)
        fired = [wording.rules[place] for place in found.fired[0]]
        steps = [(rule, condition) for rule in fired for condition in rule.conditions]
        if isinstance(predictor.model, Scorecard):
            steps.sort(key=lambda step: -np.ptp([0, *step[0].value]))
        room = min(300, CHARACTERS_OF_EVIDENCE // max(1, len(steps[:MOST_STEPS]) * len(sheet.views)))
        warnings = MissingImages(predictor.needed, sheet.frame).notes() + sheet.asker.notes()
        if doubt:
            warnings.append(f"This model is unproven, and so is its advice. {doubt} Validation {version.validation}.")
        return Explanation(
            warning=" ".join(warnings) or None,
            prediction=schema.spell(found.predicted[0]),
            confidence=None if schema.target == "numeric" else round(float(found.confidence[0]), 4),
            label=label,
            is_tie=tie,
            rule=TIE * tie + shorten(_rule(wording, sheet, found), 1500),
            rule_ids=[f"r{place + 1}" for place in found.fired[0]],
            path=[_step(wording, sheet, *step, room, notes) for step in steps[:MOST_STEPS]],
            steps_not_listed=len(steps[MOST_STEPS:]),
            total=_total(wording, fired),
            would_change_it=[_advice(wording, sheet, need) for need in change.conditions[:12]] if change else [],
            for_example={name: spell(cell) for name, cell in change.cells.items()} if change and change.cells else None,
            then_it_would_be=schema.spell(change.predicted) if change else None,
            is_wanted=reached,
            similar=_similar(glimpse, sheet),
            next_step=step_towards(change, reached, predictor),
            images=[path for name in sheet.schema.named("image") if (path := sheet.frame[name].iloc[0])],
        )


def _record_spending(run: Run) -> None:
    if (cost := run.spent()).requests:
        run.bank.history.record("caller", "job", step="explain", status="done", error=None, cost=cost.model_dump())


def _sheet(
    run: Run, predictor: Predictor, sample_id: str | None, text: str | None, row: dict[str, Any] | None
) -> tuple[Sheet, str | None]:
    """The one row, and its label if it is the bank's own."""
    bank, asker, schema = run.bank, run.asker, predictor.needed
    known = None if sample_id is None else bank.samples.shown([sample_id])
    if known and text is None and row is None:
        # Loading the judge takes seconds, and most of a bank's samples have their answers already.
        stored = Sheet(bank.schema, known.frame, stored_answers(bank, predictor), of_bank=True)
        judged = [feature for feature in predictor.features.values() if feature.kind == "judged"]
        sheet = (
            Sheet(bank.schema, known.frame, asker, of_bank=True) if np.isnan(stored.matrix(judged)).any() else stored
        )
        return sheet, schema.spell(known.target[0])
    if text is not None:
        texts = schema.named("text")
        if len(texts) != 1 or (len(schema.columns) > 1 and not known):
            raise InputError(f"This model reads {listed(schema.columns, 20)}. Give them in `row`, not `text`.")
        row = {texts[0]: text}
    cells = row or {}
    if known:
        changed = {find_column(name, bank.schema.columns, "changed column"): cell for name, cell in cells.items()}
        cells = known.frame.iloc[0].to_dict() | changed
    # Stored answers about outside rows have no evidence, so the judge is asked afresh.
    fresh = Asker(asker.judge, on_answers=asker.on_answers)
    return Sheet(schema, typed_frame(table_from_rows([cells]), schema), fresh, of_bank=False), None


def _take_answers(bank: Bank, predictor: Predictor, sheet: Sheet, answers: Mapping[str, object]) -> dict[str, str]:
    notes = {}
    for name, answer in answers.items():
        if (feature := judged_feature(bank, name)).id not in predictor.features:
            raise InputError(f"The model does not use {feature.id}. It uses {listed(predictor.features)}.")
        sheet.give(feature, 0, read_answer(spell(answer), bank.schema))
        notes[feature.id] = "Your answer was used in place of the judge's."
    return notes


def _corrections(bank: Bank, predictor: Predictor, sheet: Sheet) -> dict[str, str]:
    number = sample_number(sheet.frame.index[0])
    return {
        feature: f"Corrected to {spell_answer(value, bank.schema)} for fitting. Predictions use the judge's answer."
        for feature in predictor.features
        if (value := bank.answers.corrections(feature).get(number)) is not None
    }


def _rule(wording: Wording, sheet: Sheet, found: Predictions) -> str:
    predictor = wording.predictor
    if not (predictor.per_side and predictor.data.pair):
        return wording.how_to_add_up() if predictor.model.kind == "scorecard" else wording.reasons(found.fired)[0]

    def rating(side: int, name: str) -> str:
        features = predictor.features
        scores, fired = predictor.model.apply(lambda used, rows: sheet.matrix([features[used]], rows, side)[:, 0], 1)
        return f"{name} is rated {scores[0, 0]:.2f} by {wording.reasons(fired)[0]}"

    sides = [rating(side, name) for side, name in enumerate(predictor.data.pair)]
    return f"The higher rating wins. {wording.if_tied()} {'; '.join(sides)}"


def _value(wording: Wording, sheet: Sheet, feature: str) -> float | None:
    predictor = wording.predictor
    value = sheet.known([predictor.features[feature]], 0 if predictor.per_side else None)[0, 0]
    return None if np.isnan(value) else float(f"{value:.6g}")


def _step(wording: Wording, sheet: Sheet, rule: Rule, condition: Condition, room: int, notes: dict[str, str]) -> Step:
    feature, value = wording.predictor.features[condition.feature], _value(wording, sheet, condition.feature)
    titles = [f"{side}: " for side in sheet.schema.pair] if sheet.schema.pair else [""]
    quotes = {title: evidence(sheet, feature, 0, side) for side, title in enumerate(titles)}
    if is_probability(feature, sheet.schema) and condition.above == -np.inf and (value or 0) < FAINT:
        # The likeliest sentence is no evidence for a firm no.
        quotes = {}
    return Step(
        feature=feature.id,
        name=shorten(feature.name, 160),
        answer="unknown, taken as: " * (value is None) + wording.answer(condition),
        value=value,
        points=shorten(wording.outcome(rule), 120) if wording.predictor.model.kind == "scorecard" else None,
        evidence=[title + shorten(quote, room) for title, quote in quotes.items() if quote],
        note=notes.get(feature.id),
    )


def _total(wording: Wording, fired: list[Rule]) -> str | None:
    if not isinstance(card := wording.predictor.model, Scorecard):
        return None
    return wording.points(np.array([card.start, *(rule.value for rule in fired)], int).sum(0).tolist())


def _advice(wording: Wording, sheet: Sheet, need: Condition) -> str:
    feature, value = wording.predictor.features[need.feature], _value(wording, sheet, need.feature)
    now = "unknown" if value is None else wording.value(feature, value)
    return f"[{shorten(feature.name, 160)}] {wording.answer(need)} ({feature.id} is now {now})"


def _similar(glimpse: Glimpse, sheet: Sheet) -> list[Neighbour]:
    order = glimpse.nearest(sheet)
    chosen = order[:SIMILAR_SAMPLES].tolist()
    if sheet.schema.classes:
        chosen += order[~np.isin(glimpse.target[order], glimpse.target[chosen])][:1].tolist()
    return [glimpse.show(row, 400) for row in chosen]
