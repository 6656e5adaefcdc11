"""Cut a column into bins of about equal counts."""

import numpy as np

from featsieve.arrays import Floats, Ints


def equal_count_bins(values: Floats, n_bins: int) -> Ints:
    """The bin of each value, under `n_bins`. Equal values share one; few levels get one each."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) <= n_bins:
        return codes
    return np.asarray((2 * np.cumsum(sizes) - sizes) * n_bins // (2 * len(values)))[codes]
