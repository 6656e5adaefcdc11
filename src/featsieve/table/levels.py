"""Count the levels of categories, and spell them out as indicators."""

import numpy as np
from scipy import sparse

from featsieve.arrays import Ints, falling
from featsieve.table.table import Table


def level_counts(table: Table, column: int) -> Ints:
    codes = table.column(column)
    return np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=1)


def commonest_levels(table: Table, column: int, most: int) -> Ints:
    """Up to `most` of the levels that occur, the commonest first."""
    counts = level_counts(table, column)
    return falling(counts)[: min(most, np.count_nonzero(counts))]


def level_indicators(table: Table) -> tuple[sparse.csc_array, Ints]:
    """A 0/1 column per level of these categories, and the category that each belongs to."""
    widths = table.profile.high.clip(0).astype(np.intp) + 1
    codes = table.dense()
    rows, columns = np.nonzero(~np.isnan(codes))
    places = codes[rows, columns].astype(np.intp) + (np.cumsum(widths) - widths)[columns]
    shape = (table.n_rows, int(widths.sum()))
    indicators = sparse.csc_array((np.ones(len(rows)), (rows, places)), shape=shape)
    return indicators, np.repeat(np.arange(table.n_columns), widths)
