"""Break the link between rows and target, as a null hypothesis says it is broken."""

import numpy as np

from featsieve.arrays import Ints


def null_orders(
    y: np.ndarray, groups: Ints | None, n_permutations: int, rng: np.random.Generator
) -> Ints:
    """Row numbers, one line per permutation, such that `y[line]` is a draw from the null.

    With groups, whole groups trade targets. Where the target varies inside groups, groups of the
    same size trade, and rows are then shuffled within each. Where it does not, any two groups
    trade, so with unequal sizes a line can name a row twice and class counts can change.
    """
    if groups is None:
        return rng.permuted(np.tile(np.arange(len(y)), (n_permutations, 1)), axis=1)
    _, first, units, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    if (y == y[first][units]).all():
        return rng.permuted(np.tile(first, (n_permutations, 1)), axis=1)[:, units]
    places = np.lexsort((units, sizes[units]))
    orders = np.empty((n_permutations, len(y)), np.intp)
    for line in orders:
        line[places] = np.lexsort((rng.random(len(y)), rng.random(len(sizes))[units], sizes[units]))
    return orders
