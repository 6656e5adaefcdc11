"""What a method is shown of a data set. The model gets the columns and target as they are."""

import numpy as np

from featsieve.arrays import Ints
from featsieve.data.dataset import Dataset
from featsieve.stats.adjustment.residuals import adjusted

NOTHING_ADDS = "Only the covariates were kept: no other column adds to them."
NOTHING_LEFT = (
    "Only the covariates were kept: they determine the target, or all other columns, so these rows "
    "cannot show what a column adds to them."
)


def method_view(
    data: Dataset, usable: Ints, seed: int, takes_weights: bool
) -> tuple[Ints, Dataset]:
    """Those of the `usable` columns that the method is to rank, and the data set of them."""
    if not len(data.covariates):
        return usable, data.select(usable).without_absent_classes()
    usable = np.setdiff1d(usable, data.covariates)
    seen, is_left = adjusted(
        data.select(usable).without_absent_classes(),
        data.table.select(data.covariates),
        seed,
        reweigh=takes_weights,
    )
    return usable[is_left], seen.select(np.flatnonzero(is_left))
