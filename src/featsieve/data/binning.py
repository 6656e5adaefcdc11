"""Cut a column into bins of about equal counts."""

import numpy as np

from featsieve.arrays import Floats, Ints


def equal_count_bins(values: Floats, n_bins: int) -> Ints:
    """The bin of each value, of at most `n_bins` that are numbered in order and never empty.

    Equal values share a bin, and few distinct values get one each.
    """
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) <= n_bins:
        return codes
    by_middle_rank = (2 * np.cumsum(sizes) - sizes) * n_bins // (2 * len(values))
    return np.unique(by_middle_rank, return_inverse=True)[1][codes]
