"""The loops behind the search for rows that are not independent."""

import numpy as np

from featsieve.arrays import Floats, Ints, Singles
from featsieve.runtime.jit import inner_kernel, kernel


@kernel
def spread_ranks(lines: Floats, orders: Ints, ranks: Singles) -> None:
    """Turn `ranks`, which hold uniform draws, into each value's rank within 0..1.

    Ties are spread at random over the ranks that they share. A missing value keeps its draw.
    """
    for j in range(len(lines)):
        line, order = lines[j], orders[j]
        n_known, start = len(line) - np.isnan(line).sum(), 0
        while start < n_known:
            stop = start + 1
            while stop < n_known and line[order[stop]] == line[order[start]]:
                stop += 1
            for row in order[start:stop]:
                ranks[j, row] = (start + ranks[j, row] * (stop - start)) / n_known
            start = stop


@inner_kernel
def _root(parents: Ints, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def link_rows(first: Ints, second: Ints, largest: Ints, n_rows: int) -> Ints:
    """Join pairs of rows in turn, unless a pair makes a set over its `largest`. Codes per row."""
    parents, sizes = np.arange(n_rows), np.ones(n_rows, np.intp)
    for at in range(len(first)):
        one, other = _root(parents, first[at]), _root(parents, second[at])
        if one != other and sizes[one] + sizes[other] <= largest[at]:
            parents[other] = one
            sizes[one] += sizes[other]
    for row in range(n_rows):
        parents[row] = _root(parents, row)
    return parents
