"""An exhaustive search of two splits at once, which sees pairs such as XOR that are useless one at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fest_engine.models.cuts import cut_grid
from fest_engine.models.problem import Problem, is_probability

MOST_ROWS = 4000
MOST_CELLS = 400_000


@dataclass
class TwoSplits:
    """Losses in nats over a grid of m splits."""

    features: np.ndarray
    cuts: np.ndarray
    unsplit: float
    single: np.ndarray
    """Shape (m,): after one split."""
    sides: np.ndarray
    """Shape (2, m, m): of the low and the high side of the first split, once divided by the second."""

    @classmethod
    def search(cls, problem: Problem) -> TwoSplits:
        values, weights = problem.filled[:MOST_ROWS], problem.weights[:MOST_ROWS].astype(np.float32)
        per_feature = int(np.clip((MOST_CELLS / problem.truth.shape[1]) ** 0.5 // max(1, values.shape[1]), 2, 9))
        grids = [
            cut_grid(column, per_feature, is_probability(feature, problem.schema))
            for column, feature in zip(values.T, problem.features, strict=True)
        ]
        features = np.repeat(np.arange(len(grids)), [len(grid) for grid in grids])
        cuts = np.concatenate([*grids, []])
        high = (values[:, features] > cuts).astype(np.float32)
        # The first layer counts rows and the others add up each output.
        layers = np.vstack([weights, problem.truth[:MOST_ROWS].T * weights]).astype(np.float32)
        total, one = layers.sum(1)[:, None, None], layers @ high
        both = np.stack([(high * layer[:, None]).T @ high for layer in layers])
        first, second = one[:, :, None], one[:, None, :]

        def loss(cells: np.ndarray) -> np.ndarray:
            return problem.cell_loss(cells[0], cells[1:])

        only_first = loss(first - both)
        sides = np.stack([loss(total - first - second + both) + only_first.T, only_first + loss(both)])
        return cls(features, cuts, float(loss(total)[0, 0]), loss(one) + loss(total[:, 0] - one), sides)

    def best_top(self, costs: np.ndarray, first_feature: int | None) -> tuple[int, int, int]:
        """The grid positions of the best root and of the splits under its low and high sides."""
        own = costs[self.features]
        sides = self.sides + own / 2
        totals = sides.min(2).sum(0) + own
        if first_feature in self.features:
            totals[self.features != first_feature] = np.inf
        root = int(totals.argmin())
        return root, int(sides[0, root].argmin()), int(sides[1, root].argmin())

    def synergy(self, count: int) -> np.ndarray:
        """Shape (count, count): what two features gain together beyond the sum of what each gains alone."""
        alone, together = np.zeros(count), np.zeros((count, count))
        np.maximum.at(alone, self.features, self.unsplit - self.single)
        if len(self.features):
            present, starts = np.unique(self.features, return_index=True)
            gains = np.maximum.reduceat(np.maximum.reduceat(self.unsplit - self.sides.sum(0), starts), starts, axis=1)
            together[np.ix_(present, present)] = gains
        np.fill_diagonal(together, 0)
        return together - alone[:, None] - alone
