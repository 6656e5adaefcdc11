"""The chi-square score of counts and categories against classes."""

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints
from featsieve.data.dataset import Dataset
from featsieve.data.levels import one_hot
from featsieve.stats.univariate import unit_numbers


def chi_square_scores(data: Dataset, orders: Ints) -> tuple[Floats, Floats]:
    """Each column's chi-square against `data.y[order]`, a line per order, and its normal deviate.

    A number counts events, which the null spreads over the classes by their known rows. A category
    is a 0/1 count per level, and the sum over those is Pearson's statistic.
    """
    table = data.table
    numbers, categories = np.flatnonzero(~table.categorical), np.flatnonzero(table.categorical)
    levels, level_owners = one_hot(table.select(categories).dense())
    counts = sparse.hstack([sparse.csc_array(table.select(numbers).values), levels], format="csc")
    counts.data = np.nan_to_num(counts.data)
    owners = np.append(numbers, categories[level_owners])
    missing = unit_numbers(table)[1]
    cells = np.bincount(owners, counts.sum(axis=0) > 0) - table.categorical
    df = cells.clip(1) * (data.n_classes - 1)
    weights, statistics = data.weights / data.weights.mean(), []
    for order in orders:
        members = (data.y[order, None] == np.arange(data.n_classes)) * weights[order, None]
        observed, known = counts.T @ members, (members.sum(axis=0) - missing.T @ members).clip(0)
        shares = known / known.sum(axis=1, keepdims=True)
        expected = observed.sum(axis=1, keepdims=True) * shares[owners]
        excess = observed - expected
        terms = excess * (excess / np.where(expected > 0, expected, np.inf))
        statistics.append(np.bincount(owners, terms.sum(axis=1)))
    variance = 2 / (9 * df)  # Wilson and Hilferty's cube root
    return np.array(statistics), (np.cbrt(statistics / df) - 1 + variance) / np.sqrt(variance)
