"""Growing, polishing and pruning trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fest_engine.models.cuts import plain_cut
from fest_engine.models.lookahead import TwoSplits
from fest_engine.models.problem import Problem, is_probability, log_odds
from fest_engine.models.tree import Node, Tree

SMALLEST_LEAF = 4
# Reusing a feature is easier to read than meeting a new one.
NEW_FEATURE_NATS = 2.0
# Among cuts that fit equally well, the one in the widest gap holds best on wording it has not met.
NATS_PER_LOG_ODDS_OF_GAP = 0.3


def fit_trees(problem: Problem, penalties: Sequence[float]) -> list[Tree]:
    """For each penalty, the best tree found when a split has to gain that many nats."""
    everyone = np.arange(len(problem.truth))
    starts = []
    if problem.features:
        search = TwoSplits.search(problem)
        forced = problem.position.get(problem.limits.first_split or "")
        if len(search.cuts):
            root, low, high = (
                _split(problem, search.features[place], search.cuts[place])
                for place in search.best_top(problem.costs, forced)
            )
            root.children = [low, high]
            starts.append(root)
        if forced is None:
            starts.append(Node())
    grown = [_grow_and_polish(problem, start, min(penalties)) for start in starts] or [Tree(root=Node())]

    def price(tree: Tree, penalty: float) -> float:
        fit = problem.nats(everyone, tree.apply(problem.fetch, len(everyone)).scores).sum()
        used = problem.costs[[problem.position[feature] for feature in tree.features]]
        return float(fit + penalty * len(tree.root.splits()) + (used + NEW_FEATURE_NATS).sum())

    return [
        min((_prune(problem, tree, penalty) for tree in grown), key=lambda tree: price(tree, penalty))
        for penalty in penalties
    ]


def fit_plain_tree(problem: Problem) -> Tree:
    """scikit-learn's tree with its defaults: greedy and unpruned."""
    root = _cart(problem, np.arange(len(problem.truth))) if problem.features else Node()
    return Tree(root=root).refit(problem, prior_rows=1e-6)


def _split(problem: Problem, position: int, cut: float) -> Node:
    feature, unknown_high = problem.features[position].id, bool(problem.typical[position] > cut)
    return Node(feature=feature, cut=float(cut), unknown_high=unknown_high, children=[Node(), Node()])


def _cart(problem: Problem, rows: np.ndarray, **options: Any) -> Node:
    values, truth = problem.filled[rows], problem.truth[rows]
    if problem.numeric:
        learner, target = DecisionTreeRegressor(random_state=0, **options), truth[:, 0]
    else:
        learner = DecisionTreeClassifier(random_state=0, **({"criterion": "entropy"} | options if options else {}))
        target = truth.argmax(1) if truth.shape[1] > 1 else truth[:, 0]
    # On the few rows of a leaf, checking them would take longer than fitting them.
    values = np.clip(values, -1e30, 1e30).astype(np.float32)
    with config_context(skip_parameter_validation=True):
        fitted = learner.fit(values, target, sample_weight=problem.weights[rows], check_input=False).tree_

    def convert(index: int) -> Node:
        if fitted.children_left[index] < 0:
            return Node()
        node = _split(problem, fitted.feature[index], fitted.threshold[index])
        node.children = [convert(fitted.children_left[index]), convert(fitted.children_right[index])]
        return node

    return convert(0)


def _grow_and_polish(problem: Problem, root: Node, penalty: float) -> Tree:
    tree = Tree(root=root).refit(problem)
    for _ in range(2):
        _polish(problem, tree)
        for node, rows in list(tree.root.walk(problem.fetch, np.arange(len(problem.truth)))):
            if not node.children and len(rows) >= 2 * SMALLEST_LEAF:
                leaves = max(2, round(1.5 * problem.limits.leaves * (len(rows) / len(problem.truth)) ** 0.5))
                vars(node).update(vars(_cart(problem, rows, max_leaf_nodes=leaves, min_samples_leaf=SMALLEST_LEAF)))
        tree = _prune(problem, tree, penalty)
    _polish(problem, tree)
    return tree


def _polish(problem: Problem, tree: Tree) -> None:
    """Give each split the feature and cut that best suit the subtrees already under it."""
    for node, rows in tree.root.walk(problem.fetch, np.arange(len(problem.truth))):
        if not node.children or len(rows) < 2:
            continue
        low, high = (problem.nats(rows, child.apply(problem.fetch, rows).scores) for child in node.children)
        saved, all_low, all_high = low - high, low.sum(), high.sum()
        elsewhere = {other.feature for other in tree.root.splits() if other is not node}
        fixed = node is tree.root and node.feature == problem.limits.first_split
        best = (np.inf, 0, 0.0, 0.0, False)
        for position, feature in enumerate(problem.features):
            if fixed and feature.id != node.feature:
                continue
            order = problem.levels[position][rows].argsort(kind="stable")
            values = problem.filled[:, position][rows[order]]
            extra = 0 if feature.id in elsewhere else problem.costs[position] + NEW_FEATURE_NATS
            extra = np.where(values[1:] > values[:-1], extra, np.inf)
            if is_probability(feature, problem.schema):
                extra = extra - NATS_PER_LOG_ODDS_OF_GAP * np.diff(log_odds(values))
            sent_low = saved[order].cumsum()[:-1]
            for swapped, losses in ((False, all_high + sent_low + extra), (True, all_low - sent_low + extra)):
                place = losses.argmin()
                best = min(best, (losses[place], position, values[place], values[place + 1], swapped))
        loss, position, under, over, swapped = best
        if np.isfinite(loss):
            cut = plain_cut(under, over, is_probability(problem.features[position], problem.schema))
            children = node.children[::-1] if swapped else node.children
            vars(node).update(vars(_split(problem, position, cut)), value=node.value, children=children)


