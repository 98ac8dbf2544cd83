"""Growing, polishing and pruning trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fest_engine.models.cuts import plain_cut, short_chance
from fest_engine.models.lookahead import TwoSplits
from fest_engine.models.problem import MANY_ROWS, Problem, is_probability, log_odds
from fest_engine.models.tree import Node, Tree

SMALLEST_LEAF = 4
MANY_CLASSES = 10
# Reusing a feature is easier to read than meeting a new one.
NEW_FEATURE_NATS = 2.0
# Among cuts that fit equally well, the one in the widest gap holds best on wording it has not met.
NATS_PER_LOG_ODDS_OF_GAP = 0.3
# With many rows, splits that gain under this share of the penalty are slow to grow and all but never lead to a gain.
HOPELESS_SHARE = 0.5
# Losses that differ by less than this differ only by rounding.
SAME_NATS = 1e-7


def fit_trees(problem: Problem, penalties: Sequence[float]) -> list[Tree]:
    """For each penalty, the best tree found when a split has to gain that many nats."""
    grown = _search(problem, min(penalties)) or [Tree(root=Node())]
    for node in (node for tree in grown for node in tree.root.splits()):
        if is_probability(problem.features[position := problem.position[node.feature]], problem.schema):
            node.cut = short_chance(node.cut, problem.filled[:, position])
            node.unknown_high = bool(problem.typical[position] > node.cut)

    def price(tree: Tree, penalty: float) -> float:
        fit = problem.nats(np.arange(len(problem.truth)), tree.apply(problem.fetch, len(problem.truth)).scores).sum()
        used = problem.costs[[problem.position[feature] for feature in tree.features]]
        return float(fit + penalty * len(tree.root.splits()) + (used + NEW_FEATURE_NATS).sum())

    return [
        min((_prune(problem, tree.copied(), penalty) for tree in grown), key=lambda tree: price(tree, penalty))
        for penalty in penalties
    ]


def _starts(problem: Problem) -> list[Node]:
    if not problem.features:
        return []
    search, forced = TwoSplits.search(problem), problem.position.get(problem.limits.first_split or "")
    starts = []
    if len(search.cuts):
        top = search.best_top(problem.costs, forced)
        root, low, high = (_split(problem, search.features[place], search.cuts[place]) for place in top)
        root.children = [low, high]
        starts.append(root)
    return starts if forced is not None else [*starts, Node()]


def fit_plain_tree(problem: Problem) -> Tree:
    """scikit-learn's tree with its defaults: greedy and unpruned."""
    root = _cart(problem, np.arange(len(problem.truth))) if problem.features else Node()
    return Tree(root=root).refit(problem, prior_rows=1e-6)


def _split(problem: Problem, position: int, cut: float) -> Node:
    feature, unknown_high = problem.features[position].id, bool(problem.typical[position] > cut)
    return Node(feature=feature, cut=float(cut), unknown_high=unknown_high, children=[Node(), Node()])


def _cart(problem: Problem, rows: np.ndarray, **options: Any) -> Node:
    values, truth = problem.filled.T.take(rows, axis=1).T, problem.truth[rows]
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


def _search(problem: Problem, penalty: float) -> list[Tree]:
    trees = [Tree(root=start).refit(problem) for start in _starts(problem)]
    for _ in range(2):
        trees = [_prune(problem, _grown(problem, tree, penalty), penalty) for tree in _polished(problem, trees)]
    return _polished(problem, trees)


def _grown(problem: Problem, tree: Tree, penalty: float) -> Tree:
    count = len(problem.truth)
    # scikit-learn counts in squared error or in bits.
    hopeless = HOPELESS_SHARE * penalty * (count > MANY_ROWS) * (problem.variance if problem.numeric else 1 / np.log(2))
    for node, rows in list(tree.root.walk(problem.fetch, np.arange(count))):
        if not node.children and _has_more_to_learn(problem, rows):
            leaves = max(2, round(1.5 * problem.limits.leaves * (len(rows) / count) ** 0.5))
            least = {"min_samples_leaf": SMALLEST_LEAF, "min_impurity_decrease": hopeless / problem.weights[rows].sum()}
            vars(node).update(vars(_cart(problem, rows, max_leaf_nodes=leaves, **least)))
    return tree


def _has_more_to_learn(problem: Problem, rows: np.ndarray) -> bool:
    """Not from few rows, from one label, or from under two rows to each of many classes."""
    truth = problem.truth.take(rows, axis=0)
    if len(rows) < 2 * SMALLEST_LEAF or (truth == truth[0]).all():
        return False
    return bool(truth.any(0).sum() <= max(MANY_CLASSES, len(rows) / 2))


def _polished(problem: Problem, trees: list[Tree]) -> list[Tree]:
    """Two that come out alike go on as one."""
    for tree in trees:
        _polish(problem, tree)
    return list({_outline(tree.root): tree for tree in trees}.values())


