"""Break the link between rows and target, as a null hypothesis says it is broken."""

import numpy as np

from featsieve.arrays import Ints, starts_of


def null_orders(
    y: np.ndarray, groups: Ints | None, n_permutations: int, rng: np.random.Generator
) -> Ints:
    """Row numbers, one line per permutation, such that `y[line]` is a draw from the null.

    With groups, whole groups trade targets. Where the target varies inside groups, groups of like
    size trade, and each one's rows are rotated, which keeps a series a series. Where it does not,
    any two groups trade. With unequal sizes a line can name a row twice, and class counts change.
    """
    if groups is None:
        return rng.permuted(np.tile(np.arange(len(y)), (n_permutations, 1)), axis=1)
    _, first, units, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    if (y == y[first][units]).all():
        return rng.permuted(np.tile(first, (n_permutations, 1)), axis=1)[:, units]
    by_unit, starts = np.argsort(units, kind="stable"), starts_of(sizes)
    place = np.argsort(by_unit) - starts[units]
    pools = np.frexp(sizes)[1]  # sizes within a factor of two
    orders, partners = np.empty((n_permutations, len(y)), np.intp), np.arange(len(sizes))
    for line in orders:
        partners[np.argsort(pools)] = np.lexsort((rng.random(len(sizes)), pools))
        size, shift = sizes[partners][units], rng.integers(sizes[partners])[units]
        line[:] = by_unit[starts[partners][units] + (place * size // sizes[units] + shift) % size]
    return orders
