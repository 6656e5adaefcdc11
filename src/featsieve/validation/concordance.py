"""Harrell's concordance index, for many sets of row weights in one pass."""

import numpy as np

from featsieve.arrays import Floats, Ints, Mask
from featsieve.runtime.jit import frozen, vector_kernel


def concordance(survival: np.ndarray, predicted: Floats, weights: Floats) -> Floats:
    """Of the pairs whose order is known, the share in which the earlier event had the higher risk.

    Equal risks count half. A row that is censored at the time of an event outlived it, and two
    events at one time are no pair. A pair weighs the product of its rows' weights.
    """
    order = np.lexsort((survival["event"], -survival["time"]))
    ordered = survival[order][["event", "time"]]
    ranks = np.unique(predicted[order, 0], return_inverse=True)[1]
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(order))
    agreeing, pairs = _count_pairs(
        frozen(ranks, np.intp),
        frozen(ordered["event"], np.bool_),
        frozen(ends, np.intp),
        frozen(weights.T[order]),
    )
    return np.asarray(np.divide(agreeing, pairs, out=np.full(len(pairs), 0.5), where=pairs > 0))


@vector_kernel
def _count_pairs(ranks: Ints, is_event: Mask, ends: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Rows come latest first, in runs of one outcome. A Fenwick tree sums later rows by risk."""
    n_ranks, n_lines = ranks.max() + 1, weights.shape[1]
    tree, equal = np.zeros((n_ranks + 1, n_lines)), np.zeros((n_ranks, n_lines))
    later, agreeing, pairs = np.zeros(n_lines), np.zeros(n_lines), np.zeros(n_lines)
    start = 0
    for end in ends:
        for row in range(start, end if is_event[start] else start):
            node = ranks[row]
            for line in range(n_lines):
                pairs[line] += weights[row, line] * later[line]
                agreeing[line] += weights[row, line] * equal[node, line] / 2
            while node > 0:
                for line in range(n_lines):
                    agreeing[line] += weights[row, line] * tree[node, line]
                node &= node - 1
        for row in range(start, end):
            for line in range(n_lines):
                later[line] += weights[row, line]
                equal[ranks[row], line] += weights[row, line]
            node = ranks[row] + 1
            while node <= n_ranks:
                for line in range(n_lines):
                    tree[node, line] += weights[row, line]
                node += node & -node
        start = end
    return agreeing, pairs
