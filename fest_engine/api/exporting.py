"""A bank's model as a report, a picture, rules, a portable file, SQL or a feature matrix."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from fest_engine.api.examples import stored_answers
from fest_engine.api.jobs import FOREVER, JobReport, Wait, run_job
from fest_engine.api.outputs import check_free
from fest_engine.api.portable import model_json
from fest_engine.api.predicting import ROWS_PER_CHUNK
from fest_engine.api.search_tree import search_tree_markdown
from fest_engine.api.worker import job_step
from fest_engine.bank import Bank, open_bank
from fest_engine.bank.jobs import Cost
from fest_engine.data import writing
from fest_engine.data.files import read_chunks
from fest_engine.data.missing_images import MissingImages
from fest_engine.data.values import typed_frame
from fest_engine.errors import InputError
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import StoppedError
from fest_engine.loop.run import Run
from fest_engine.models.predictor import Predictor
from fest_engine.roots import real_path
from fest_engine.views.markdown import rules_markdown
from fest_engine.views.outline import Outline
from fest_engine.views.page import report_html, view_html
from fest_engine.views.picture import picture
from fest_engine.views.sql import model_sql

ExportFormat = Literal["png", "svg", "report", "rules", "model", "sql", "matrix", "search_tree"]
SUFFIXES: dict[ExportFormat, tuple[str, ...]] = {
    "png": (".png",),
    "svg": (".svg",),
    "report": (".html", ".htm"),
    "rules": (".md", ".txt"),
    "model": (".json",),
    "sql": (".sql",),
    "matrix": writing.SUFFIXES,
    "search_tree": (".md", ".txt"),
}
TEXT_FORMATS = ("rules", "sql", "search_tree")
"""Those that can be read as they are, in a chat or a terminal."""


class Exported(BaseModel):
    format: ExportFormat
    version: int
    summary: str
    out: str | None = None
    rows: int | None = None
    text: str | None = None


def format_of(out: str | Path) -> ExportFormat:
    """The first format whose files end like this one."""
    for format, suffixes in SUFFIXES.items():
        if Path(out).suffix.lower() in suffixes:
            return format
    endings = ", ".join(f"{suffixes[0]} ({format})" for format, suffixes in SUFFIXES.items())
    raise InputError(f"No format is saved as {Path(out).name[:100]!r}. End the name with one of {endings}.")


def export(
    bank: str,
    format: ExportFormat,
    out: str | Path | None = None,
    *,
    path: str | Path | None = None,
    samples: bool = True,
    overwrite: bool = False,
    max_tokens: int | None = None,
    wait: Wait = FOREVER,
) -> JobReport[Exported]:
    """Write the model to `out`, or to a new file named after the bank.

    `path` is a file or folder to give the matrix of, in place of the bank's training and validation rows.
    Without `samples`, the report shows no rows.
    """
    if format not in SUFFIXES:
        raise InputError(f"There is no format {format[:40]!r}. Choose one of {', '.join(SUFFIXES)}.")
    if path and format != "matrix":
        raise InputError("Only the format `matrix` reads a data file. Name the file to write in `out`.")
    with open_bank(bank) as opened:
        version = opened.fitted()
        target = real_path(out) if out else _new_file(f"{bank}-{format}", SUFFIXES[format][0])
        if target.suffix.lower() not in SUFFIXES[format]:
            endings = " or ".join(SUFFIXES[format])
            raise InputError(f"The format `{format}` cannot be saved as {target.name!r}. End the name with {endings}.")
        # A bank knows only the name of its first file, of which a matrix has neither the test rows nor the ids.
        first = target.parent / opened.history.events(action="created")[0].detail["source"]
        check_free(target, overwrite, real_path(path) if path else None, spared=first)
        if format == "matrix":
            files = {"path": str(real_path(path)) if path else None, "out": str(target)}
            return JobReport[Exported](
                **run_job(
                    opened, _matrix, wait, version.final.judge, max_tokens=max_tokens, overwrite=overwrite, **files
                )
            )
        content = _render(opened, Outline.of(opened, version), format, samples)
        with writing.whole_file(target) as partial:
            partial.write_bytes(content)
        opened.history.record("caller", "exported", format=format, version=version.number)
    summary = f"Wrote {target}." + " It quotes training samples." * (format == "report" and samples)
    result = Exported(format=format, version=version.number, summary=summary, out=str(target))
    return JobReport[Exported](status="done", job_id="", result=result, cost=Cost())


def render(bank: str, format: ExportFormat, *, samples: bool = True) -> bytes:
    """What `export` would write, for any format but the matrix. Text is in UTF-8."""
    with open_bank(bank) as opened:
        return _render(opened, Outline.of(opened, opened.fitted()), format, samples)


def render_view(bank: str, *, samples: bool = True) -> str:
    """The top of the report as an HTML fragment: the scores, and rules that open to show their samples."""
    with open_bank(bank) as opened:
        outline = Outline.of(opened, opened.fitted())
        return view_html(opened, outline, stored_answers(opened, outline.predictor), samples=samples)


def _render(bank: Bank, outline: Outline, format: ExportFormat, samples: bool) -> bytes:
    match format:
        case "png" | "svg":
            return picture(outline, format)
        case "report":
            text = report_html(bank, outline, stored_answers(bank, outline.predictor), samples=samples)
        case "rules":
            text = rules_markdown(outline)
        case "model":
            text = model_json(outline.version)
        case "sql":
            text = model_sql(outline, bank.name)
        case "search_tree":
            if not (text := search_tree_markdown(bank.name)):
                raise InputError(f"The bank {bank.name!r} has no search tree. Evolve a table with preset paper.")
        case _:
            raise InputError(f"The format {format[:40]!r} cannot be rendered. Call export, which lists the formats.")
    return text.encode()


def _new_file(stem: str, suffix: str) -> Path:
    files = (real_path(f"{stem}-{number}{suffix}" if number > 1 else stem + suffix) for number in count(1))
    return next(file for file in files if not file.exists())


@job_step
def _matrix(run: Run, path: str | None, out: str, overwrite: bool = False, **_: object) -> Exported:
    in_use = run.version_in_use()
    predictor, version, rows = in_use.final, in_use.number, 0
    features = list(predictor.features.values())
    sides = [f" ({side})" for side in predictor.data.pair] if predictor.data.pair else [""]
    with writing.table_writer(out) as write:
        for given, sheet in _sheets(run, predictor, path):
            if run.should_stop():
                raise StoppedError
            run.report(f"Evaluating features from row {rows + 1:,}")
            added = {
                f"{feature.id}: {feature.name}{ending}": values
                for side, ending in enumerate(sides)
                for feature, values in zip(features, sheet.matrix(features, side=side).T, strict=True)
            }
            write(writing.beside(given, pd.DataFrame(added, index=given.index), predictor.data))
            rows += len(given)
        # Someone may have saved a file of that name while this job waited or ran.
        check_free(Path(out), overwrite)
    run.bank.history.record("caller", "exported", format="matrix", version=version, rows=rows)
    which = "rows" if path else "training and validation rows"
    summary = f"Wrote {rows:,} {which} to {out}. An empty cell is unknown."
    return Exported(format="matrix", version=version, summary=summary, out=out, rows=rows)


def _sheets(run: Run, predictor: Predictor, path: str | None) -> Iterator[tuple[pd.DataFrame, Sheet]]:
    """Chunks of rows: the columns to copy, and the sheet to evaluate features on."""
    size, schema = (
        ROWS_PER_CHUNK["slow" if predictor.judge or predictor.needed.named("image") else "quick"],
        predictor.needed,
    )
    if path:
        missing = MissingImages(schema)
        for raw in read_chunks(path, size):
            missing.look_at(frame := typed_frame(raw, schema))
            yield raw, Sheet(schema, frame, run.asker, of_bank=False)
        missing.refuse_all_missing()
        return
    for split in ("train", "validation"):
        frame, target = run.bank.samples.drawn(split)
        MissingImages(schema, frame).refuse_a_banks_loss()
        labels = target if schema.target == "numeric" else list(map(schema.spell, target))
        about = pd.DataFrame({"sample": frame.index, "split": split, "label": labels}, index=frame.index)
        whole = writing.beside(frame, about, predictor.data)
        whole = whole[[*about.columns, *whole.columns[: frame.shape[1]]]]
        for start in range(0, len(frame), size):
            rows = slice(start, start + size)
            yield whole.iloc[rows], Sheet(schema, frame.iloc[rows], run.asker, of_bank=True, corrected=True)
