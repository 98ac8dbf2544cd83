"""A model as one SQLite query."""

import numpy as np

from fest_engine.data.habits import LONGEST_CODE, code_shape, flag_spellings
from fest_engine.data.schema import TEXT
from fest_engine.errors import InputError
from fest_engine.features.expressions import parse
from fest_engine.features.expressions.sql import SQL_BLANKS, sql_name, sql_number, sql_text
from fest_engine.features.feature import Feature
from fest_engine.models.scorecard import Scorecard, Term
from fest_engine.models.tree import Node, Tree
from fest_engine.views.outline import Outline, one_line

MOST_ARGUMENTS = 100
"""What every version of SQLite lets a function take."""

Columns = dict[str, str]
"""The columns that one step of the query adds, each with its SQL."""


def model_sql(outline: Outline, table: str) -> str:
    """Selects the table's columns, then the working (`fest_…`), then `prediction`."""
    query, model = _Query(outline), outline.predictor.model
    working, results = query.scorecard(model) if isinstance(model, Scorecard) else query.tree(model)
    steps = {"fest_features": query.features(), "fest_rules": working}
    lines = [
        f"-- {one_line(outline.title)}",
        f"-- A {outline.kind} for SQLite. Validation {outline.version.validation}.",
        *(f"-- fest_{one_line(f'{name}: {feature.name}')}" for name, feature in outline.predictor.features.items()),
        f"WITH fest_input AS (SELECT * FROM {sql_name(table)})",
    ]
    source = "fest_input"
    for name, columns in steps.items():
        lines[-1] += ","
        lines.append(f"{name} AS (\n{_select(columns, source)}\n)")
        source = name
    return "\n".join([*lines, _select(results, source)]) + ";\n"


def _select(columns: Columns, source: str) -> str:
    return "SELECT *" + "".join(f",\n  {sql} AS {name}" for name, sql in columns.items()) + f"\nFROM {source}"


def _case(branches: list[tuple[str, str]], subject: str = "") -> str:
    """The last branch is the one left over, so its test is not written."""
    *tested, (_, otherwise) = branches
    tests = "".join(f"\n    WHEN {test} THEN {result}" for test, result in tested)
    return f"CASE {subject}".strip() + f"{tests}\n    ELSE {otherwise}\n  END" if tested else otherwise


def _largest(values: list[str]) -> str:
    if len(values) > MOST_ARGUMENTS:
        return _largest([f"max({', '.join(values[:MOST_ARGUMENTS])})", *values[MOST_ARGUMENTS:]])
    return f"max({', '.join(values)})"


def _trimmed(column: str) -> str:
    return f"trim(coalesce({sql_name(column)}, ''), {SQL_BLANKS})"


