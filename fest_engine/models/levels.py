"""Each feature's distinct values, for trying every cut on some of the rows without sorting them."""

import numpy as np
import pandas as pd


class Levels:
    def __init__(self, values: np.ndarray) -> None:
        """`values` has shape (rows, features), and none is unknown."""
        places, distinct = zip(*(pd.factorize(column, sort=True) for column in values.T), strict=True)
        sizes = np.array([len(own) for own in distinct])
        self._values, self._features = np.concatenate(distinct), np.repeat(np.arange(len(sizes)), sizes)
        self._of_rows = np.add(np.array(places).T, sizes.cumsum() - sizes, order="C")

    def running_sums(self, rows: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Feature by feature, each value that these rows have, in ascending order.

        Gives the features' positions, the values, and the sums of the amounts of the rows at or under them.
        """
        levels = self._of_rows.take(rows, axis=0).ravel()
        present = np.flatnonzero(np.bincount(levels) > 0)
        sums = np.bincount(levels, amounts.repeat(self._of_rows.shape[1])).take(present).cumsum()
        features = self._features.take(present)
        return features, self._values.take(present), sums - features * amounts.sum()
