"""Why one sample gets its prediction."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from fest_engine.api.examples import shorten
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.jobs import Job
from fest_engine.data.files import table_from_rows
from fest_engine.data.values import typed_frame
from fest_engine.errors import InputError
from fest_engine.features.sheet import Sheet
from fest_engine.judging.choice import JudgeChoice
from fest_engine.loop.run import Run
from fest_engine.models.counterfactual import smallest_change
from fest_engine.models.predictor import Predictor
from fest_engine.models.wording import Wording
from fest_engine.settings import load_settings


class Step(BaseModel):
    feature: str
    name: str
    answer: str
    value: float | None
    """None is unknown: the feature then counts as its typical value."""
    points: str | None
    evidence: list[str]


class Explanation(BaseModel):
    prediction: str
    confidence: float | None
    label: str | None
    rule: str
    path: list[Step]
    would_change_it: list[str]
    """The fewest conditions that would have to hold for another outcome."""
    then_it_would_be: str | None
    images: list[str] = Field([], exclude=True)


def explain_sample(
    bank: str, sample_id: str | None = None, *, text: str | None = None, row: dict[str, Any] | None = None
) -> Explanation:
    """Explain a training or validation sample, a new text, or a new row. Nothing of a new one is stored."""
    if [sample_id, text, row].count(None) != 2:
        raise InputError("Give exactly one of sample_id, text and row.")
    with open_bank(bank) as opened:
        predictor = opened.fitted().final
        sheet, label = _sheet(opened, predictor, sample_id, text, row)
        found, wording = predictor.predict(sheet), Wording(predictor)
        path = []
        for rule in (wording.rules[place] for place in found.fired[0]):
            for condition in rule.conditions:
                feature = predictor.features[condition.feature]
                value = sheet.known([feature], 0 if predictor.per_side else None)[0, 0]
                quotes = (sheet.evidence.get((feature.id, side, 0)) for side in range(len(sheet.views)))
                path.append(
                    Step(
                        feature=feature.id,
                        name=feature.name,
                        answer=("unknown, taken as: " if np.isnan(value) else "") + wording.answer(condition),
                        value=None if np.isnan(value) else float(f"{value:.6g}"),
                        points=wording.outcome(rule) if predictor.model.kind == "scorecard" else None,
                        evidence=[shorten(quote, 300) for quote in quotes if quote],
                    )
                )
        change = smallest_change(predictor, sheet, found)
        return Explanation(
            prediction=predictor.data.spell(found.predicted[0]),
            confidence=None if predictor.data.target == "numeric" else round(float(found.confidence[0]), 4),
            label=label,
            rule=wording.how_to_add_up() or wording.reasons(found.fired)[0],
            path=path,
            would_change_it=[wording.condition(condition) for condition in change.conditions] if change else [],
            then_it_would_be=predictor.data.spell(change.predicted) if change else None,
            images=[path for name in sheet.schema.named("image") if (path := sheet.frame[name].iloc[0])],
        )


def _sheet(
    bank: Bank, predictor: Predictor, sample_id: str | None, text: str | None, row: dict[str, Any] | None
) -> tuple[Sheet, str | None]:
    job = Job(step="explain", arguments={}, judge=predictor.judge or JudgeChoice(), llm_model=load_settings().llm_model)
    asker, schema = Run(bank, job).asker, bank.schema
    if sample_id is not None:
        frame, target = bank.samples.shown([sample_id])
        return Sheet(schema, frame, asker, of_bank=True), schema.spell(target[0])
    schema = predictor.needed
    if text is not None:
        if list(schema.columns.values()) != ["text"]:
            raise InputError(
                f"This model reads {', '.join(list(schema.columns)[:20])}. Give them in `row`, not `text`."
            )
        row = dict.fromkeys(schema.columns, text)
    # Stored answers about outside rows have no evidence, so the judge is asked afresh.
    asker.store = None
    return Sheet(schema, typed_frame(table_from_rows([row or {}]), schema), asker, of_bank=False), None
