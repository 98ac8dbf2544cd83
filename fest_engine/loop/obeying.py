"""What the fit step does first, so that every edit in force holds in the model it gives."""

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.errors import InputError
from fest_engine.features.feature import Feature
from fest_engine.features.sameness import same_meanings
from fest_engine.features.stored_sheet import StoredSheet
from fest_engine.judging.asking import Asker
from fest_engine.loop.run import Run
from fest_engine.models.selection import ModelKind

NEAR_DUPLICATE = 0.95
# A judge answers two wordings of one idea only roughly alike, so those that agree this far are compared in meaning.
ROUGHLY_ALIKE = 0.6
ROWS_COMPARED = 900
FEWEST_ROWS_COMPARED = 20
LENGTHS = {"characters(text)", "words(text)", "sentences(text)"}


def required_kind(bank: Bank, wanted: str = "auto") -> ModelKind | None:
    """The kind of model that the edits only make sense in, if there is one."""
    for edit in bank.edits.in_force():
        if edit.overrides or edit.kind == "first_split":
            kind: ModelKind = edit.overrides[0].kind if edit.overrides else "tree"
            if wanted not in ("auto", kind):
                raise InputError(f"The edit {edit.id} ({edit.summary}) needs a {kind}. For a {wanted}, undo it first.")
            return kind
    return None


def ties_may_go_by_length(bank: Bank) -> bool:
    """Not once length is banned or may only count against a text, or it would still decide a pair's ties."""
    if not bank.schema.pair:
        return True
    edits = (edit for edit in bank.edits.in_force() if edit.kind == "ban" or edit.direction < 0)
    return LENGTHS.isdisjoint(bank.features.get(edit.feature).definition for edit in edits if edit.feature)


def refuse_shaping_edits(bank: Bank) -> None:
    for edit in bank.edits.in_force():
        if edit.needs or edit.direction:
            raise InputError(
                f"The paper preset fits a plain tree, which cannot keep the edit {edit.id} ({edit.summary}). "
                "Use the default preset, or undo the edit."
            )


def enforce_bans(run: Run) -> None:
    """Ban whatever has come in that breaks a ban, or that has nearly the values or the meaning of a banned feature."""
    bank = run.bank
    bank.edits.apply_bans()
    banned = [bank.features.get(identifier) for identifier in bank.edits.banned_features()]
    if not banned or not (active := [feature for feature in bank.features.having("active") if not feature.pinned]):
        return
    # Stored answers are enough: an active statement has been judged on these rows.
    identity = run.judge.identity if any(feature.kind == "judged" for feature in active + banned) else ""
    values = pd.DataFrame(_stored_values(run, banned + active, identity))
    # Banned before it was scored, or under another judge.
    unjudged = [feature for place, feature in enumerate(banned) if values[place].count() < FEWEST_ROWS_COMPARED]
    for place, feature in enumerate(banned + active):
        if feature.kind == "judged" and values[place].count() < FEWEST_ROWS_COMPARED:
            values[place] = _stored_values(run, [feature], bank.answers.judge_of(feature.id))
    # Ranks find a rescaled copy, such as its logarithm; values find one whose near-zero answers differ.
    agreement = np.fmax(*(values.corr(method, FEWEST_ROWS_COMPARED).abs() for method in ("pearson", "spearman")))
    for feature, found in zip(active, agreement.fillna(0).to_numpy()[len(banned) :, : len(banned)], strict=True):
        alike = [other for other, agrees in zip(banned, found, strict=True) if agrees >= ROUGHLY_ALIKE]
        if found.max() >= NEAR_DUPLICATE:
            twin = banned[found.argmax()].id
            bank.edits.ban(feature, "fest", f"its values follow the banned {twin} ({found.max():.2f})", into=twin)
        elif same := _synonyms(bank, feature, alike, loosely=True) + _synonyms(bank, feature, unjudged, loosely=False):
            bank.edits.ban(feature, "fest", f"it says much the same as the banned {same[0].id}", into=same[0].id)


def _stored_values(run: Run, features: list[Feature], judge: str) -> np.ndarray:
    stored = Asker(None, run.bank.answers, judge)
    return StoredSheet(run.bank, run.rows.train.numbers[:ROWS_COMPARED], stored).matrix(features)


def _synonyms(bank: Bank, feature: Feature, others: list[Feature], *, loosely: bool) -> list[Feature]:
    others = [other for other in others if other.kind == feature.kind == "judged"]
    statements = [other.definition for other in others]
    found = same_meanings([feature.definition], statements, bank.schema.language, loosely=loosely)
    return [others[place] for _, place in found]
