"""ReliefF as a selector."""

import numpy as np

from featsieve.errors import listed
from featsieve.selectors.base import Selector
from featsieve.selectors.parameters import Positive
from featsieve.selectors.ranking import Ranking
from featsieve.stats.relief import relieff
from featsieve.table.cells import level_name
from featsieve.table.dataset import Dataset


class ReliefF(Selector):
    """Weigh columns by how well they tell near rows of different classes apart.

    Parameters
    ----------
    n_neighbors : neighbours per row in each class, or as many as the class has.
    n_iterations : how many rows to draw and find neighbours for. All by default.

    See `Selector` for the shared parameters.
    """

    n_neighbors: Positive = 10
    n_iterations: Positive | None = None

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        return rank_by_relieff(data, self.n_neighbors, self.n_iterations, self._seed)


def rank_by_relieff(
    data: Dataset, n_neighbors: int, n_iterations: int | None, seed: int
) -> Ranking:
    weights, merits = relieff(data, n_neighbors, n_iterations, seed)
    notes = _small_class_notes(data, n_neighbors)
    if not (merits > weights).any():
        return Ranking(weights, notes=notes)
    notes.append(
        f"Near rows almost never differ in {listed(data.table.names[merits > weights].tolist())}, "
        "which hides a clear link to the target from ReliefF's score. The rank uses the weight "
        "over all pairs of rows instead (ranked_by)."
    )
    order = np.argsort(-merits, kind="stable")
    return Ranking(weights, order, facts={"ranked_by": merits}, notes=notes)


def _small_class_notes(data: Dataset, n_neighbors: int) -> list[str]:
    if data.classes is None:
        return []
    small = [level_name(label) for label in data.classes[np.bincount(data.y) <= n_neighbors]]
    note = (
        f"Too few rows for {n_neighbors} neighbours in class {listed(small)}: ReliefF used fewer."
    )
    return [note] if small else []
