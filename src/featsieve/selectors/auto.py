"""The default selector."""

import numpy as np

from featsieve.models.forest import Nursery
from featsieve.selectors.base import Selector
from featsieve.selectors.ranking import Ranking
from featsieve.table.dataset import Dataset


class AutoSelector(Selector):
    """Find main effects and interactions.

    See `Selector` for the shared parameters.
    """

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        nursery, order = Nursery.of(data, self._seed), np.arange(data.n_columns)
        scores, left = np.zeros(data.n_columns), data.n_columns
        while left >= min(2, data.n_columns):
            alive = np.sort(order[:left])
            scores[alive] = nursery.grow(alive, n_trees=100).importances
            order[:left] = alive[np.argsort(-scores[alive], kind="stable")]
            left //= 2
        return Ranking(scores, order)