class _Query:
    def __init__(self, outline: Outline) -> None:
        self.outline, self.predictor, self.schema = outline, outline.predictor, outline.schema
        self.classes = [sql_text(name) for name in self.schema.classes]
        self.sides = ["_first", "_second"] if self.predictor.per_side else [""]

    def features(self) -> Columns:
        columns = {}
        for name, feature in self.predictor.features.items():
            values = self._values(feature)
            for side, sql in zip(self.sides, values if self.predictor.per_side else [" - ".join(values)], strict=True):
                columns[f"fest_{name}{side}"] = sql
        return columns

    def _values(self, feature: Feature) -> list[str]:
        """One for each of the schema's views."""
        refusal = f"SQL cannot hold {feature.id} ({feature.name[:100]})."
        if feature.kind == "judged":
            raise InputError(f"{refusal} It needs a judge. Export the format `model`, or ban the judged features.")
        try:
            sql = parse(feature.definition, self.schema.readable).to_sql(feature.state)
        except InputError as error:
            raise InputError(f"{refusal} {error}") from None
        if self.schema.pair:
            views = [sql_name(side) for side in self.schema.pair]
        elif TEXT in feature.columns and TEXT not in self.schema.columns:
            views = [" || char(10) || ".join(map(_trimmed, self.schema.named("text")))]
        elif respelled := [self._as_usual(name) for name in feature.columns if self._has_habit(name)]:
            return [f"(SELECT {sql} FROM (SELECT {', '.join(respelled)}))"]
        else:
            return [sql]
        return [f"(SELECT {sql} FROM (SELECT {view} AS {TEXT}))" for view in views]

    def _has_habit(self, name: str) -> bool:
        return name in self.schema.habits and self.schema.columns[name] == "category"

    def _as_usual(self, name: str) -> str:
        """SQLite itself stores true as 1, and pandas gives it 205.0 for a code in a column with gaps."""
        habit, cell = self.schema.habits[name], _trimmed(name)
        if flags := flag_spellings(habit):
            branches = [
                (f"lower({cell}) IN ({', '.join(map(sql_text, spellings))})", sql_text(word))
                for word, spellings in flags.items()
            ]
        else:
            (width, ending), whole = code_shape(habit), f"CAST({cell} AS INTEGER)"
            is_code = f"{cell} IN ({whole} || '', {whole} || '.0') AND {whole} BETWEEN 0 AND {10**LONGEST_CODE - 1}"
            branches = [(is_code, f"printf({sql_text(f'%0{width}d{ending}')}, {whole})")]
        return f"{_case([*branches, ('', sql_name(name))])} AS {sql_name(name)}"

    def tree(self, tree: Tree) -> tuple[Columns, Columns]:
        rules = [sql_text(outcome.id) for outcome in self.outline.outcomes]
        working = {
            f"fest_rule{side}": _case(list(zip(_paths(tree.root, side), rules, strict=True))) for side in self.sides
        }
        scores = np.array([rule.value for rule in tree.rules()])

        def by_rule(results: list[str], side: str = "") -> str:
            return _case(list(zip(rules, results, strict=True)), f"fest_rule{side}")

        if self.schema.target == "numeric":
            return working, {
                "prediction": by_rule([sql_number(score) for score in scores[:, 0].round(self.predictor.decimals)])
            }
        if self.schema.pair:
            ratings = [by_rule([sql_number(score) for score in scores[:, 0]], side) for side in self.sides]
            results = {"prediction": self._winner(*[*ratings, "0.5"][:2])}
        else:
            results = {"prediction": by_rule([self.classes[place] for place in self.predictor.decide(scores)])}
        if not self.predictor.per_side:
            results["confidence"] = by_rule([sql_number(outcome.confidence) for outcome in self.outline.outcomes])
        return working, results

    def scorecard(self, card: Scorecard) -> tuple[Columns, Columns]:
        names = ["fest_points"] if len(card.start) == 1 else [f"fest_points{n + 1}" for n in range(len(card.start))]
        working = {
            name: "\n  + ".join([str(card.start[output]), *(_points(term, output) for term in card.terms)])
            for output, name in enumerate(names)
        }
        if card.numeric:
            total = "max(fest_points, 0)" if card.stops_at_zero else "fest_points"
            prediction = f"round({total} * {sql_number(card.point)}, {self.predictor.decimals})"
            prediction = f"min({prediction}, 1.0)" if card.stops_at_one else prediction
        elif self.schema.pair:
            prediction = self._winner("fest_points", "0")
        elif len(names) == 1:
            prediction = _case(
                [(f"fest_points >= {self._least_positive(card)}", self.classes[1]), ("", self.classes[0])]
            )
        else:
            if weights := self.predictor.decision.class_weights:
                bonuses = np.log(np.array(weights) / min(weights)) / card.point
                names = [f"{name} + {sql_number(bonus)}" for name, bonus in zip(names, bonuses, strict=True)]
            prediction = _case(list(zip(names, self.classes, strict=True)), _largest(names))
        return working, {"prediction": prediction}

    def _least_positive(self, card: Scorecard) -> int:
        """Found by asking the model about every total that can occur, so that rounding cannot move it."""
        least, most = (card.start[0] + sum(end(term.points)[0] for term in card.terms) for end in (min, max))
        totals = np.arange(least, most + 1)
        return int(totals[self.predictor.decide(card.scores(totals[:, None])) == 1].min(initial=most + 1))

    def _winner(self, first: str, second: str) -> str:
        texts = map(_trimmed, self.schema.pair or ())
        one, other = (f"length({text}), " * self.predictor.ties_by_length + text for text in texts)
        return _case([(f"({first}, {one}) > ({second}, {other})", self.classes[1]), ("", self.classes[0])])


def _paths(node: Node, side: str) -> list[str]:
    """For each leaf, the test that picks it once the leaves before it are ruled out."""
    if not node.children:
        return [""]
    column = f"fest_{node.feature}{side}"
    low = f"{column} <= {sql_number(node.cut)}"
    low = low if node.unknown_high else f"({low} OR {column} IS NULL)"
    under, over = (_paths(child, side) for child in node.children)
    return [f"{low} AND {path}" if path else low for path in under] + over


def _points(term: Term, output: int) -> str:
    column, points = f"fest_{term.feature}", [str(band[output]) for band in term.points]
    tests = [f"{column} <= {sql_number(cut)}" for cut in term.cuts]
    return _case([(f"{column} IS NULL", points[term.unknown_band]), *zip([*tests, ""], points, strict=True)])
