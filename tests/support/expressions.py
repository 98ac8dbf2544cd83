"""A small awkward table, and random expressions over it."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from fest_engine.features.expressions import Rows, parse, quote_column, quote_text
from fest_engine.features.expressions.function import Quoted
from fest_engine.features.expressions.printing import INFIX
from fest_engine.features.expressions.registry import functions

ODD_NAME = 'Torque `[Nm]` "x"'
COLUMNS = {
    "a": "number",
    "b": "number",
    "value": "number",
    ODD_NAME: "number",
    "city": "category",
    "start": "date",
    "end": "date",
    "text": "text",
    "reply": "text",
}
READS_A_COLUMN = re.compile(r"`|\b(?:" + "|".join(filter(str.isalpha, COLUMNS)) + r")\b")
DATES = ["2024-02-29 23:59:59.9999", "1969-12-31 23:59:59.5", None, "2023-01-01", "1900-03-01 06:00", "2024-03-04"]
TEXTS = [
    "I don't worry. We met Ann in NYC, 12,000 times!",
    "",
    "Worried? 😀 See www.example.org\n\nor not",
    "?!",
    "new york's NEW  YORK o'clock",
    " \n",
    "東京 in 2024. It’s Ann's",
    "we " * 30 + "worry",
]
FRAME = pd.DataFrame(
    {
        "a": [1, 0, -2, np.nan, 0.5, 1e308, 3, -800],
        "b": [2, 0, 0.5, 1, np.nan, 1e308, -1, 800],
        "value": [1.0, 2, 3, 4, 5, 6, 7, 8],
        ODD_NAME: [7, np.inf, 0, -1e-320, 2, 2, np.nan, 1],
        "city": ["New York", " new  YORK\t", "ZÜRICH", "zürich", "", "O'Fallon", "é*[x]", "newyork"],
        "start": pd.to_datetime(DATES + DATES[:2], format="ISO8601"),
        "end": pd.to_datetime(DATES[2:] + DATES[:4], format="ISO8601"),
        "text": TEXTS,
        "reply": TEXTS[::-1],
    }
)


def values(source, frame=FRAME, columns=COLUMNS):
    """Fitted and evaluated on the same rows, with None for unknown."""
    expression, rows = parse(source, columns), Rows(frame)
    return [None if np.isnan(x) else x for x in expression.evaluate(rows, expression.fit(rows)).tolist()]


def in_sqlite(sql, frame=FRAME):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return np.array([row[0] for row in database.execute(f"SELECT {sql} FROM data")], dtype=float)


def sources(leave_out=lambda function: False):
    """Valid expressions, with every bracket written out."""
    usable = [function for function in functions().values() if not leave_out(function)]
    usable = [function for function in usable if "image" not in function.parameters]
    quoted = st.sampled_from(["new york", "Zürich", "worr*", "o'fallon", "Ann", "we", 'é["x"]\\', "東"]).map(quote_text)

    def column(*kinds):
        return st.sampled_from([quote_column(name) for name, kind in COLUMNS.items() if kind in kinds])

    def call(function, number):
        def argument(parameter):
            if isinstance(parameter, Quoted):
                return quoted
            if parameter == "any":
                return number | column(*COLUMNS.values())
            return number if parameter == "number" else column(parameter)

        parameters = function.parameters + function.parameters[-1:] * function.repeats
        return st.tuples(*map(argument, parameters)).map(lambda arguments: _written(function.name, arguments))

    readers = [call(function, column("number")) for function in usable if "number" not in function.parameters]
    leaves = st.sampled_from([column("number"), st.one_of(readers), st.sampled_from(["0", "1", "2", ".5", "1e300"])])
    operations = st.sampled_from([function for function in usable if {"number", "any"} & set(function.parameters)])

    @st.composite
    def grown(draw, depth):
        if depth == 0 or draw(st.integers(0, 4)) == 4:
            return draw(draw(leaves))
        return draw(call(draw(operations), grown(depth - 1)))

    return grown(3).filter(READS_A_COLUMN.search)


def _written(name, arguments):
    name = name.split()[-1]
    if name in ("-", "not") and len(arguments) == 1:
        return f"({name} {arguments[0]})"
    return f"({arguments[0]} {name} {arguments[1]})" if name in INFIX else f"{name}({', '.join(arguments)})"
