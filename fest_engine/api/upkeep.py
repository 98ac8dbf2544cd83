"""Adding data to a bank, and deleting one."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import Timeout
from pydantic import BaseModel

from fest_engine.api.banks import Source, read_source
from fest_engine.api.jobs import FOREVER, JobReport, Wait, cancel_job, job_id, run_job
from fest_engine.api.known_rows import find_known
from fest_engine.api.outgrowing import join_earlier_rows, new_bank_notes, notice_tournament, take_up_group
from fest_engine.api.worker import job_step, owner_lock
from fest_engine.bank import bank_path, open_bank
from fest_engine.data import limits
from fest_engine.data.dataset import later_splits, readable_images
from fest_engine.data.duplicates import input_keys
from fest_engine.data.groups import earlier_ids, in_groups, later_groups
from fest_engine.data.looks import REPLACED
from fest_engine.data.schema import Schema
from fest_engine.data.splits import TEST, Held, assign_new
from fest_engine.data.task import is_a_later_folder, labelled_as, unlabelled_note
from fest_engine.data.values import encode_labels, typed_frame
from fest_engine.errors import ConfigurationError, FestError, InputError
from fest_engine.loop.run import Run
from fest_engine.roots import real_path
from fest_engine.shortening import brief_notes

SECONDS_TO_LET_GO = 20
COMPANIONS = (".db-wal", ".db-shm", ".db-journal", ".draft", ".draft-journal", ".draft-wal", ".draft-shm")


class DataAdded(BaseModel):
    summary: str
    added: dict[str, int]
    """New rows, by split."""
    labels_corrected: int
    already_known: int
    rows: dict[str, int]
    notes: list[str]
    next_step: str


class Deleted(BaseModel):
    summary: str
    files: list[str]


def add_data(bank: str, source: Source, *, wait: Wait = FOREVER) -> JobReport[DataAdded]:
    """Add labelled rows. A row that the bank already holds is not added again, but its label is taken."""
    if isinstance(source, str | Path):
        given: dict[str, Any] = {"source": str(real_path(source))}
    else:
        given = {"source": (raw := read_source(source)).to_dict("records"), "typed": sorted(raw.attrs["typed"])}
    with open_bank(bank) as opened:
        return JobReport[DataAdded](**run_job(opened, _add_data, wait, **given))


@job_step
def _add_data(run: Run, source: str | list[dict[str, Any]], typed: Sequence[str] = ()) -> DataAdded:
    bank, schema, raw = run.bank, run.bank.schema, labelled_as(read_source(source), run.bank.schema)
    raw.attrs["typed"].update(typed)
    origin = Path(source).name if isinstance(source, str) else "rows given directly"
    run.report("Reading")
    frame, target, notes = typed_frame(raw, schema), encode_labels(raw, schema), list(raw.attrs.get("notes", []))
    notes += new_bank_notes(raw, frame, schema)
    if unlabelled := int(np.isnan(target).sum()):
        notes.append(unlabelled_note(unlabelled, schema))
    if not (usable := ~np.isnan(target) & readable_images(frame, schema, notes)).any():
        raise InputError(f"No usable row of {origin} has a label. Fill in {schema.label!r}, or call predict.")
    chosen = later_splits(raw, bank.split_column, schema)[usable]
    frame, target = bank.lookup.as_stored(frame[usable]), target[usable]
    notes += take_up_group(bank, raw)
    groups = later_groups(raw, schema, required=True)[usable]
    join_earlier_rows(bank, frame, target, earlier_ids(raw, schema)[usable], groups)
    fingerprint = hashlib.sha256(input_keys(frame, schema).tobytes() + target.tobytes()).hexdigest()

    notes += bank.lookup.relocate_images(frame)
    known = find_known(bank, frame, target, groups, is_folder=is_a_later_folder(raw, schema))
    repeated = any(event.detail["fingerprint"] == fingerprint for event in bank.history.events(action="added data"))
    new, corrected, variety = ~(known.is_known | repeated), known.corrected, bank.lookup.variety()
    notes += known.notes
    limits.check_shape(variety.rows + int(new.sum()), len(schema.columns), "With these rows, the bank")
    evaluated = bank.lookup.evaluated(frame)[new]
    frame, target, groups, chosen = frame[new], target[new], groups[new], chosen[new]
    counts, splits, keys = bank.samples.counts(), chosen, bank.lookup.keys_of(frame, groups)
    if len(frame):
        held = Held(
            bank.lookup.kin_of(keys), counts, variety, bank.samples.first_held_out_date(), bool(bank.split_column)
        )
        splits, overlap = assign_new(held, frame, groups, chosen, evaluated, schema, bank.last_version())
        notes += overlap + _replacement_notes(held.kin.frame, schema)
        if schema.id_column and (returning := int(in_groups(groups, held.kin.groups).sum())):
            notes.append(
                f"{returning:,} new row(s) have the {schema.id_column!r} of earlier rows. Both are kept, in one split."
            )
    notes[:0] = _sealing_notes(splits == TEST, evaluated)
    added, already = dict(Counter(splits.tolist())), max(0, int((~new).sum()) - len(corrected))
    summary = (
        f"Added {len(splits):,} row(s) from {origin} and corrected {len(corrected):,} label(s); {already:,} known."
    )
    result = DataAdded(
        summary=summary,
        added=added,
        labels_corrected=len(corrected),
        already_known=already,
        rows=Counter(counts) + Counter(added),
        notes=brief_notes(notes),
        next_step="The model has not changed. Call fit_tree or evolve to learn from the new rows; edits still hold.",
    )
    with bank.db.writing():
        bank.edits.note_loaded({sample: label for sample, (_, label) in known.labels.items()})
        if len(splits) or corrected:
            bank.samples.add(frame, target, splits, groups, bank.get("options", {}).get("seed", 0))
            bank.lookup.enter_keys(keys)
            result.notes[:0] = notice_tournament(bank)
            bank.samples.relabel({sample: now for sample, (_, now) in corrected.items()})
            detail: dict[str, Any] = {
                "fingerprint": fingerprint,
                "last_version": bank.last_version(),
                "labels": corrected,
                "samples": (variety.rows + 1, len(splits)),
            }
            bank.history.record("caller", "added data", summary=summary, **detail)
        run.finish(result)
    return result


def _replacement_notes(kin: pd.DataFrame, schema: Schema) -> list[str]:
    count = sum(kin[name].str.endswith(REPLACED).sum() for name in schema.named("image"))
    note = (
        f"{count:,} earlier image(s) have given way to another or an edited picture, which is a new row in the same "
        "split. If the earlier ones were moved, give add_data their new place."
    )
    return [note] * bool(count)


def _sealing_notes(sealed: np.ndarray, evaluated: np.ndarray) -> list[str]:
    notes = [
        (sealed, "new row(s) are now sealed test rows, which no call shows or learns from."),
        (evaluated & ~sealed, "row(s) were scored by evaluate before, so they went to train or validation, not test."),
        (
            evaluated & sealed,
            "of the sealed rows were scored by evaluate before. Their date, their split column or a related test row "
            "put them there, so the test score is a little less independent.",
        ),
    ]
    return [f"{rows.sum():,} {note}" for rows, note in notes if rows.any()]


def delete_bank(bank: str, *, cancel_jobs: bool = False) -> Deleted:
    """Remove a bank's file with everything beside it. The files that it was loaded from are not touched."""
    path = bank_path(bank)
    running = []
    try:
        with open_bank(bank) as opened:
            running = [job_id(bank, job.number) for job in opened.jobs.running()]
    except FestError:
        # A damaged bank can be deleted too.
        if not path.exists():
            raise
    if running and not cancel_jobs:
        raise InputError(f"The job {running[0]} is running on {bank!r}. Wait for it, or ask to cancel the jobs too.")
    for job in reversed(running):
        cancel_job(job)
    lock = owner_lock(bank)
    try:
        with lock.acquire(timeout=SECONDS_TO_LET_GO, blocking=True):
            files = _remove([path, *map(path.with_suffix, COMPANIONS)])
        files += _remove([Path(lock.lock_file), path.with_suffix(".format.lock")])
    except Timeout:
        raise InputError(f"A job on {bank!r} has not stopped yet. Nothing was deleted; try again shortly.") from None
    except OSError as error:
        raise ConfigurationError(f"Could not delete {bank!r}: {error}. Close whatever has it open.") from error
    return Deleted(summary=f"Deleted the bank {bank!r}, with its samples, answers, models and history.", files=files)


def _remove(paths: list[Path]) -> list[str]:
    removed = []
    for path in paths:
        with suppress(FileNotFoundError):
            path.unlink()
            removed.append(path.name)
    return removed
