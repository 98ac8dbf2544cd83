"""What a model is worth without the columns and tags that nearly decide the label."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.cells import listed
from fest_engine.data.duplicates import sharing_any
from fest_engine.data.leaks import SAMPLE, TAG, find_leaks
from fest_engine.features.sheet import Sheet
from fest_engine.loop.racing import MEASURED_FINALISTS
from fest_engine.loop.run import Run
from fest_engine.loop.versions import plain_predictor
from fest_engine.models.ranking import rank
from fest_engine.models.selection import choose_model

SECOND_SCORE = " Without "
GROWTH = 1.25


def suspects_warning(run: Run) -> str:
    """Names them, if any, and gives the validation score of a model fitted as if they were not there."""
    _look_again_once_grown(run.bank)
    bans, columns = run.bank.edits.bans(), run.bank.schema.columns
    found = run.bank.get("suspects", [])
    if not (suspects := [one for one in found if not (one in bans.columns if one in columns else bans.word_in(one))]):
        return ""
    rows = run.rows
    train, validation = (
        Sheet(rows.schema, _without(sheet.frame, suspects, rows.schema.named("text")), run.asker, of_bank=False)
        for sheet in (rows.train, rows.validation)
    )
    # Those that lost to a suspect get another chance. Judged ones do not: every answer would be paid for again.
    known = [f for f in run.bank.features.having("active", "dropped", "merged") if not bans.broken_by(f, rows.schema)]
    features = [feature for feature in known if feature.kind != "judged"]
    problem = replace(rows.problem([], np.arange(len(train))), features=features, values=train.matrix(features))
    best = [entry.position for entry in rank(problem, len(features), rows.scores(None, len(train)), MEASURED_FINALISTS)]
    problem = replace(problem, features=[features[place] for place in best], values=problem.values[:, best])
    scores = []
    for kind in ("tree", "scorecard"):
        predictor = plain_predictor(run.bank, problem, choose_model(problem, kind, run.seed).model, None)
        scores.append(predictor.score(rows.validation_target, predictor.predict(validation), rows.validation.cases))
    verb, them = ("decide", "them") if len(suspects) > 1 else ("decides", "it")
    return (
        f"{listed(suspects)} nearly {verb} the label, as a real rule or as a leak.{SECOND_SCORE}{them}"
        f"{' and without judged features' * (len(features) < len(known))}, "
        f"a second model, which is not in use, has {max(scores, key=lambda score: score.value)}."
    )


def _look_again_once_grown(bank: Bank) -> None:
    rows = bank.samples.last_number()
    if rows < GROWTH * bank.get("suspects_sought_at", bank.history.first_rows()):
        return
    train = bank.samples.known(bank.samples.draw("train", SAMPLE).numbers.tolist())
    once = ~(train.frame.duplicated().to_numpy() & bank.schema.has_copies)
    target = train.target[once]
    found = find_leaks(train.frame[once], target, target, sharing_any(train.groups[once]), bank.schema)
    with bank.db.writing():
        bank.set("suspects", list(found.leaks | found.suspects))
        bank.set("suspects_sought_at", rows)


def around_own_score(warning: str, own_score: str) -> str:
    """The suspects are named first, but the first score that is read must be that of the model in use."""
    names, opening, second_score = warning.rpartition(SECOND_SCORE)
    return f"{names} {own_score}{opening}{second_score}".lstrip()


def _without(frame: pd.DataFrame, suspects: list[str], texts: list[str]) -> pd.DataFrame:
    tags = {suspect for suspect in suspects if suspect not in frame}

    def unless_suspect(found: re.Match[str]) -> str:
        return "" if found[0].lower() in tags else found[0]

    changed = {name: frame[name].map(lambda text: TAG.sub(unless_suspect, text)) for name in texts if tags}
    for name in set(suspects) - tags:
        changed[name] = (
            frame[name].str[:0] if frame[name].dtype == "str" else frame[name].mask(np.ones(len(frame), bool))
        )
    return pd.DataFrame(dict(frame.items()) | changed)
