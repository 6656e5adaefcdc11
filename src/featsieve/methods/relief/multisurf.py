"""MultiSURF as a selector."""

from featsieve.core.base import Selector
from featsieve.core.ranking import Ranking
from featsieve.core.traits import Traits
from featsieve.data.dataset import Dataset
from featsieve.methods.relief.multisurf_scores import multisurf
from featsieve.methods.relief.relieff import relief_ranking
from featsieve.methods.relief.removal import DropFraction, rank_with_removal


class MultiSURF(Selector):
    """A Relief in which each row's neighbours are all rows that are unusually near to it.

    Parameters
    ----------
    drop_fraction : for very wide data, drop this share of the columns and weigh the rest again,
        down to 10 columns. By default there is one round.

    See `Selector` for the shared parameters.
    """

    drop_fraction: DropFraction = None

    traits = Traits(
        "multisurf",
        "A Relief that needs no number of neighbours",
        stays_sparse=True,
        finds_interactions=True,
    )

    def _rank(self, data: Dataset, count: int | None) -> Ranking:
        return rank_with_removal(_rank_once, data, self.drop_fraction)


def _rank_once(data: Dataset) -> Ranking:
    return relief_ranking(data, multisurf(data), [])