def _prune(problem: Problem, tree: Tree, penalty: float) -> Tree:
    """Collapse the weakest subtree until every one pays its way and the limits hold."""
    tree = tree.refit(problem)
    as_leaf = {}
    for node, rows in list(tree.root.walk(problem.fetch, np.arange(len(problem.truth)))):
        as_leaf[id(node)] = float(problem.nats(rows, np.array([node.value])).sum())
        direction = problem.limits.directions.get(node.feature, 0)
        if node.children and direction * (node.children[1].value[0] - node.children[0].value[0]) < 0:
            node.children = []

    costs = {feature.id: cost for feature, cost in zip(problem.features, problem.costs.tolist(), strict=True) if cost}
    worth: dict[int, float] = {}

    def weigh(node: Node, uses: list[str]) -> tuple[float, list[str]]:
        """Notes the worth of each split from here down. Gives the loss as grown, and the features of those splits."""
        if not node.children:
            return as_leaf[id(node)], []
        (low, left), (high, right) = weigh(node.children[0], uses), weigh(node.children[1], uses)
        inside = [node.feature, *left, *right]
        freed = sum(cost for name, cost in costs.items() if name in inside and inside.count(name) == uses.count(name))
        worth[id(node)] = (as_leaf[id(node)] - (low + high) - freed) / len(inside)
        return low + high, inside

    while splits := tree.root.splits():
        uses = [split.feature for split in splits]
        weigh(tree.root, uses)
        open_splits = splits[1:] if tree.root.feature == problem.limits.first_split else splits
        if not open_splits:
            break
        least, weakest = min(((worth[id(node)], node) for node in open_splits), key=lambda pair: pair[0])
        if least >= penalty and len(splits) < problem.limits.leaves and len(set(uses)) <= problem.limits.features:
            break
        weakest.children = []
    return Tree(root=_tidy(problem, tree.root, np.arange(len(problem.truth)))).refit(problem)


def _tidy(problem: Problem, node: Node, rows: np.ndarray) -> Node:
    """Without splits that send every row one way, and without what collapsed nodes remember."""
    if not node.children:
        return Node()
    high = node.goes_high(problem.fetch(node.feature, rows))
    if high.all() or not high.any():
        return _tidy(problem, node.children[int(high.any())], rows)
    node.children = [_tidy(problem, node.children[0], rows[~high]), _tidy(problem, node.children[1], rows[high])]
    return node


def fit_pair_trees(problem: Problem, penalties: Sequence[float]) -> list[Tree]:
    """Trees that treat the two of a pair alike: a clear lead on one feature decides, or else the next is asked."""
    steps: list[tuple[float, int, float]] = []
    rows = np.arange(len(problem.truth))
    forced = problem.position.get(problem.limits.first_split or "")
    while (
        len(rows) and problem.features and len(steps) < min(problem.limits.features, (problem.limits.leaves - 1) // 2)
    ):
        first = forced is not None and not steps
        positions = [forced] if forced is not None and first else range(len(problem.features))
        gain, position, cut = max(_best_lead(problem, rows, position) for position in positions)
        if gain == -np.inf or (gain < min(penalties) and not first):
            break
        steps.append((np.inf if first else gain, position, cut))
        rows = rows[np.abs(problem.filled[rows, position]) <= cut]

    def build(remaining: list[tuple[float, int, float]], penalty: float) -> Node:
        if not remaining or remaining[0][0] < penalty:
            return Node()
        _, position, cut = remaining[0]
        leads, trails = _split(problem, position, cut), _split(problem, position, np.nextafter(-cut, -np.inf))
        leads.children[0], trails.children[1] = trails, build(remaining[1:], penalty)
        return leads

    return [Tree(root=build(steps, penalty)).refit(problem) for penalty in penalties]


def _best_lead(problem: Problem, rows: np.ndarray, position: int) -> tuple[float, int, float]:
    rows = rows[np.argsort(-np.abs(problem.filled[rows, position]))]
    difference, weights = problem.filled[rows, position], problem.weights[rows]
    lead = np.append(np.abs(difference), 0)
    decided, leader_won = np.cumsum(weights), np.cumsum(weights * ((difference > 0) == problem.truth[rows, 0]))
    gains = decided * np.log(2) - problem.cell_loss(decided, leader_won[None]) - problem.costs[position]
    direction = problem.limits.directions.get(problem.features[position].id, 0)
    gains[(lead[:-1] == lead[1:]) | (direction * (2 * leader_won - decided) < 0)] = -np.inf
    place = int(gains.argmax())
    return float(gains[place]), position, plain_cut(lead[place + 1], lead[place], False, signed=True)
