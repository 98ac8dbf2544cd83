"""The score on the sealed test rows, or on a new labelled file."""

import hashlib
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fest_engine.api.banks import read_source
from fest_engine.api.current_rows import rows_to_test
from fest_engine.api.jobs import FOREVER, JobReport, Wait, run_job
from fest_engine.api.overlap import find_overlap
from fest_engine.api.unfamiliar import Unfamiliar
from fest_engine.api.worker import job_step
from fest_engine.bank import open_bank
from fest_engine.bank.history import SEALED_ROWS
from fest_engine.bank.jobs import Cost
from fest_engine.bank.software import software
from fest_engine.data.cases import cases_of, repeats_are_copies
from fest_engine.data.cells import listed
from fest_engine.data.files import existing
from fest_engine.data.groups import later_groups
from fest_engine.data.missing_images import MissingImages
from fest_engine.data.pairs import KNOWN_SIDES
from fest_engine.data.schema import Split
from fest_engine.data.strays import stray_notes
from fest_engine.data.task import labelled_as
from fest_engine.data.values import encode_labels, typed_frame
from fest_engine.errors import InputError
from fest_engine.features.sheet import Sheet
from fest_engine.features.stored_sheet import StoredSheet
from fest_engine.loop.run import Run
from fest_engine.models.audit import ClassResult, Effect, class_results, effects
from fest_engine.models.baseline import tfidf_predictions
from fest_engine.models.drift import RuleDrift, drift_summary, rule_drift
from fest_engine.models.metrics import Metric, Score, measure
from fest_engine.shortening import brief_notes

MOST_LISTED = 40
RULES_PER_PAGE = 12
MOST_BASELINE_ROWS = 10_000
TUNING = "Tuning the model to it would make it optimistic."
LEARNED_FROM: tuple[Split, ...] = ("train", "validation")


class Evaluation(BaseModel):
    summary: str
    version: int
    score: Score
    accuracy: float | None
    tfidf_baseline: float | None
    """The same metric for a linear model over words and word pairs, fitted on training and validation rows."""
    classes: list[ClassResult]
    features: list[Effect]
    rules: list[RuleDrift] = []
    """For a new file: each rule now, beside how it did on the validation rows. Those that drifted come first."""
    more_rules: int = 0
    rows_with_unknowns: int
    notes: list[str] = []
    """Stray labels. For a new file: how it was read, and categories in it that the model has not learned."""
    times_test_rows_scored: int
    next_step: str


def evaluate(
    bank: str, path: str | Path | None = None, *, page: int = 1, max_tokens: int | None = None, wait: Wait = FOREVER
) -> JobReport[Evaluation]:
    """A later `page` has more rules of the file that was last evaluated. It scores nothing again."""
    if page < 1:
        raise InputError("Pages start at 1.")
    with open_bank(bank) as opened:
        version = opened.fitted()
        file = None if path is None or (isinstance(path, str) and not path) else str(existing(path))
        if page > 1:
            last_file, last = opened.get("last_evaluation", (None, None))
            if not last or file not in (None, last_file) or last["version"] != version.number:
                raise InputError("Pages go through a new file's rules. Evaluate the file with this model first.")
            result = _page(Evaluation(**last | {"classes": [], "features": []}), page)
            return JobReport[Evaluation](status="done", job_id="", result=result, cost=Cost())
        return JobReport[Evaluation](
            **run_job(opened, _evaluate, wait, version.final.judge, path=file, max_tokens=max_tokens)
        )


def _page(whole: Evaluation, page: int) -> Evaluation:
    rules, later = whole.rules[(page - 1) * RULES_PER_PAGE :][:RULES_PER_PAGE], whole.rules[page * RULES_PER_PAGE :]
    more = f"Page {page + 1} has more rules; of the {len(later)} left, {sum(bool(r.drifted) for r in later)} drifted. "
    update = {"rules": rules, "more_rules": len(later), "next_step": more * bool(later) + whole.next_step}
    return whole.model_copy(update=update)


def _has_declined(score: Score, before: Score) -> bool:
    """Beside a rare class, each rule can stay as accurate as it was while the model loses all its use."""
    is_lost = (before.verdict, score.verdict) == ("signal", "no signal") and score.high < before.value
    return is_lost or score.is_clearly_under(before)


def _advice(drift: list[RuleDrift], *, declined: bool) -> str:
    if not (declined or any(rule.is_worse for rule in drift)):
        return "add_data learns from these rows."
    return (
        "add_data and then evolve look for new rules; fit_tree only reuses the features in hand. If the old rules no "
        "longer hold, a new bank of the recent rows alone learns the new ones best."
    )


def _tfidf_score(run: Run, sheet: Sheet, target: np.ndarray, metric: Metric) -> float | None:
    run.report("Fitting the TF-IDF baseline")
    known = [run.bank.samples.drawn(split, MOST_BASELINE_ROWS) for split in LEARNED_FROM]
    guesses = tfidf_predictions(run.bank.schema, known, sheet.frame, balanced=metric in ("f1", "macro_f1"))
    return None if guesses is None else round(measure(metric, target, guesses), 4)


