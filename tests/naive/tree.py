"""A decision tree by exhaustive search."""

import numpy as np


def squared_error(targets):
    return ((targets - targets.mean(axis=0)) ** 2).sum()


def grow(X, targets, min_leaf):
    """The leaf value of each row, and each column's drop in squared error."""
    best, drops = None, np.zeros(X.shape[1])
    for column in range(X.shape[1] if squared_error(targets) > 0 else 0):
        for cut in np.unique(X[:, column]):
            left = X[:, column] <= cut
            if min(left.sum(), (~left).sum()) >= min_leaf:
                error = squared_error(targets[left]) + squared_error(targets[~left])
                if best is None or error < best[0]:
                    best = (error, column, left)
    values = np.tile(targets.mean(axis=0), (len(X), 1))
    if best is not None:
        error, column, left = best
        drops[column] += squared_error(targets) - error
        for side in (left, ~left):
            values[side], below = grow(X[side], targets[side], min_leaf)
            drops += below
    return values, drops
