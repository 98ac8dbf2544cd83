"""What added rows show that a bank's first rows could not."""

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.data.cells import Column, columns_of, listed, to_cells
from fest_engine.data.duplicates import row_keys
from fest_engine.data.groups import EARLIER, keys_of, later_id
from fest_engine.data.kinds import CONSTANT, EMPTY, NEARLY_EMPTY
from fest_engine.data.language import detect_language
from fest_engine.data.matching import agree_beyond_chance, paired_by_id
from fest_engine.data.pairs import KNOWN_SIDES, sides_recur
from fest_engine.data.schema import Schema
from fest_engine.data.splits import TRAIN

LATEST_PAIRS = 3000
FEWEST_TEXTS = 20


def take_up_group(bank: Bank, raw: pd.DataFrame) -> list[str]:
    """Group by the authors or questions that only now repeat. Gives a note, if there are any."""
    schema, options = bank.schema, bank.get("options", {})
    asked_for = {*options.get("keep", ()), *options.get("kinds", ())}
    if schema.group or bank.split_column or not (name := later_id(columns_of(raw), schema, asked_for)):
        return []
    if name == schema.id_column or bank.samples.groups_repeat():
        return []
    numbers = list(range(1, bank.samples.last_number() + 1))
    groups = np.where((ids := bank.samples.groups(numbers)) == "", "", EARLIER + ids)
    if name in schema.columns:
        cells = bank.samples.numbered(numbers).frame[name]
        groups = np.where((keys := keys_of(Column(name, to_cells(cells), cells.index))) == "", groups, keys)
    with bank.db.writing():
        schema.earlier_id, schema.id_column = schema.id_column, name
        bank.set("schema", schema.model_dump())
        bank.samples.set_groups(dict(zip(numbers, groups, strict=True)))
        bank.lookup.forget()
    return [f"{name!r} repeats now, so rows that share it stay in one split from here on. Earlier rows keep theirs."]


def join_earlier_rows(bank: Bank, frame: pd.DataFrame, target: np.ndarray, ids: np.ndarray, groups: np.ndarray) -> None:
    """The bank's rows from before it had a group join the one that their id comes back with."""
    if not bank.schema.earlier_id:
        return
    earlier = bank.lookup.in_groups(ids)
    rows, places = paired_by_id(earlier.groups, ids)
    cells = [(row_keys(earlier.frame[[name]]), row_keys(frame[[name]])) for name in frame] + [(earlier.target, target)]
    # A record may have been edited since, but an export that numbers its rows afresh agrees in nothing.
    if any(agree_beyond_chance(ours[rows], theirs[places]) for ours, theirs in cells):
        bank.lookup.regroup(earlier.numbers[rows], groups[places])


def notice_tournament(bank: Bank) -> list[str]:
    """Once the new pairs are stored."""
    schema, last = bank.schema, bank.samples.last_number()
    if not schema.pair or schema.sides_recur:
        return []
    latest = bank.samples.known(list(range(max(1, last - LATEST_PAIRS), last + 1)))
    if not sides_recur(latest.frame[list(schema.pair)], np.asarray(latest.splits == TRAIN)):
        return []
    schema.sides_recur = True
    bank.set("schema", schema.model_dump())
    return [KNOWN_SIDES]


def new_bank_notes(raw: pd.DataFrame, frame: pd.DataFrame, schema: Schema) -> list[str]:
    """On what only a new bank can make use of."""
    notes = []
    idle = [name for name, why in schema.ignored.items() if why in (EMPTY, NEARLY_EMPTY, CONSTANT) and name in raw]
    if varying := [name for name in idle if raw[name].nunique() > 1 + (schema.ignored[name] == NEARLY_EMPTY)]:
        notes.append(f"{listed(varying)} varies now, but was left out when it hardly did. Only a new bank can use it.")
    texts = [frame[name] for name in schema.named("text") if schema.language == "en" and len(frame) >= FEWEST_TEXTS]
    if texts and detect_language(pd.concat(texts)) != "en":
        notes.append("These texts are not English, but this bank reads only English. A new bank would read them.")
    return notes