def _outline(node: Node) -> tuple:
    return (node.feature, node.cut, *map(_outline, node.children))


def _polish(problem: Problem, tree: Tree) -> None:
    """Give each split the feature and cut that best suit the subtrees already under it."""
    names = [feature.id for feature in problem.features]
    judged = np.array([is_probability(feature, problem.schema) for feature in problem.features])
    for node, rows in tree.root.walk(problem.fetch, np.arange(len(problem.truth))):
        if not node.children or len(rows) < 2:
            continue
        low, high = (problem.nats(rows, child.apply(problem.fetch, rows).scores) for child in node.children)
        elsewhere = {other.feature for other in tree.root.splits() if other is not node}
        costs = np.where([name in elsewhere for name in names], 0, problem.costs + NEW_FEATURE_NATS)
        if node is tree.root and node.feature == problem.limits.first_split:
            costs[[name != node.feature for name in names]] = np.inf
        positions, values, sent_low = problem.levels.running_sums(rows, low - high)
        extra = np.where(positions[1:] == positions[:-1], costs.take(positions[1:]), np.inf)
        if judged.any():
            extra -= NATS_PER_LOG_ODDS_OF_GAP * np.diff(log_odds(values)) * judged[positions[1:]]
        as_they_are, swapped = high.sum() + sent_low[:-1] + extra, low.sum() - sent_low[:-1] + extra
        losses = np.minimum(as_they_are, swapped)
        if problem.numeric and len(losses):
            # Sizes are counted for every cut only if the best one needs it, since that takes as long again.
            under = np.count_nonzero(problem.filled[rows, positions[best := losses.argmin()]] <= values[best])
            if _leaves_too_few(int(under), len(rows)):
                losses[_leaves_too_few(problem.levels.running_sums(rows, np.ones(len(rows)))[2][:-1], len(rows))] = (
                    np.inf
                )
        if np.isfinite(least := losses.min(initial=np.inf)):
            place = (losses <= least + SAME_NATS).argmax()
            cut = plain_cut(values[place], values[place + 1], judged[positions[place]])
            children = node.children[::-1] if swapped[place] < as_they_are[place] - SAME_NATS else node.children
            vars(node).update(vars(_split(problem, positions[place], cut)), value=node.value, children=children)


def _leaves_too_few(under: np.ndarray | int, rows: int) -> np.ndarray:
    """One extreme number would gain more in a leaf of its own than any real rule."""
    return np.minimum(under, rows - under) < SMALLEST_LEAF


def _prune(problem: Problem, tree: Tree, penalty: float) -> Tree:
    """Collapse the weakest subtree until every one pays its way and the limits hold. `tree` is used up."""
    reached = tree.estimate(problem)
    as_leaf = {id(node): float(problem.nats(rows, np.array([node.value])).sum()) for node, rows in reached}
    for node in tree.root.splits():
        low, high = node.children
        if problem.limits.directions.get(node.feature, 0) * (high.value[0] - low.value[0]) < 0:
            node.children = []
    if splits := tree.root.splits():
        gains = [as_leaf[id(node)] - sum(as_leaf[id(child)] for child in node.children) for node in splits]
        _collapse(problem, splits, np.array(gains), penalty)
    fewest = SMALLEST_LEAF if problem.numeric and not problem.limits.first_split else 1
    pruned = Tree(root=_tidy(tree.root, {id(node) for node, rows in reached if len(rows) >= fewest}))
    pruned.estimate(problem)
    return pruned


def _collapse(problem: Problem, splits: list[Node], gains: np.ndarray, penalty: float) -> None:
    """`splits` has parents first, so each subtree is a stretch of it."""
    places = np.arange(len(splits))
    holds = (places >= places[:, None]) & (places < (places + [len(node.splits()) for node in splits])[:, None])
    features, feature_of = np.unique([problem.position[node.feature] for node in splits], return_inverse=True)
    uses, costs = holds @ np.eye(len(features))[feature_of], problem.costs[features]
    subtrees, standing = holds.astype(float), np.ones(len(splits))
    first_open = int(splits[0].feature == problem.limits.first_split)
    while standing[first_open:].any():
        freed = (uses == uses[0]) @ (costs * (uses[0] > 0))
        worth = np.where(standing, (subtrees @ (gains * standing) - freed) / np.maximum(subtrees @ standing, 1), np.inf)
        weakest = first_open + int(worth[first_open:].argmin())
        fits = standing.sum() < problem.limits.leaves and np.count_nonzero(uses[0]) <= problem.limits.features
        if fits and worth[weakest] >= penalty:
            break
        splits[weakest].children = []
        uses[holds[:, weakest]] -= uses[weakest]
        standing[holds[weakest]] = 0


def _tidy(node: Node, reached: set[int]) -> Node:
    """Without splits that send nearly every row one way, and without what collapsed nodes remember."""
    node.children = [_tidy(child, reached) for child in node.children if id(child) in reached]
    return node if len(node.children) == 2 else node.children[0] if node.children else Node()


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
