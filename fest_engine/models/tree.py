"""A decision tree as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from fest_engine.models.problem import Problem
from fest_engine.models.rule import Applied, Condition, Fetch, Rule

# Each node is drawn towards its parent as if by this many rows, so that a small leaf is never certain.
PRIOR_ROWS = 1.5


class Node(BaseModel):
    value: list[float] = Field(default_factory=list)
    feature: str = ""
    cut: float = 0
    unknown_high: bool = False
    children: list[Node] = Field(default_factory=list)
    """None in a leaf; otherwise the rows at or under the cut, then those over it."""

    def goes_high(self, values: np.ndarray) -> np.ndarray:
        return ~(values <= self.cut) if self.unknown_high else values > self.cut

    def walk(self, fetch: Fetch, rows: np.ndarray) -> Iterator[tuple[Node, np.ndarray]]:
        """Every node with the rows that reach it, parents first. A node may be changed before the walk goes on."""
        waiting = [(self, rows)]
        while waiting:
            yield (reached := waiting.pop())
            node, rows = reached
            if node.children:
                high = node.goes_high(fetch(node.feature, rows)) if len(rows) else np.zeros(0, bool)
                waiting += [(node.children[1], rows.compress(high)), (node.children[0], rows.compress(~high))]

    def splits(self) -> list[Node]:
        return [self, *self.children[0].splits(), *self.children[1].splits()] if self.children else []

    def apply(self, fetch: Fetch, rows: np.ndarray) -> Applied:
        """`rows` must be ascending."""
        leaf_of, values = np.empty(rows[-1] + 1 if len(rows) else 0, int), list[list[float]]()
        for node, reached in self.walk(fetch, rows):
            if not node.children:
                leaf_of[reached] = len(values)
                values.append(node.value)
        fired = leaf_of.take(rows)
        return Applied(np.array(values).take(fired, axis=0), fired[:, None])


class Tree(BaseModel):
    kind: Literal["tree"] = "tree"
    root: Node

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(node.feature for node in self.root.splits()))

    def apply(self, fetch: Fetch, count: int) -> Applied:
        return self.root.apply(fetch, np.arange(count))

    def rules(self) -> list[Rule]:
        return list(_rules(self.root, {}))

    def unknown_range(self, feature: str) -> Condition:
        """The values that go the same way as an unknown one."""
        splits = [node for node in self.root.splits() if node.feature == feature]
        above = max((node.cut for node in splits if node.unknown_high), default=-np.inf)
        return Condition(feature, above, min((node.cut for node in splits if node.cut > above), default=np.inf))

    def copied(self) -> Tree:
        return self.model_validate(self.model_dump())

    def refit(self, problem: Problem, prior_rows: float = PRIOR_ROWS) -> Tree:
        """The same splits, with every node's value estimated from these rows."""
        tree = self.copied()
        tree.estimate(problem.mirrored(), prior_rows)
        return tree

    def estimate(self, problem: Problem, prior_rows: float = PRIOR_ROWS) -> list[tuple[Node, np.ndarray]]:
        """Sets every node's value in place, and gives the nodes with their rows."""
        priors, reached = (
            {id(self.root): problem.mean},
            list(self.root.walk(problem.fetch, np.arange(len(problem.truth)))),
        )
        for node, rows in reached:
            weights, prior = problem.weights.take(rows), priors[id(node)]
            value = (weights @ problem.truth.take(rows, axis=0) + prior_rows * prior) / (weights.sum() + prior_rows)
            node.value = value.round(10).tolist()
            # A pair's two mirrored leaves have different parents, so both are drawn towards even odds.
            priors.update({id(child): prior if problem.schema.pair else value for child in node.children})
        return reached

    def gains(self, problem: Problem) -> dict[str, float]:
        """The loss that each feature's splits remove, counted at the leaves so that both halves of an XOR earn it."""
        rows = np.arange(len(problem.truth))
        gains = dict.fromkeys(self.features, 0.0)
        for node, reached in self.root.walk(problem.fetch, rows):
            if node.children and len(reached):
                low, high = (problem.nats(reached, c.apply(problem.fetch, reached).scores) for c in node.children)
                went_high = node.goes_high(problem.fetch(node.feature, reached))
                at_random = went_high.mean() * high + (1 - went_high.mean()) * low
                gains[node.feature] += max(0, float((at_random - np.where(went_high, high, low)).sum()))
        return gains


def _rules(node: Node, path: dict[str, Condition]) -> Iterator[Rule]:
    if not node.children:
        yield Rule(tuple(path.values()), node.value)
        return
    known = path.get(node.feature, Condition(node.feature))
    yield from _rules(node.children[0], path | {node.feature: known._replace(at_most=min(known.at_most, node.cut))})
    yield from _rules(node.children[1], path | {node.feature: known._replace(above=max(known.above, node.cut))})
