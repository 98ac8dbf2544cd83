"""Labelling new data."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fest_engine.api.jobs import FOREVER, JobReport, Wait, run_job
from fest_engine.api.worker import job_step
from fest_engine.bank import open_bank
from fest_engine.data.files import read_chunks
from fest_engine.data.values import typed_frame
from fest_engine.data.writing import table_writer
from fest_engine.errors import InputError
from fest_engine.features.sheet import Sheet
from fest_engine.judging.asking import Asker, StoppedError
from fest_engine.loop.run import Run
from fest_engine.models.predictor import Predictor
from fest_engine.models.wording import Wording

ROWS_PER_CHUNK = {"judged": 2000, "measured": 20_000}


class Predicted(BaseModel):
    out: str
    version: int
    rows: int
    predictions: dict[str, int]
    rows_with_unknowns: int
    """Rows where a feature had no value. It counted as its typical value, and the `unknown` column names it."""


def check_free(out: Path, overwrite: bool) -> None:
    if out.is_dir() or (out.exists() and not overwrite):
        raise InputError(f"{out} already exists. Choose another name, or ask to overwrite it.")


def predict(
    bank: str,
    path: str | Path,
    out: str | Path,
    *,
    overwrite: bool = False,
    max_tokens: int | None = None,
    wait: Wait = FOREVER,
) -> JobReport[Predicted]:
    """Write the input's rows, in order, with `prediction`, `confidence`, `rule` and `unknown` added."""
    source, target = (Path(name).expanduser().resolve() for name in (path, out))
    with open_bank(bank) as opened:
        version = opened.fitted()
        check_free(target, overwrite)
        arguments = {"version": version.number, "path": str(source), "out": str(target), "max_tokens": max_tokens}
        return JobReport[Predicted](**run_job(opened, _predict, wait, version.final.judge, **arguments))


def label_rows(predictor: Predictor, raw: pd.DataFrame, asker: Asker) -> pd.DataFrame:
    """The columns that `predict` adds, for cells as typed."""
    schema = predictor.needed
    sheet = Sheet(schema, typed_frame(raw, schema), asker, of_bank=False)
    found, numeric = predictor.predict(sheet), schema.target == "numeric"
    unknown = np.full(len(raw), "", object)
    for feature, missing in found.unknown.items():
        unknown[missing] += f"[{predictor.features[feature].name}]"
    return pd.DataFrame(
        {
            "prediction": found.predicted.round(6) if numeric else np.array(schema.classes, object)[found.predicted],
            "confidence": np.nan if numeric else found.confidence.round(4),
            "rule": Wording(predictor).reasons(found.fired),
            "unknown": unknown,
        },
        index=raw.index,
    )


@job_step
def _predict(run: Run, version: int, path: str, out: str, **_: object) -> Predicted:
    predictor = run.bank.version(version).final
    counts, rows, unknowns = Counter[str](), 0, 0
    with table_writer(out) as write:
        for raw in read_chunks(path, ROWS_PER_CHUNK["judged" if predictor.judge else "measured"]):
            if run.should_stop():
                raise StoppedError
            run.report(f"Labelling from row {rows + 1:,}")
            added = label_rows(predictor, raw, run.asker)
            # The input's own columns are never replaced.
            write(pd.concat([raw.rename(columns={name: f"{name}_input" for name in added}), added], axis=1))
            rows, unknowns = rows + len(raw), unknowns + int((added["unknown"] != "").sum())
            if predictor.data.classes:
                counts.update(added["prediction"].value_counts().to_dict())
    run.bank.history.record("caller", "predicted", version=version, rows=rows)
    return Predicted(
        out=out, version=version, rows=rows, predictions=dict(counts.most_common(50)), rows_with_unknowns=unknowns
    )
