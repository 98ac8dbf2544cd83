"""Choosing a model that has the features its owner pinned, and the rules its owner overrode."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fest_engine.models.cuts import cut_grid
from fest_engine.models.overrides import BandOverride, LeafOverride, Override, Turn, leaves
from fest_engine.models.problem import Problem, is_probability
from fest_engine.models.scorecard import Scorecard
from fest_engine.models.selection import Chosen, ModelKind, choose_model
from fest_engine.models.tree import Node, Tree

FEWEST_ROWS_TO_GROW = 20
CUTS_TRIED = 15

Path = list[Turn]


def choose_edited_model(problem: Problem, kind: ModelKind, seed: int, overrides: Sequence[Override]) -> Chosen:
    paths = [override.path for override in overrides if isinstance(override, LeafOverride)]
    chosen = Chosen(_around(problem, paths, seed), {}, np.zeros(0)) if paths else choose_model(problem, kind, seed)
    model = chosen.model
    if isinstance(model, Scorecard):
        held = {override.term.feature: override.term for override in overrides if isinstance(override, BandOverride)}
        if held:
            model.terms = list(({term.feature: term for term in model.terms} | held).values())
            model = model.refit(problem)
    elif isinstance(model, Tree):
        for position, feature in enumerate(problem.features):
            if feature.pinned and feature.id not in model.features and np.ptp(problem.filled[:, position]):
                (_add_lead if problem.schema.pair else _add_split)(problem, model, position, paths)
                model = model.refit(problem)
    # Every fold's scorecard has to take a pinned feature, so its being there shows nothing.
    free = {*model.features} - {feature.id for feature in problem.features if feature.pinned and kind == "scorecard"}
    stability = {name: share for name, share in chosen.stability.items() if name in free}
    return chosen._replace(model=model, stability=stability)


def _around(problem: Problem, paths: list[Path], seed: int) -> Tree:
    """The splits that lead to overridden leaves stay as they are, and the rest of the tree is grown afresh."""
    tree = Tree(root=Node())
    for path in paths:
        node = tree.root
        for turn in path:
            node.feature, node.cut, node.unknown_high = turn.feature, turn.cut, turn.unknown_high
            node.children = node.children or [Node(), Node()]
            node = node.children[turn.high]
    waiting = sorted(_open_leaves(problem, tree, paths), key=lambda leaf: -len(leaf[1]))
    for place, (leaf, rows) in enumerate(waiting):
        spare = problem.limits.leaves - len(tree.rules())
        share = round(spare * len(rows) / max(1, sum(len(later) for _, later in waiting[place:])))
        if share < 1 or len(rows) < FEWEST_ROWS_TO_GROW:
            continue
        part, new_features = problem.take(rows), problem.limits.features - len(tree.features)
        if new_features < 1:
            used = [problem.position[feature] for feature in tree.features]
            part = replace(part, features=[part.features[at] for at in used], values=part.values[:, used])
        room = {"leaves": 1 + share, "features": max(new_features, 0) or len(part.features), "first_split": None}
        grown = choose_model(replace(part, limits=problem.limits.model_copy(update=room)), "tree", seed).model
        assert isinstance(grown, Tree)
        vars(leaf).update(vars(grown.root))
    return tree.refit(problem)


def _open_leaves(problem: Problem, tree: Tree, paths: list[Path]) -> list[tuple[Node, np.ndarray]]:
    """The leaves that may be split, with their rows. For pairs it is only the middle one, where neither leads."""
    walked = tree.root.walk(problem.fetch, np.arange(len(problem.truth)))
    found = [(node, rows) for node, rows in walked if not node.children]
    if problem.schema.pair:
        return [found[len(found) // 2]]
    return [leaf for leaf, (_, path) in zip(found, leaves(tree.root), strict=True) if path not in paths]


def _is_full(problem: Problem, tree: Tree, new_leaves: int) -> bool:
    return len(tree.rules()) + new_leaves > problem.limits.leaves or len(tree.features) >= problem.limits.features


def _is_spare(problem: Problem, tree: Tree, split: Node, paths: list[Path]) -> bool:
    """Whether a split can go without undoing an edit."""
    if not problem.features[problem.position[split.feature]].pinned:
        return True
    on_a_path = any((turn.feature, turn.cut) == (split.feature, split.cut) for path in paths for turn in path)
    uses = sum(other.feature == split.feature for other in tree.root.splits())
    return split is not tree.root and not on_a_path and uses > (2 if problem.schema.pair else 1)


def _gain(problem: Problem, rows: np.ndarray, high: np.ndarray) -> float:
    def loss(cell: np.ndarray) -> float:
        return float(problem.cell_loss(problem.weights[cell].sum(), problem.weights[cell] @ problem.truth[cell]))

    return loss(rows) - loss(rows[high]) - loss(rows[~high])


def _add_split(problem: Problem, tree: Tree, position: int, paths: list[Path]) -> None:
    """Split the leaf where this feature helps most, after making room by giving up the weakest splits."""
    while _is_full(problem, tree, 1):
        spare = [
            (_gain(problem, rows, node.goes_high(problem.fetch(node.feature, rows))), node)
            for node, rows in tree.root.walk(problem.fetch, np.arange(len(problem.truth)))
            if any(not child.children for child in node.children) and _is_spare(problem, tree, node, paths)
        ]
        if not spare:
            break
        _, weakest = min(spare, key=lambda entry: entry[0])
        vars(weakest).update(vars(max(weakest.children, key=lambda child: len(child.children))))
    feature, values = problem.features[position], problem.filled[:, position]
    options = [
        (_gain(problem, rows, values[rows] > cut), leaf, float(cut))
        for leaf, rows in _open_leaves(problem, tree, paths)
        for cut in cut_grid(values[rows] if len(rows) else values, CUTS_TRIED, is_probability(feature, problem.schema))
    ]
    if not options:
        # The other splits already settle this feature, so the split can only repeat them.
        cuts = cut_grid(values, 1, is_probability(feature, problem.schema))
        options = [(0.0, leaf, float(cuts[0])) for leaf, _ in _open_leaves(problem, tree, paths)]
    if options:
        _, leaf, cut = max(options, key=lambda option: option[0])
        vars(leaf).update(vars(_split(problem, position, cut, Node(), Node())))


def _add_lead(problem: Problem, tree: Tree, position: int, paths: list[Path]) -> None:
    """Ask about this feature last, for the pairs that no other has decided."""
    while _is_full(problem, tree, 2):
        spare = [step for step in tree.root.splits()[::2] if _is_spare(problem, tree, step, paths)]
        if not spare:
            break
        vars(spare[-1]).update(vars(spare[-1].children[0].children[1]))
    cut = float(cut_grid(np.append(np.abs(problem.filled[:, position]), 0), 3, False)[0])
    trails = _split(problem, position, float(np.nextafter(-cut, -np.inf)), Node(), Node())
    ((middle, _),) = _open_leaves(problem, tree, paths)
    vars(middle).update(vars(_split(problem, position, cut, trails, Node())))


def _split(problem: Problem, position: int, cut: float, low: Node, high: Node) -> Node:
    unknown_high = bool(problem.typical[position] > cut)
    return Node(feature=problem.features[position].id, cut=cut, unknown_high=unknown_high, children=[low, high])
