"""Training rows on which formulas are tried out."""

import numpy as np
import pandas as pd

from fest_engine.data.schema import Schema
from fest_engine.features.expressions import Expression, Rows, parse
from fest_engine.models.problem import outcomes
from fest_engine.proposing.tables.formulas import Term
from fest_engine.proposing.tables.screening import filled

LARGEST = 1e30


class Table:
    def __init__(self, schema: Schema, view: pd.DataFrame, target: np.ndarray) -> None:
        self.schema, self.view, self.target, self.truth = schema, view, target, outcomes(target, schema)
        self._columns, self._rows = schema.readable, Rows(view)

    def parse(self, source: str) -> Expression:
        return parse(source, self._columns)

    def values(self, source: str) -> np.ndarray:
        """With the median for unknowns, and within what scikit-learn's trees can hold."""
        expression = self.parse(source)
        values = expression.evaluate(self._rows, expression.fit(self._rows))
        return np.clip(filled(values[None])[0], -LARGEST, LARGEST)

    def term(self, source: str, price: float) -> Term:
        expression = self.parse(source)
        values, columns = self.values(source).astype(np.float32), frozenset(expression.columns)
        return Term(
            (expression.source,), (), values, columns, price, operations=expression.size, yes_no=expression.yes_no
        )
