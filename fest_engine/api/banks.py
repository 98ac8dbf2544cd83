"""Making banks and describing them."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from pydantic import BaseModel, ValidationError

from fest_engine.api.jobs import job_id
from fest_engine.api.reports import FeatureReport, ModelReport, fit_report
from fest_engine.bank import Bank, bank_names, bank_path, new_bank, open_bank
from fest_engine.data.dataset import DataOptions, prepare
from fest_engine.data.files import read_table, table_from_frame, table_from_rows
from fest_engine.data.writing import write_table
from fest_engine.errors import FestError, InputError
from fest_engine.features.framing import giveaway_notes
from fest_engine.glore import generate_glore
from fest_engine.judging.embedded import reader_for
from fest_engine.models.options import OptionsInForce
from fest_engine.shortening import brief_notes

Source: TypeAlias = str | Path | list[dict[str, Any]] | pd.DataFrame
MOST_LISTED = 25
MOST_READ_FOR_JUDGE = 500
HINTS = {"pair": " A pair is exactly two column names.", "kinds": " Give a column and its kind, as in price=number."}
MOST_GLORE_SAMPLES = 100_000


class BankReport(BaseModel):
    bank: str
    notes: list[str]
    task: str
    label: str
    target: str
    training_rows_by_class: dict[str, int]
    positive_class: str | None
    """Of two classes: the one that points, correlations and the direction "up" count towards."""
    columns: dict[str, str]
    columns_not_listed: int
    language: str
    rows: dict[str, int]
    feature_counts: dict[str, int]
    features_outside_model: list[FeatureReport]
    model: ModelReport | None
    running_jobs: list[str]
    next_step: str


class BankList(BaseModel):
    banks: dict[str, str]
    next_step: str


def data_options(**given: Any) -> DataOptions:
    """Checked options, where an empty one counts as not given."""
    try:
        return DataOptions(**{name: value for name, value in given.items() if value})
    except ValidationError as error:
        problems = "; ".join(f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
        hint = "".join(hint for option, hint in HINTS.items() if f"{option}: " in problems)
        raise InputError(f"An option is wrong ({problems}).{hint}") from None


def read_source(source: Source) -> pd.DataFrame:
    """The cells as typed, from a file, a folder, a list of rows or a data frame."""
    if isinstance(source, pd.DataFrame):
        return table_from_frame(source)
    return table_from_rows(source) if isinstance(source, list) else read_table(Path(source).expanduser())


def create_bank(bank: str, source: Source, options: DataOptions) -> BankReport:
    """Load and split labelled data. Repeating the call with the same data is harmless."""
    path, raw = bank_path(bank), read_source(source)
    cells = pd.util.hash_array(raw.to_numpy(dtype=object).ravel(), categorize=False).tobytes()
    choices = options.model_dump_json(exclude={"seed", "task"}) + repr(list(raw.columns))
    fingerprint = hashlib.sha256(cells + choices.encode()).hexdigest()
    if not path.exists():
        data = prepare(raw, options)
        train = data.splits == "train"
        data.notes[:0] = giveaway_notes(data.schema, data.frame[train], data.target[train])
        try:
            with new_bank(bank) as new:
                new.set("schema", data.schema.model_dump())
                new.set("options", options.model_dump())
                new.set("fingerprint", fingerprint)
                new.use_options(OptionsInForce.for_classes(len(data.schema.classes)))
                texts = data.frame[data.schema.named("text")][train][:MOST_READ_FOR_JUDGE]
                samples = ["\n".join(row) for row in texts.to_numpy()]
                reader = reader_for(data.schema.language, samples)
                new.set("embedded_judge", reader.name)
                new.set("shared_layers", reader.shared_layers)
                new.set("notes", data.notes)
                new.set("suspects", data.suspects)
                new.samples.add(data.frame, data.target, data.splits, data.groups, options.seed)
                new.lookup.enter(data.frame, data.groups)
                origin = Path(source).name if isinstance(source, str | Path) else "rows given directly"
                new.history.record("caller", "created", source=origin, rows=new.samples.counts(), notes=data.notes)
        except InputError:
            if not path.exists():
                raise
    with open_bank(bank) as opened:
        if opened.get("fingerprint") != fingerprint:
            raise InputError(
                f"A bank named {bank!r} already exists, with other data or options. Choose another name, "
                "add the rows to it (add_data), or delete it first (delete_bank). To go on with it as it is, "
                "evolve it without giving data."
            )
        if options.task and options.task != opened.schema.task:
            opened.schema.task = options.task
            opened.set("schema", opened.schema.model_dump())
        return bank_report(opened)


def create_glore_bank(bank: str, rule: str, n: int = 1000, seed: int = 0, out: Path | None = None) -> BankReport:
    """A GLoRE dataset as a ready bank, and optionally as a file."""
    if n > MOST_GLORE_SAMPLES:
        raise InputError(f"n is {n:,}. Ask for at most {MOST_GLORE_SAMPLES:,} samples; 1,000 are plenty.")
    samples = generate_glore(rule, n, seed)
    report = create_bank(bank, samples.frame, DataOptions(label="label", task=samples.task, seed=abs(seed)))
    if out:
        write_table(samples.frame, out)
    return report


def describe_bank(bank: str) -> BankReport:
    with open_bank(bank) as opened:
        return bank_report(opened)


def list_banks() -> BankList:
    banks = {}
    for name in bank_names()[:100]:
        try:
            with open_bank(name) as bank:
                version = bank.current()
                state = f"validation {version.validation}" if version else "no model yet"
                banks[name] = f"predicts {bank.schema.label[:40]}; {state}"
        except FestError as error:
            banks[name] = str(error)
    return BankList(banks=banks, next_step="Name a bank to see it, or make one with create_bank or generate_glore.")


def bank_report(bank: Bank) -> BankReport:
    schema, version, features = bank.schema, bank.current(), bank.features.having()
    used = version.final.features if version else {}
    waiting = [f for status in ("candidate", "active") for f in features if f.status == status and f.id not in used]
    counts = Counter(feature.status for feature in features)
    running = [job_id(bank.name, job.number) for job in bank.jobs.running()]
    if running:
        next_step = f"A job is running: wait for it with get_job({running[0]!r})."
    elif counts["candidate"]:
        next_step = "There are unscored features: call dedup_features, score_features, then fit_tree."
    elif version:
        next_step = "Improve it (get_examples shows its errors), question it (explain_sample), or finish with evaluate."
    elif counts["active"]:
        next_step = "Call fit_tree."
    else:
        next_step = "Call get_examples and propose features yourself (usually best), or evolve to search unattended."
    return BankReport(
        bank=bank.name,
        notes=brief_notes(bank.get("notes", [])),
        task=schema.task[:1000],
        label=schema.label,
        target=f"which of {schema.pair[0]} and {schema.pair[1]} wins" if schema.pair else schema.target,
        positive_class=schema.classes[1] if schema.target == "binary" else None,
        training_rows_by_class=dict(zip(schema.classes, bank.samples.class_counts("train").tolist(), strict=True)),
        columns=dict(list(schema.columns.items())[: 2 * MOST_LISTED]),
        columns_not_listed=max(0, len(schema.columns) - 2 * MOST_LISTED),
        language=schema.language,
        rows=bank.samples.counts(),
        feature_counts=dict(counts.items()),
        features_outside_model=[FeatureReport.of(feature) for feature in waiting[: 10 if version else MOST_LISTED]],
        model=fit_report(bank, version) if version else None,
        running_jobs=running,
        next_step=next_step,
    )
