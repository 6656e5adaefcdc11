"""ReliefF as a selector."""

from functools import partial

import numpy as np

from featsieve.arrays import argsort_descending
from featsieve.core.base import Selector
from featsieve.core.parameters import Positive
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.errors import listed
from featsieve.methods.relief.relieff_scores import Relief, relieff
from featsieve.methods.relief.removal import DropFraction, rank_with_removal


class ReliefF(Selector):
    """Score columns by how well they tell near rows of different classes apart.

    It finds interactions. For a numeric target it is RReliefF.

    Parameters
    ----------
    n_neighbors : int, default=10
        Neighbours per row in each class, or as many as the class has.
    n_iterations : int, optional
        How many rows to draw and find neighbours for. All by default. With fewer, time falls in
        proportion and noise rises.
    drop_fraction : float, optional
        For very wide data, drop this share of the columns and score the rest again, down to 10
        columns (TuRF). By default there is one round.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import ReliefF
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> selector = ReliefF(n_features_to_select=2).fit(X, y)
    >>> selector.selected_
    ['petal width (cm)', 'petal length (cm)']
    >>> selector.scores_.round(2)
    array([0.14, 0.12, 0.36, 0.38])
    """

    n_neighbors: Positive = 10
    n_iterations: Positive | None = None
    drop_fraction: DropFraction = None

    traits = Traits(
        "relieff",
        "Columns that tell near neighbours of different classes apart",
        stays_sparse=True,
        finds_interactions=True,
        uses_gpu=True,
        score="the ReliefF weight: how much more a column differs between near rows with "
        "different targets than with the same",
        procedure="Columns were ranked by ReliefF (Kononenko 1994).",
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        rank = partial(
            rank_by_relieff,
            n_neighbors=self.n_neighbors,
            n_iterations=self.n_iterations,
            seed=self._seed,
        )
        return rank_with_removal(rank, data, self.drop_fraction)


def rank_by_relieff(
    data: Dataset, n_neighbors: int, n_iterations: int | None, seed: int
) -> Ranking:
    relief = relieff(data, n_neighbors, n_iterations, seed)
    return relief_ranking(data, relief, _small_class_notes(data, n_neighbors))


def relief_ranking(data: Dataset, relief: Relief, notes: list[str]) -> Ranking:
    weights, merits = relief
    if not (merits > weights).any():
        return Ranking(weights, notes=notes)
    notes.append(
        f"Near rows almost never differ in {listed(data.table.names[merits > weights].tolist())}, "
        "which hides a clear link to the target from Relief's score. The rank uses the weight "
        "over all pairs of rows instead (ranked_by)."
    )
    order = argsort_descending(merits)
    return Ranking(weights, order, facts={"ranked_by": merits}, notes=notes)


def _small_class_notes(data: Dataset, n_neighbors: int) -> list[str]:
    if data.classes is None:
        return []
    small = [level_name(label) for label in data.classes[np.bincount(data.y) <= n_neighbors]]
    note = (
        f"Too few rows for {n_neighbors} neighbours in class {listed(small)}: ReliefF used fewer."
    )
    return [note] if small else []
