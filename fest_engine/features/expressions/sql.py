"""A tree as one SQLite expression, in which NULL is unknown."""

import re
from itertools import accumulate

from fest_engine.errors import InputError
from fest_engine.features.expressions.evaluation import State, learned
from fest_engine.features.expressions.rows import BLANKS
from fest_engine.features.expressions.tree import Call, Column, Node, Number, Text

# Before version 3.46, SQLite's parser gives up at about 30 nested calls. Deeper parts become named steps.
MAX_NESTING = 10
SQL_BLANKS = f"char({', '.join(str(ord(blank)) for blank in BLANKS)})"


def sql_text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def sql_number(value: float | None) -> str:
    return "NULL" if value is None else repr(float(value))


def to_sql(tree: Node, state: State) -> str:
    translator = _Translator(state)
    sql = translator.checked(tree)
    return f"(WITH {', '.join(translator.steps)} SELECT {sql})" if translator.steps else sql


class _Translator:
    def __init__(self, state: State) -> None:
        self.state = state
        self.steps: list[str] = []

    def checked(self, node: Node) -> str:
        """Never infinite: SQLite carries an overflow on, where `evaluate` makes it unknown."""
        sql = self._unchecked(node)
        return f"nullif(nullif({sql}, 9e999), -9e999)" if _may_be_infinite(node) else sql

    def _unchecked(self, node: Node) -> str:
        if isinstance(node, Number):
            return sql_number(node.value)
        if isinstance(node, Column):
            return _column(node)
        assert isinstance(node, Call)
        if node.function.sql is None:
            raise InputError(
                f"Plain SQL cannot compute {node.function.name}() exactly. "
                "Export the model in another format, or refit it without the features that use this function."
            )
        arguments = [self._argument(node, index) for index in range(len(node.arguments))]
        sql = node.function.sql(*learned(node, self.state), *arguments)
        return self._as_step(sql) if _nesting(sql) > MAX_NESTING else sql

    def _argument(self, call: Call, index: int) -> str:
        argument = call.arguments[index]
        if isinstance(argument, Text):
            return call.normalised(index)
        if call.function.fit and call.function.parameters[index:] == ("number", "category"):
            return "NULL"  # It was only needed for fitting, and may have no SQL.
        return self._unchecked(argument) if call.function.keeps_infinity else self.checked(argument)

    def _as_step(self, sql: str) -> str:
        name = f"step{len(self.steps) + 1}"
        self.steps.append(f"{name}(value) AS (SELECT {sql})")
        return f"(SELECT value FROM {name})"


def _nesting(sql: str) -> int:
    brackets = re.findall("[()]", re.sub("'[^']*'|`[^`]*`", "", sql))
    return max(accumulate(1 if bracket == "(" else -1 for bracket in brackets), default=0)


def _may_be_infinite(node: Node) -> bool:
    if isinstance(node, Call):
        return not node.function.yes_no and not node.function.fit and "number" in node.function.parameters
    return isinstance(node, Column) and node.kind == "number"


def sql_name(name: str) -> str:
    # In double quotes, a name that the table lacks would be read as a string, with no error.
    return "`" + name.replace("`", "``") + "`"


def _column(column: Column) -> str:
    name = sql_name(column.name)
    if column.kind == "number":
        return f"CAST(nullif({name}, '') AS REAL)"
    if column.kind == "date":
        # As a number, an ISO date is its year.
        unix, number = f"datetime(substr({name}, 1, 10), 'unixepoch')", f"CAST({name} AS REAL)"
        return f"CASE WHEN {number} >= 1e9 THEN {unix} WHEN {number} THEN datetime(substr({name}, 1, 19)) END"
    if column.kind == "category":
        return f"nullif(trim({name}, {SQL_BLANKS}), '')"
    return f"CASE WHEN trim({name}, {SQL_BLANKS}) != '' THEN {name} END"