def _sealed_tfidf_score(run: Run, sheet: Sheet, target: np.ndarray, metric: Metric) -> float | None:
    """It owes nothing to the model, so it is fitted again only when rows or labels have changed."""
    bank = run.bank
    labels = np.concatenate([target, *(bank.samples.draw(split, MOST_BASELINE_ROWS).target for split in LEARNED_FROM)])
    data = [metric, software(), bank.samples.last_number(), hashlib.sha256(labels.tobytes()).hexdigest()]
    fitted_to, value = bank.get("sealed_baseline", (None, None))
    if fitted_to != data:
        value = _tfidf_score(run, sheet, target, metric)
        bank.set("sealed_baseline", (data, value))
    return value


@job_step
def _evaluate(run: Run, path: str | None, **_: object) -> Evaluation:
    bank, schema, version = run.bank, run.bank.schema, run.version_in_use()
    predictor = version.final
    if path:
        raw = labelled_as(read_source(path), schema)
        target = encode_labels(raw, schema)
        if not (labelled := ~np.isnan(target)).any():
            raise InputError(f"No row of {Path(path).name} has a label. Fill in {schema.label!r}, or call predict.")
        frame, target = bank.lookup.as_stored(typed_frame(raw, schema)[labelled]), target[labelled]
        (missing := MissingImages(predictor.needed, frame)).refuse_all_missing()
        groups = later_groups(raw, schema, required=False)[labelled]
        relocated = bank.lookup.relocate_images(frame)
        overlap = find_overlap(bank, version.last_sample, frame, target, groups)
        if overlap.fitted.all():
            raise InputError(
                f"The model was fitted on every row of {Path(path).name}, or on near-copies. Give it rows that are new."
            )
        sheet, target = run.outside_sheet(frame[~overlap.fitted]), target[~overlap.fitted]
        copied = schema.has_copies or repeats_are_copies(sheet.frame, target, schema)
        sheet.cases = cases_of(groups[~overlap.fitted], sheet.frame if copied else None, schema)
    else:
        (numbers, target), remarks = rows_to_test(bank, version)
        remarks += f" {KNOWN_SIDES}" * schema.sides_recur
        sheet = StoredSheet(bank, numbers, run.asker)
        if schema.named("image"):
            MissingImages(schema, sheet.frame).refuse_a_banks_loss()
    run.report("Scoring")
    features = list(predictor.features.values())
    values = sheet.matrix(features)
    predictions = predictor.predict(sheet)
    score = predictor.score(target, predictions, sheet.cases)
    tfidf = None
    if schema.named("text"):
        tfidf = (_tfidf_score if path else _sealed_tfidf_score)(run, sheet, target, score.metric)
    where = Path(path).name if path else SEALED_ROWS
    drift, notes, declined = [], [], False
    if path:
        bank.lookup.note_evaluated(frame)
        (unfamiliar := Unfamiliar(bank, predictor.needed)).look_at(raw)
        notes = relocated + missing.notes() + unfamiliar.notes() + brief_notes(raw.attrs["notes"])
        if empty := [name for name in predictor.needed.columns if (frame[name].isna() | frame[name].eq("")).all()]:
            notes.insert(0, f"{listed(empty)} is empty in every row, which alone can look like drift.")
        if version.validation.cases and (name := schema.group or schema.id_column) and (groups == "").all():
            notes.insert(
                0, f"Without {name!r}, the rows count as independent, which may overstate certainty and drift."
            )
        drift = rule_drift(version, target, predictions, sheet.cases)
        remarks = f" {drift_summary(drift)}{overlap.remarks}"
        if not np.ptp(target):
            remarks += " Every row has the same label, so the baseline, the verdict and any drift mean little."
        elif declined := _has_declined(score, version.validation):
            remarks = f" That falls short of the validation rows' {version.validation.value:.3f}.{remarks}"
    if tfidf is not None:
        remarks += f" A TF-IDF black box scores {tfidf:.3f}."
    action = "evaluated" if path and not overlap.sealed else "tested"
    times = len(bank.history.events(action="tested")) + (action == "tested")
    numeric = schema.target == "numeric"
    notes += stray_notes(target, schema.label) if numeric else []
    whole = Evaluation(
        summary=" ".join([f"On {where}: {score}.{remarks}", *run.asker.notes()]),
        rules=drift,
        version=version.number,
        score=score,
        accuracy=None if numeric else round(measure("accuracy", target, predictions.predicted), 4),
        tfidf_baseline=tfidf,
        classes=[] if numeric else class_results(schema, target, predictions.predicted)[:MOST_LISTED],
        features=effects(schema, features, values, target, sheet.cases)[:MOST_LISTED],
        rows_with_unknowns=int(np.any([np.zeros(len(sheet), bool), *predictions.unknown.values()], axis=0).sum()),
        notes=notes,
        times_test_rows_scored=times,
        next_step=f"Report this score with its interval. {_advice(drift, declined=declined) if path else TUNING}",
    )
    with bank.db.writing():
        bank.history.record("caller", action, version=version.number, on=where, score=score.model_dump(), tfidf=tfidf)
        if path:
            bank.set("last_evaluation", (path, whole.model_dump(mode="json")))
        run.finish(first_page := _page(whole, 1))
    return first_page
