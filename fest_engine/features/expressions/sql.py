"""A tree as one SQLite expression, in which NULL is unknown."""

from fest_engine.errors import InputError
from fest_engine.features.expressions.evaluation import State, learned
from fest_engine.features.expressions.rows import BLANKS
from fest_engine.features.expressions.tree import Call, Column, Node, Number, Text

SQL_BLANKS = f"char({', '.join(str(ord(blank)) for blank in BLANKS)})"


def sql_text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def sql_number(value: float | None) -> str:
    return "NULL" if value is None else repr(float(value))


def to_sql(node: Node, state: State) -> str:
    """Never infinite: SQLite carries an overflow on, where `evaluate` makes it unknown."""
    sql = _unchecked(node, state)
    return f"nullif(nullif({sql}, 9e999), -9e999)" if _may_be_infinite(node) else sql


def _may_be_infinite(node: Node) -> bool:
    if isinstance(node, Call):
        return not node.function.yes_no and not node.function.fit and "number" in node.function.parameters
    return isinstance(node, Column) and node.kind == "number"


def _unchecked(node: Node, state: State) -> str:
    if isinstance(node, Number):
        return sql_number(node.value)
    if isinstance(node, Column):
        return _column(node)
    assert isinstance(node, Call)
    function = node.function
    if function.sql is None:
        raise InputError(
            f"Plain SQL cannot compute {function.name}() exactly. "
            "Export the model in another format, or refit it without the features that use this function."
        )
    translate = _unchecked if function.keeps_infinity else to_sql
    arguments = [
        node.normalised(index) if isinstance(argument, Text) else translate(argument, state)
        for index, argument in enumerate(node.arguments)
    ]
    return function.sql(*learned(node, state), *arguments)


def _column(column: Column) -> str:
    # In double quotes, a name that the table lacks would be read as a string, with no error.
    name = "`" + column.name.replace("`", "``") + "`"
    if column.kind == "number":
        return f"CAST(nullif({name}, '') AS REAL)"
    if column.kind == "date":
        return f"datetime(substr({name}, 1, 19))"
    if column.kind == "category":
        return f"nullif(trim({name}, {SQL_BLANKS}), '')"
    return f"CASE WHEN trim({name}, {SQL_BLANKS}) != '' THEN {name} END"
