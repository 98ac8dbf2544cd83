"""Checking a proposal and turning it into a feature."""

import difflib
import re
from collections.abc import Callable

from fest_engine.data.schema import Schema
from fest_engine.errors import InputError
from fest_engine.features.expressions import Rows, parse
from fest_engine.features.feature import LEAD_IN_ODDS, Feature, Proposal
from fest_engine.features.statements import RELATION, relation, statement_name, whole_sample

LONGEST_STATEMENT = 400
# The language has a colon only inside quotes or backticks, and no quote opens straight after a letter.
TITLED = re.compile(r"((?:[^:\"'`]|(?<=\w)'){1,80}):(.+)", re.DOTALL)


def admit(
    proposal: Proposal, schema: Schema, training_rows: Callable[[], Rows], longest_word_list: int
) -> tuple[Feature, str]:
    """The feature, without an id yet, and a key that is equal for proposals that are plainly the same."""
    common: dict[str, object] = {"id": "", "parent": proposal.parent, "fitted_choices": proposal.fitted_choices}
    if not proposal.judged:
        titled = TITLED.fullmatch(proposal.definition)
        expression = parse(titled[2].strip() if titled else proposal.definition, schema.readable)
        name = _name(titled[1] if titled else "", expression.describe())
        if expression.word_list_length > longest_word_list:
            raise InputError(
                f"The list in {proposal.definition[:60]!r} has {expression.word_list_length} entries. "
                f"Keep it to {longest_word_list} with one theme, or split it in two."
            )
        feature = Feature.model_validate(
            common
            | {
                "name": proposal.name or name,
                "kind": expression.kind,
                "definition": expression.source,
                "columns": expression.columns,
                "yes_no": expression.yes_no,
                "state": expression.fit(training_rows()) if expression.learns else {},
            }
        )
        return feature, expression.key
    statement = " ".join(proposal.definition.split())
    if not 3 <= len(statement) <= LONGEST_STATEMENT:
        raise InputError(
            f"The statement {statement[:60]!r} has {len(statement)} characters. "
            f"Write one claim of 3 to {LONGEST_STATEMENT} characters, such as 'The writer asks for help.'"
        )
    name, columns = statement_name(statement), whole_sample(schema)
    if related := RELATION.fullmatch(statement):
        columns = [_column(column, schema, ("text",)) for column in related.groups()]
        if columns[0] == columns[1] or not set(columns) <= schema.columns.keys():
            raise InputError(f"In {statement[:80]!r} one side holds the other. Name two different columns of the data.")
        name = f"What “{columns[1]}” says follows from what “{columns[0]}” says."
    elif braced := [column for column in schema.readable if f"{{{column}}}" in statement]:
        raise InputError(
            f"{{{braced[0]}}} is not filled in: the only statement about two columns is "
            f"{relation('one', 'another')!r}. To ask about one column, leave out the braces and give `column`."
        )
    elif proposal.column and not schema.pair:
        named = [_column(proposal.column, schema, ("text", "image", "category"))]
        name, columns = name if named == columns else f"{proposal.column}: {name}", named
    common["state"] = {LEAD_IN_ODDS: True} if schema.pair else {}
    feature = Feature.model_validate(
        common | {"name": proposal.name or name, "kind": "judged", "definition": statement, "columns": columns}
    )
    return feature, f"{columns} {statement.casefold().rstrip('.')}"


def _name(title: str, computes: str) -> str:
    """What it computes stays in the name, so that a title cannot mislead. A title that repeats it adds nothing."""
    title = " ".join(title.split()).removesuffix(f"({computes})").strip()
    return computes if title.casefold() in ("", computes.casefold()) else f"{title} ({computes})"


def _column(name: str, schema: Schema, kinds: tuple[str, ...]) -> str:
    allowed = [column for column, kind in schema.readable.items() if kind in kinds]
    if name not in allowed:
        nearest = difflib.get_close_matches(name, allowed, 8, 0)
        raise InputError(
            f"A statement cannot read a column named {name!r}. It can read: {', '.join(nearest) or 'none'}."
        )
    return name
