"""Spot-checks of a judge: its least certain answers, and how often the caller has agreed with it."""

import numpy as np
from pydantic import BaseModel

from fest_engine.bank.samples import sample_number
from fest_engine.editing.requests import spell_answer
from fest_engine.features.feature import Feature
from fest_engine.features.sheet import Sheet
from fest_engine.features.statements import items
from fest_engine.loop.run import Run
from fest_engine.shortening import shorten

SAMPLES_CHECKED = 8
LONGEST_TEXT = 1200


class Doubt(BaseModel):
    sample_id: str
    judge_said: str
    probability: list[float | None]
    """One for each side of a pair. None is unknown."""
    evidence: str
    """Empty when it is the whole text."""
    text: str
    """The label is left out, so that it cannot sway the answer."""
    images: list[str]


class SpotCheck(BaseModel):
    statement: str
    agreement: str
    least_certain: list[Doubt]


def spot_check(run: Run, feature: Feature) -> SpotCheck:
    """Of the training rows that the feature is fitted on. Those already answered by the caller are left out."""
    schema, frame = run.bank.schema, run.rows.train.frame[: run.rows.judged_count]
    sheet = Sheet(schema, frame, run.asker, of_bank=True)
    sheet.matrix([feature])
    values = np.array([sheet.verdict(feature, row) for row in range(len(sheet))])
    sides = np.hstack([sheet.known([feature], side) for side in range(len(sheet.views))])
    given = run.bank.answers.corrections(feature.id)
    theirs = np.array([given.get(sample_number(identifier), np.nan) for identifier in frame.index])
    checked = np.flatnonzero(~np.isnan(theirs) & ~np.isnan(values))
    agreed = np.count_nonzero(values[checked] == theirs[checked])
    certainty = np.abs(np.nan_to_num(sides, nan=0.5) - 0.5).min(1)
    doubts = []
    # Nobody can answer for an empty sample.
    open_to_answer = np.isnan(theirs) & np.any([(view[feature.columns] != "").any(axis=1) for view in sheet.views], 0)
    for row in [row for row in np.argsort(certainty, kind="stable") if open_to_answer[row]][:SAMPLES_CHECKED]:
        read = [items(schema, view.iloc[[row]], feature.columns)[0] for view in sheet.views]
        titles = [f"{name}: " for name in schema.pair] if schema.pair else [""]
        evidence = sheet.evidence.get((feature.id, 0, int(row)), "")
        doubts.append(
            Doubt(
                sample_id=frame.index[row],
                judge_said="unknown" if np.isnan(values[row]) else spell_answer(values[row], schema),
                probability=[None if np.isnan(side) else round(side, 3) for side in sides[row]],
                evidence="" if evidence == read[0].text.strip() else evidence[:200],
                text="\n".join(
                    t + shorten(i.text, LONGEST_TEXT // len(read)) for t, i in zip(titles, read, strict=True)
                ),
                images=[image for item in read for image in item.images][:2],
            )
        )
    agreement = f"The judge agrees with {agreed} of the {len(checked)} answers given, which favour its hardest cases."
    return SpotCheck(statement=feature.definition, agreement=agreement * bool(len(checked)), least_certain=doubts)
