"""Checking posts against guidelines alone, for someone who has no contrasting examples to learn from."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fest_engine.api.banks import Source, read_source
from fest_engine.api.outputs import check_free
from fest_engine.bank.jobs import Cost
from fest_engine.data.cells import columns_of, listed
from fest_engine.data.folders import LABEL, PATH, SPLIT
from fest_engine.data.kinds import infer_kind
from fest_engine.data.language import detect_language
from fest_engine.data.schema import IMAGE, TEXT, Schema
from fest_engine.data.values import typed_frame
from fest_engine.data.writing import beside, table_suffix, write_table
from fest_engine.endpoint import Endpoint
from fest_engine.errors import CapReachedError, InputError
from fest_engine.features.feature import Feature
from fest_engine.features.sheet import Sheet
from fest_engine.guidelines.check import Check
from fest_engine.guidelines.keeping import features_of
from fest_engine.guidelines.rewording import checks_for, post_column
from fest_engine.judging.asking import Asker
from fest_engine.judging.base import Judge, Question
from fest_engine.judging.choice import configured_judge, make_judge
from fest_engine.judging.embedded import reader_for
from fest_engine.roots import real_path
from fest_engine.settings import load_settings

ROWS_AT_ONCE = 8
MOST_NAMED = 3


class Compliance(BaseModel):
    guideline: str
    checked_as: str
    follow: int
    break_it: int
    unknown: int
    broken_by: list[str]
    """The first few, by file name or row number."""


class GuidelineCheck(BaseModel):
    summary: str
    guidelines: list[Compliance]
    cannot_check: list[str]
    out: str | None
    cost: Cost


def check_guidelines(
    source: Source,
    guidelines: Sequence[str],
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
    max_tokens: int | None = None,
    max_seconds: float = math.inf,
) -> GuidelineCheck:
    """Which guidelines each row follows. It needs no labels and no bank, learns nothing, and has no accuracy."""
    if out:
        table_suffix(out := real_path(out))
        check_free(out, overwrite, real_path(source) if isinstance(source, str | Path) else None)
    raw = read_source(source)
    schema, reading = _schema(raw)
    checks, checker = checks_for(guidelines, schema), _Checker(schema, typed_frame(raw, schema), max_tokens)
    testable = [check for check in checks if check.definition]
    features = list(filter(None, features_of(testable, schema, checker.sheet.rows[0])))
    late = checker.work_out(features, max_seconds)
    followed = [check.followed(values) for check, values in zip(testable, checker.sheet.known(features).T, strict=True)]
    notes = {
        "breaks": _guidelines_by_row(testable, [column == 0 for column in followed], len(raw)),
        "unknown": _guidelines_by_row(testable, list(map(np.isnan, followed)), len(raw)),
    }
    if out:
        check_free(Path(out), overwrite)
        write_table(beside(raw, pd.DataFrame(notes, index=raw.index), schema), out)
    names = raw[PATH].to_numpy() if PATH in raw else np.array([f"row {row + 1}" for row in range(len(raw))])
    found = [
        Compliance(
            guideline=check.guideline[:120],
            checked_as=check.describe(feature.yes_no)[:200],
            follow=int((column == 1).sum()),
            break_it=int((column == 0).sum()),
            unknown=int(np.isnan(column).sum()),
            broken_by=[name[-50:] for name in names[column == 0][:MOST_NAMED]],
        )
        for check, feature, column in zip(testable, features, followed, strict=True)
    ]
    return GuidelineCheck(
        summary=f"{sum(map(bool, notes['breaks'])):,} of {len(raw):,} break a guideline.{reading}{late} This is a "
        "check of the guidelines as worded, not a model, and it claims no accuracy. To learn what sets a brand apart, "
        "add contrast posts, such as those of rivals in the same industry.",
        guidelines=found,
        cannot_check=[f"{check.guideline[:120]} ({check.why_not})" for check in checks if check.why_not],
        out=str(out) if out else None,
        cost=checker.cost,
    )


def _schema(raw: pd.DataFrame) -> tuple[Schema, str]:
    """With a sentence on which text columns are read, if there is a choice."""
    columns = columns_of(raw)
    kinds = {name: infer_kind(column) for name, column in columns.items() if name not in (LABEL, SPLIT)}
    if IMAGE in kinds or kinds.get(PATH) != "image":
        kinds.pop(PATH, None)
    if IMAGE in kinds and PATH in columns:
        kinds[IMAGE] = "image"
    schema = Schema(label="", target="binary", columns={n: k for n, k in kinds.items() if k in ("text", "image")})
    if not schema.columns:
        raise InputError("There is no text or image to check. Give a folder of posts, or a table with a `text` column.")
    if len(texts := schema.named("text")) < 2:
        return schema, ""
    if not (post := post_column(schema)):
        return schema, f" Read {listed(texts)} together; to check one alone, name it `text`."
    texts.remove(post)
    schema.columns = {name: kind for name, kind in schema.columns.items() if name not in texts}
    return schema, f" Read {post!r}, and not {listed(texts)}."


def _guidelines_by_row(checks: list[Check], marked: list[np.ndarray], count: int) -> list[str]:
    pairs = list(zip(checks, marked, strict=True))
    return ["".join({f"[{check.guideline}]": 0 for check, rows in pairs if rows[row]}) for row in range(count)]


class _Checker:
    """The configured judge at work without a bank, so that nothing is stored."""

    def __init__(self, schema: Schema, frame: pd.DataFrame, max_tokens: int | None) -> None:
        self.sheet = Sheet(schema, frame, Asker(lambda: self._judge, on_answers=self._count), of_bank=False)
        self.cost, self._settings, self._max_tokens = Cost(), load_settings(), max_tokens
        self._endpoint: Endpoint | None = None

    def work_out(self, features: list[Feature], max_seconds: float) -> str:
        """Gives a sentence on why it stopped early, if it did."""
        started, done, count, why = time.monotonic(), 0, len(self.sheet), ""
        step = ROWS_AT_ONCE if any(feature.kind == "judged" for feature in features) else count
        while done < count and not why:
            try:
                self.sheet.matrix(features, np.arange(done, min(count, done + step)))
                done += step
            except CapReachedError:
                why = f" The token cap was reached after {done:,} rows; raise it (FEST_MAX_TOKENS) to check all."
            self.cost.seconds = round(time.monotonic() - started, 2)
            if done < count and self.cost.seconds >= max_seconds:
                why = why or f" The time ran out after {done:,} rows; `fest check` has no limit."
        if usage := self._endpoint and self._endpoint.usage:
            self.cost.requests, self.cost.tokens, self.cost.dollars = usage.requests, usage.tokens, usage.dollars
        return why

    @cached_property
    def _judge(self) -> Judge:
        choice, texts = configured_judge(self._settings), self.sheet.views[0].get(TEXT)
        language = "en" if texts is None else detect_language(texts)
        choice.model = choice.model or reader_for(language, []).name
        return make_judge(choice, language, self._connect)

    def _connect(self) -> Endpoint:
        self._endpoint = Endpoint(self._settings, self._max_tokens or self._settings.max_tokens)
        return self._endpoint

    def _count(self, answered: Sequence[Question], _waiting: int) -> None:
        self.cost.judgements += len(answered)
