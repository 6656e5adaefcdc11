"""MultiSURF as a selector."""

from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.methods.relief.multisurf_scores import multisurf
from featsieve.methods.relief.relieff import relief_ranking
from featsieve.methods.relief.removal import DropFraction, rank_with_removal


class MultiSURF(Selector):
    """A Relief method in which a row's neighbours are all rows that are unusually near to it.

    Parameters
    ----------
    drop_fraction : float, optional
        For very wide data, drop this share of the columns and score the rest again, down to 10
        columns (TuRF). By default there is one round.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import MultiSURF
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 20))
    >>> y = X[:, 3] ^ X[:, 7]  # neither column says anything alone
    >>> MultiSURF(n_features_to_select=2).fit(X, y).get_support(indices=True)
    array([3, 7])
    """

    drop_fraction: DropFraction = None

    traits = Traits(
        "multisurf",
        "A Relief that needs no number of neighbours",
        stays_sparse=True,
        finds_interactions=True,
        score="the MultiSURF weight: how much more a column differs between near rows with "
        "different targets than with the same",
        procedure="Columns were ranked by MultiSURF (Urbanowicz et al. 2018).",
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        return rank_with_removal(_rank_once, data, self.drop_fraction)


def _rank_once(data: Dataset) -> Ranking:
    return relief_ranking(data, multisurf(data), [])
