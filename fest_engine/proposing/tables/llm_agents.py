"""The LLM endpoint as LFG's agents, and as a proposer of formulas in the default search."""

import re
from contextlib import suppress

import numpy as np

from fest_engine.endpoint import Endpoint
from fest_engine.errors import InputError
from fest_engine.features.expressions import Expression, function_help, quote_column
from fest_engine.features.feature import Proposal
from fest_engine.prompts import render
from fest_engine.proposing.base import Brief
from fest_engine.proposing.tables.agents import BINARY, STRATEGIES, UNARY, Situation
from fest_engine.proposing.tables.columns import column_features, strongest_numbers
from fest_engine.proposing.tables.summaries import column_summaries
from fest_engine.proposing.tables.table import Table
from fest_engine.proposing.tables.tree_search import Node, Step

PUBLISHED_OPERATIONS = f"{' '.join(BINARY)} between two; {' '.join(UNARY)} (x)"
MOST_CHANGES = 3
REPLY_TOKENS = 220
MOST_SHOWN_FEATURES, SHOWN_ERRORS, COLUMNS_OF_AN_ERROR = 40, 3, 12
LONGEST_REASON = 400
# Models dress their lines up as list entries or in bold.
LINE = re.compile(r"[\W\d]{0,8}(reason|add|delete)[ *]{0,3}:\*{0,2}(.*)", re.IGNORECASE)


class LlmAgent:
    def __init__(self, endpoint: Endpoint, strategy: str, operations: str = PUBLISHED_OPERATIONS) -> None:
        self._endpoint, self._strategy, self._operations = endpoint, strategy, operations

    def step(self, situation: Situation) -> Step:
        table, nodes, node, errors = situation
        prompt = render(
            "formulas",
            task=table.schema.task or f"Predict {table.schema.label}.",
            agent=self._strategy,
            strategy=STRATEGIES[self._strategy],
            columns=column_summaries(table),
            score=f"{node.score:.4f}" if np.isfinite(node.score) else "",
            features=node.features[-MOST_SHOWN_FEATURES:],
            latest=nodes[1:][-len(STRATEGIES) :],
            errors=_worst_rows(table, errors),
            operations=self._operations,
            most=MOST_CHANGES,
        )
        reply = self._endpoint.chat(prompt, reply_tokens=REPLY_TOKENS)
        # Half of a formula can still be a formula, though not the one that was meant.
        text = reply.text.rpartition("\n")[0] if reply.problem == "truncated" else reply.text
        return self._read(text, table, node.features)

    def _read(self, text: str, table: Table, features: list[str]) -> Step:
        lines = [(found[1].lower(), found[2].strip()) for line in text.splitlines() if (found := LINE.match(line))]
        reason = " ".join(content for verb, content in lines if verb == "reason")[:LONGEST_REASON]
        step = Step(
            agent=self._strategy, reason=reason or ("It gave no reason." if lines else "Its reply was unusable.")
        )
        present = {table.parse(feature).key: feature for feature in features}
        for verb in ("add", "delete"):
            asked = [content for its_verb, content in lines if its_verb == verb and content.lower() not in ("", "none")]
            for content in list(dict.fromkeys(asked))[:MOST_CHANGES]:
                try:
                    _change(step, verb, content, table, present)
                except InputError as error:
                    step.refused.append(f"{content[:80]}: {str(error).partition(' At character')[0][:120]}")
        return step


def _meant(content: str, table: Table) -> Expression:
    """Models put Markdown's backticks around a whole formula, and leave out those that a column's name needs."""
    with suppress(InputError):
        return table.parse(content)
    names = "|".join(map(re.escape, sorted(table.schema.columns, key=len, reverse=True)))
    value_or_name = re.compile(rf'("[^"]*")|(?<!\w)({names})(?![\w(])')
    return table.parse(value_or_name.sub(lambda found: found[1] or quote_column(found[2]), content.replace("`", "")))


def _change(step: Step, verb: str, content: str, table: Table, present: dict[str, str]) -> None:
    expression = _meant(content, table)
    if verb == "delete":
        if expression.key not in present or present[expression.key] in step.added or len(present) == 1:
            raise InputError("It is not among the features that can go.")
        step.deleted.append(present.pop(expression.key))
    elif expression.key in present:
        raise InputError("It is already a feature.")
    elif not np.ptp(table.values(expression.source)):
        raise InputError("It has the same value, or none, on every row.")
    else:
        present[expression.key] = expression.source
        step.added.append(expression.source)


def _worst_rows(table: Table, errors: np.ndarray) -> list[str]:
    names = strongest_numbers(table.schema, table.view, table.truth, COLUMNS_OF_AN_ERROR)
    sizes = np.abs(errors).sum(1)
    return [
        ", ".join(f"{name} {table.view[name].iat[row]:.4g}" for name in names)
        + f"; label {table.schema.spell(table.target[row])}"
        for row in np.argsort(-sizes, kind="stable")[:SHOWN_ERRORS]
        if sizes[row]
    ]


class LlmFormulas:
    """Each strategy has one say a round, with the whole language. The race then decides what stays."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @property
    def name(self) -> str:
        return f"llm:{self._endpoint.model}"

    def propose(self, brief: Brief) -> list[Proposal]:
        table = Table(brief.schema, brief.views[0], brief.target)
        plain = column_features(table.schema, table.view, table.truth)
        if not brief.round or not plain:
            return plain
        features = [proposal.definition for proposal in plain]
        features += [f.definition for f in brief.in_use if f.kind == "formula" and f.definition not in features]
        root = Node(number=0, parent=None, step=Step(agent="", reason=""), features=features, score=np.nan)
        situation = Situation(table, [root], root, brief.residual)
        operations = function_help(set(table.schema.columns.values()) - {"text", "image"})
        agents = [LlmAgent(self._endpoint, strategy, operations) for strategy in STRATEGIES]
        steps = self._endpoint.map(lambda agent: agent.step(situation), agents, brief.stop)
        return plain + [
            Proposal(definition=source, judged=False, reason=step.reason, fitted_choices=table.parse(source).size)
            for step in filter(None, steps)
            for source in step.added
        ]
