"""LFG's three strategies, and the embedded agents that follow them without an LLM."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from fest_engine.features.expressions import OPERATIONS
from fest_engine.proposing.tables.screening import SAME_ORDER, filled, gains, main_directions, ranks
from fest_engine.proposing.tables.table import LARGEST, Table
from fest_engine.proposing.tables.tree_search import Node, Step, lineage

UNARY = ("sqrt", "square", "cube", "sin", "cos", "tan", "exp", "log", "reciprocal", "sigmoid")
BINARY = ("+", "-", "*", "/")
STRATEGIES = {
    "reshaper": "Apply a function to one feature so that it follows the label more directly.",
    "combiner": "Combine two strong features into a quantity with a meaning, such as a ratio, a product or a total.",
    "corrector": "Find what the model's errors have in common, and delete features that only add noise.",
}
AIMS = {
    "reshaper": "the functions that most raise a feature's correlation with the label",
    "combiner": "the combinations that tell most about the label",
    "corrector": "the combinations that tell most about the model's errors",
}
MOST_OPERANDS = 10
MOST_OPERATIONS = 5
MOST_UNKNOWN = 0.05
ADDED_AT_ONCE = 2


class Situation(NamedTuple):
    table: Table
    nodes: list[Node]
    """The whole tree so far, with every agent's reasons and scores."""
    node: Node
    """The one to go on from."""
    errors: np.ndarray


class EmbeddedAgent:
    def __init__(self, strategy: str) -> None:
        self._strategy = strategy

    def step(self, situation: Situation) -> Step:
        table, nodes, node, _ = situation
        own = [other.step for other in nodes if other.step.agent == self._strategy]
        base = max(lineage(nodes, node), key=lambda earlier: earlier.score)
        reasons = [f"Node {base.number} scored better, so it goes back to that set."] * (base is not node)
        values = {feature: table.values(feature) for feature in base.features}
        ranked = [base.features[place] for place in np.argsort(-gains(np.array([*values.values()]), table.truth))]
        features, tried = list(base.features), {feature for step in own for feature in step.added} | set(values)

        leader = max(nodes[-len(STRATEGIES) :], key=lambda other: other.improvement)
        if leader.improvement > 0 and (borrowed := [idea for idea in leader.step.added if idea not in tried][:1]):
            features += borrowed
            reasons.append(f"It borrows from the {leader.step.agent}, whose step gained {leader.improvement:.4f}.")
        operands = {name: values[name] for name in ranked if np.ptp(values[name])}
        if ideas := self._ideas(situation, operands, tried | set(features)):
            features += ideas
            reasons.append(f"It adds {AIMS[self._strategy]}.")
        if self._strategy == "corrector":
            spared = {*ranked[:2], *(feature for step in own for feature in step.deleted)}
            if weakest := [feature for feature in ranked[::-1] if feature not in spared][: 1 + len(ranked) // 12]:
                features = [feature for feature in features if feature not in weakest]
                reasons.append("It deletes what tells least about the label.")
        return Step(
            agent=self._strategy,
            reason=" ".join(reasons) or "It has no idea left to try.",
            added=[feature for feature in features if feature not in node.features],
            deleted=[feature for feature in node.features if feature not in features],
        )

    def _ideas(self, situation: Situation, operands: dict[str, np.ndarray], tried: set[str]) -> list[str]:
        """The best new formulas under this agent's strategy. The operands come strongest first."""
        table, names, reshaping = situation.table, list(operands)[:MOST_OPERANDS], self._strategy == "reshaper"
        calls: list[tuple[str, tuple[str, ...]]]
        if reshaping:
            calls = [(function, (name,)) for name in names if len(np.unique(operands[name])) > 2 for function in UNARY]
        else:
            calls = [*product(BINARY, combinations(names, 2)), *product("/", combinations(names[::-1], 2))]
        if not calls:
            return []
        values = np.array([OPERATIONS[name](*(operands[operand] for operand in used)) for name, used in calls])
        usable, values = np.isnan(values).mean(1) <= MOST_UNKNOWN, np.clip(filled(values), -LARGEST, LARGEST)
        if reshaping:
            before = np.array([operands[name] for _, (name,) in calls])
            merits = _straightness(values, table.truth) - _straightness(before, table.truth)
        else:
            merits = gains(values, table.truth if self._strategy == "combiner" else situation.errors)
        ideas: list[str] = []
        orders = ranks(np.array(list(operands.values())))
        for place in np.argsort(-merits):
            if len(ideas) == ADDED_AT_ONCE or merits[place] <= 0:
                break
            (name, used), order = calls[place], ranks(values[place])
            short = sum(table.parse(operand).size for operand in used) < MOST_OPERATIONS
            if usable[place] and short and (reshaping or np.abs(orders @ order).max() < SAME_ORDER):
                source = table.parse(f"{name}({used[0]})" if reshaping else f"({used[0]}) {name} ({used[1]})").source
                if source not in tried:
                    ideas, orders = [*ideas, source], np.vstack([orders, order])
        return ideas


def _straightness(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each row of values, the share of the label's variance that a straight line explains."""
    centred = values - values.mean(1, keepdims=True)
    return ((centred @ main_directions(truth)) ** 2).sum(1) / np.maximum((centred**2).sum(1), 1e-300) / len(truth)
