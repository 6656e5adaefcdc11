"""Iterated removal (TuRF; Moore and White 2007), for the Relief methods on very wide data.

Among thousands of noise columns the nearest rows are hardly nearer than any others. Each round
drops the worst columns, so that the next one finds better neighbours.
"""

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from featsieve.core.choice import best_first
from featsieve.core.ranking import Ranking
from featsieve.data.dataset import Dataset

DropFraction = Annotated[float, Meta(gt=0, lt=1)] | None
# Among so few columns, noise no longer hides a row's nearest neighbours.
FEWEST_COLUMNS = 10


def rank_with_removal(
    rank: Callable[[Dataset], Ranking], data: Dataset, drop_fraction: float | None
) -> Ranking:
    """Columns go by how long they lasted, and have the score of their last round.

    `details["columns_per_round"]` lists how many took part in each.
    """
    if drop_fraction is None:
        return rank(data)
    order, scores = np.arange(data.n_columns), np.zeros(data.n_columns)
    rounds, sizes = np.zeros(data.n_columns, np.intp), [data.n_columns]
    while True:
        left = np.sort(order[: sizes[-1]])
        ranking = rank(data.select(left))
        order[: len(left)], scores[left] = left[best_first(ranking)], ranking.scores
        rounds[left] += 1
        if len(left) <= FEWEST_COLUMNS:
            break
        sizes.append(max(len(left) - math.ceil(drop_fraction * len(left)), FEWEST_COLUMNS))
    details = {"columns_per_round": sizes}
    return Ranking(scores, order, facts={"rounds": rounds}, details=details, notes=ranking.notes)
