"""Which sealed rows a model is tested on, once dated rows have been added to its bank."""

import numpy as np
import pandas as pd

from fest_engine.bank import Bank
from fest_engine.bank.samples import Draw
from fest_engine.errors import InputError
from fest_engine.models.version import Version

FEWEST_ROWS = 100


def rows_to_test(bank: Bank, version: Version) -> tuple[Draw, str]:
    """The rows, and a remark if those are not all of them.

    Rows keep their split, so after a few months most sealed rows are older than rows that the model has learned from.
    A score on those says how well it fits the past, and not how well it predicts.
    """
    sealed, schema = bank.samples.draw("test", bank.samples.last_number()), bank.schema
    if not len(sealed.numbers):
        raise InputError("This bank has no sealed test rows. Give evaluate the path of a new labelled file.")
    # Groups and a split column decide the splits before the dates do.
    if schema.date not in schema.columns or schema.group or bank.split_column:
        return sealed, ""
    learned_until = bank.samples.last_unsealed_date(bank.history.first_rows() + 1, version.last_sample)
    if np.isnat(learned_until):
        return sealed, ""
    dates = bank.samples.numbered(sealed.numbers.tolist()).frame[schema.date]
    first = min(dates.nlargest(FEWEST_ROWS).min(), pd.Timestamp(learned_until))
    current, older = ~(dates < first).to_numpy(), int(dates.between(first, learned_until, "left").sum())
    remark = f" It is tested on those from {first:%Y-%m-%d} on, and not on {(~current).sum():,} from earlier times."
    remark *= not current.all()
    if older:
        remark += f" {older:,} of the scored rows are older than some that it learned from, which can flatter it."
    return Draw(sealed.numbers[current], sealed.target[current]), remark
