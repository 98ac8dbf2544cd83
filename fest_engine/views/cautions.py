"""What has to stand beside a model's score wherever it is shown."""

from typing import NamedTuple

from fest_engine.bank import Bank
from fest_engine.data.pairs import KNOWN_SIDES
from fest_engine.features.framing import MEANING, framing_features
from fest_engine.models.version import Version


class Caution(NamedTuple):
    heading: str
    detail: str

    def __str__(self) -> str:
        return f"{self.heading} {self.detail}"


DATA_CHANGED = Caution(
    "Rows or labels have changed since this model was fitted.",
    "Fit it again for current rules and figures.",
)
NO_SIGNAL = Caution("No signal.", "On unseen rows this model does no better than guessing. Do not rely on its rules.")
TOO_FEW_ROWS = Caution("Too few rows to tell", "whether these rules hold. Add more labelled rows.")
FAINT = Caution("The signal is faint.", "The score is not clearly above the baseline.")


def cautions(bank: Bank, version: Version) -> list[Caution]:
    score, predictor = version.validation, version.final
    conditions = {
        DATA_CHANGED: bank.edits.data_came_after(version),
        NO_SIGNAL: score.verdict == "no signal",
        TOO_FEW_ROWS: score.verdict == "too few rows to tell",
        FAINT: score.is_faint,
        Caution("A possible leak.", version.suspects): version.suspects and _may_read_a_suspect(bank, version),
        Caution("The entries recur.", KNOWN_SIDES): predictor.data.sides_recur,
        Caution("It rests on image shape, background or placing,", f"not on what is shown. {MEANING}"): (
            framing_features(predictor.features, version.importances)
        ),
    }
    return [caution for caution, holds in conditions.items() if holds]


def _may_read_a_suspect(bank: Bank, version: Version) -> bool:
    """A suspect that is no column is a tag, which any feature of the text may react to."""
    unread = bank.schema.columns.keys() - version.final.needed.columns.keys()
    return bool(set(bank.get("suspects", [])) - unread)
