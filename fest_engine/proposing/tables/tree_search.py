"""LFG's tree of feature sets: layers of three agents' steps, then Monte Carlo tree search with UCB."""

import math
from typing import NamedTuple

from pydantic import BaseModel

AGENTS = 3
LAYERS = 10
# The paper gives neither. An improvement is a point or two of accuracy, and the bonus for exploring is of that size.
EXPANSIONS = 5
EXPLORATION = 0.01


class Step(BaseModel):
    """What an agent did to a feature set, and why."""

    agent: str
    reason: str
    added: list[str] = []
    deleted: list[str] = []
    refused: list[str] = []
    """What it asked for and could not have, each with the cause."""

    def applied_to(self, features: list[str]) -> list[str]:
        return [feature for feature in features if feature not in self.deleted] + self.added


class Node(BaseModel):
    number: int
    parent: int | None
    step: Step
    features: list[str]
    score: float
    improvement: float = 0

    @property
    def round(self) -> int:
        """0 for the root, then the layers, then the expansions."""
        return math.ceil(self.number / AGENTS)


class Standing(NamedTuple):
    value: float
    """LFG's w: the mean improvement over parents, among a node and its descendants."""
    visits: int


def standings(nodes: list[Node]) -> list[Standing]:
    totals, visits = [node.improvement for node in nodes], [1] * len(nodes)
    for node in reversed(nodes):
        if node.parent is not None:
            totals[node.parent] += totals[node.number]
            visits[node.parent] += visits[node.number]
    return [Standing(total / count, count) for total, count in zip(totals, visits, strict=True)]


def lineage(nodes: list[Node], node: Node) -> list[Node]:
    """The node, its parent, and so on up to the root."""
    return [node] if node.parent is None else [node, *lineage(nodes, nodes[node.parent])]


def next_parents(nodes: list[Node]) -> list[Node]:
    """The node that each agent goes on from, or none when the search is over."""
    done = nodes[-1].round
    if done < LAYERS:
        return nodes[-AGENTS:] if done else nodes * AGENTS
    if done >= LAYERS + EXPANSIONS:
        return []
    known = standings(nodes)

    def upper_bound(node: Node) -> float:
        value, visits = known[node.number]
        return value + EXPLORATION * math.sqrt(2 * math.log(known[node.parent or 0].visits) / visits)

    return [max(nodes[1:], key=upper_bound)] * AGENTS


def winner(nodes: list[Node]) -> Node:
    """The best leaf after tree search, or the best node of a search that ended among the layers.

    The paper ranks leaves by w, which it only defines through descendants. A leaf's gain over its parent would reward
    recovering from a bad step, so leaves are ranked by their gain over the root.
    """
    parents = {node.parent for node in nodes} if nodes[-1].round > LAYERS else set()
    return max((node for node in nodes if node.number not in parents), key=lambda node: node.score)
