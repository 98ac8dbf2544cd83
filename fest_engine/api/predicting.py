"""Labelling new data, a chunk at a time."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fest_engine.api.jobs import FOREVER, JobReport, Wait, outcome, run_job
from fest_engine.api.outputs import check_free
from fest_engine.api.scratch import scratch_folder, stamp
from fest_engine.api.spreading import SpreadJudge, Team
from fest_engine.api.unfamiliar import Unfamiliar
from fest_engine.api.worker import job_step, step_name
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.jobs import Job, JobStatus
from fest_engine.data.files import existing, read_chunks
from fest_engine.data.missing_images import MissingImages
from fest_engine.data.values import typed_frame
from fest_engine.data.writing import beside, put_in_place, table_suffix, table_writer, write_table
from fest_engine.errors import InputError
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker, StoppedError
from fest_engine.loop.run import Run
from fest_engine.models.predictor import Predictor
from fest_engine.models.wording import Wording
from fest_engine.roots import real_path
from fest_engine.shortening import brief_notes

ROWS_PER_CHUNK = {"slow": 500, "quick": 20_000}

# A joblib backend cannot be stored with a job. One that is resumed without its caller works alone.
_teams: dict[tuple[Path, str], Team] = {}


class Predicted(BaseModel):
    out: str
    version: int
    rows: int
    predictions: dict[str, int]
    rows_with_unknowns: int
    """Rows where a feature had no value. It counted as its typical value, and the `unknown` column names it."""
    notes: list[str] = []
    """How the file was read, and categories in it that the model has not learned."""


def predict(
    bank: str,
    path: str | Path,
    out: str | Path,
    *,
    overwrite: bool = False,
    max_tokens: int | None = None,
    wait: Wait = FOREVER,
) -> JobReport[Predicted]:
    """Write the input's rows, in order, with `prediction`, `confidence`, `rule` and `unknown` added.

    It uses the workers of an enclosing `joblib.parallel_config`. A repeated call joins or returns the first one's job.
    """
    with open_bank(bank) as opened:
        version, source, target = opened.fitted(), existing(path), real_path(out)
        table_suffix(target)
        if not overwrite and (
            earlier := _job_writing(opened, source, target) or _job_that_wrote(opened, source, target)
        ):
            if earlier.status == "done" and (used := earlier.checkpoint["result"]["version"]) != version.number:
                raise InputError(
                    f"{target} already exists: it holds these predictions from model version {used}. Use it as it is, "
                    f"or ask to overwrite it with those of version {version.number}."
                )
            return JobReport[Predicted](**outcome(opened, earlier.number, wait))
        check_free(target, overwrite, source)
        arguments = {"path": str(source), "out": str(target), "overwrite": overwrite, "max_tokens": max_tokens}
        _teams[opened.path, str(target)] = Team()
        try:
            report = run_job(opened, _predict, wait, version.final.judge, **arguments)
        finally:
            _teams.pop((opened.path, str(target)), None)
        return JobReport[Predicted](**report)


def label_typed(predictor: Predictor, frame: pd.DataFrame, asker: Asker) -> pd.DataFrame:
    """The columns that `predict` adds, for a typed frame."""
    schema = predictor.needed
    found, numeric = predictor.predict(Sheet(schema, frame, asker, of_bank=False)), schema.target == "numeric"
    unknown = np.full(len(frame), "", object)
    for feature, missing in found.unknown.items():
        unknown[missing] += f"[{predictor.features[feature].name}]"
    return pd.DataFrame(
        {
            "prediction": found.predicted.round(predictor.decimals)
            if numeric
            else np.array(schema.classes, object)[found.predicted],
            "confidence": np.nan if numeric else found.confidence.round(4),
            "rule": Wording(predictor).reasons(found.fired),
            "unknown": unknown,
        },
        index=frame.index,
    )


@job_step
def _predict(run: Run, path: str, out: str, overwrite: bool, **_: object) -> Predicted:
    source, target, book = Path(path), real_path(out), run.job.checkpoint
    scratch = scratch_folder(run.bank, target)
    if scratch.is_symlink():
        scratch.unlink()
    try:
        # The file may be there already, from this job just before a crash or from its twin just before it started.
        if book.get("written") == stamp(target):
            return Predicted(**book["result"])
        if not overwrite and (twin := _job_that_wrote(run.bank, source, target)):
            return Predicted(**twin.checkpoint["result"])
        # Leave to overwrite is for the file that was there, not for one that was saved since.
        replacing = book.setdefault("replacing", stamp(target))
        check_free(target, overwrite and stamp(target) == replacing)
        if book.get("source") != (now := stamp(source, target)):
            shutil.rmtree(scratch, ignore_errors=True)
            book["source"] = now
        shutil.rmtree(scratch / "whole", ignore_errors=True)
        result, draft = _write(run, source, scratch, target), scratch / "whole" / target.name
        book["result"], book["written"] = result.model_dump(), stamp(draft)
        run.save()
        check_free(target, overwrite and stamp(target) == replacing)
        put_in_place(draft, target)
    except OSError as error:
        raise InputError(f"Cannot write {target} ({error.strerror}). Close it, or choose another place.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    run.bank.history.record("caller", "predicted", version=result.version, rows=result.rows)
    return result


def _write(run: Run, source: Path, scratch: Path, target: Path) -> Predicted:
    predictor = (version := run.version_in_use()).final
    counts, rows, unknowns = Counter[str](), 0, 0
    unfamiliar, notes = Unfamiliar(run.bank, predictor.needed), list[str]()
    missing = MissingImages(predictor.needed)
    team = _teams.get((run.bank.path, str(target))) or Team()
    with table_writer(scratch / "whole" / target.name) as write:
        for raw, added in _labelled_chunks(run, predictor, source, scratch, team, missing):
            write(beside(raw, added, predictor.data))
            rows, unknowns = rows + len(raw), unknowns + int((added["unknown"] != "").sum())
            notes = raw.attrs["notes"]
            unfamiliar.look_at(raw)
            if predictor.data.classes:
                counts.update(added["prediction"].value_counts().to_dict())
    return Predicted(
        out=str(target),
        version=version.number,
        rows=rows,
        predictions=dict(counts.most_common(50)),
        rows_with_unknowns=unknowns,
        notes=run.asker.notes() + missing.notes() + unfamiliar.notes() + brief_notes(notes),
    )


def _labelled_chunks(
    run: Run, predictor: Predictor, source: Path, scratch: Path, team: Team, missing: MissingImages
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk with its added columns. Those are saved in `scratch`, where a resumed job finds them."""
    slow, asker, total = bool(predictor.judge or predictor.needed.named("image")), run.asker, 0
    if slow:
        # Reading is quick beside labelling. It finds a faulty row before anything is spent, and gives an estimate.
        run.report("Checking the rows")
        for raw in read_chunks(source, ROWS_PER_CHUNK["quick"]):
            missing.look_at(typed_frame(raw, predictor.needed))
            total += len(raw)
        missing.refuse_all_missing()
    if predictor.judge and predictor.judge.kind == "embedded" and team.size > 1:
        judge = SpreadJudge(run.judge, team)
        asker = replace(asker, judge=lambda: judge)
    for wave in team.waves(read_chunks(source, ROWS_PER_CHUNK["slow" if slow else "quick"])):
        if run.should_stop():
            raise StoppedError
        first, last = wave[0].index[0], wave[-1].index[-1] + 1
        run.job.checkpoint["row"] = max(int(first), run.job.checkpoint.get("row", 0))
        run.stretch = (first / total, last / total) if total else (0, 0)
        run.report(f"Labelling from row {first + 1:,}")
        chunks = {scratch / f"{raw.index[0]}-{len(raw)}.parquet": raw for raw in wave}
        frames = {part: typed_frame(raw, predictor.needed) for part, raw in chunks.items() if not part.exists()}
        if predictor.judge:
            # Stored answers and the token cap are the owner's, so only questions leave it.
            labels = [label_typed(predictor, frame, asker) for frame in frames.values()]
        else:
            labels = team.map(_measure, [(predictor, frame) for frame in frames.values()])
        fresh = dict(zip(frames, labels, strict=True))
        for part, raw in chunks.items():
            if part in fresh:
                write_table(fresh[part], part)
            yield raw, fresh[part] if part in fresh else pd.read_parquet(part).set_axis(raw.index)


def _measure(predictor: Predictor, frame: pd.DataFrame) -> pd.DataFrame:
    return label_typed(predictor, frame, Asker(None))


def _jobs_between(bank: Bank, source: Path, target: Path, status: JobStatus) -> Iterator[Job]:
    for job in bank.jobs.of_step(step_name(_predict)):
        if (job.status, job.arguments["path"], job.arguments["out"]) == (status, str(source), str(target)):
            yield job


def _job_writing(bank: Bank, source: Path, target: Path) -> Job | None:
    """Even with an older model: a second job could only fail on its file."""
    running = _jobs_between(bank, source, target, "running")
    return next((job for job in running if not bank.jobs.cancelling(job.number)), None)


def _job_that_wrote(bank: Bank, source: Path, target: Path) -> Job | None:
    """The job whose output `target` still is, if it was made from the source as it is now."""
    if bank.schema.named("image") and source.is_file():
        # A table's stamp says nothing of the images that it names.
        return None
    for job in _jobs_between(bank, source, target, "done"):
        if job.checkpoint.get("written") == stamp(target) and job.checkpoint["source"] == stamp(source, target):
            return job
    return None
