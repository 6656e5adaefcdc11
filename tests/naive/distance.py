"""Distance correlation and complete linkage, straight from their definitions."""

from itertools import combinations

import numpy as np


def distances(x, categorical=False):
    x = x.reshape(len(x), -1)
    differences = x[:, None] - x[None]
    return np.sqrt(np.where(categorical, differences != 0, differences**2).sum(axis=2))


def centred(a, corrected):
    n = len(a)
    if not corrected:
        return a - a.mean(axis=0) - a.mean(axis=1)[:, None] + a.mean()
    a = a - (a.sum(axis=0) + a.sum(axis=1)[:, None]) / (n - 2) + a.sum() / ((n - 1) * (n - 2))
    np.fill_diagonal(a, 0)
    return a


def distance_correlation(x, y, corrected=False, x_categorical=False, y_categorical=False):
    whole = ~np.isnan(np.column_stack([x, y])).any(axis=1)
    if whole.sum() < (4 if corrected else 2):
        return 0.0
    a = centred(distances(x[whole], x_categorical), corrected)
    b = centred(distances(y[whole], y_categorical), corrected)
    if min(np.abs(a).max(), np.abs(b).max()) < 1e-12:
        return 0.0
    ratio = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())
    return ratio if corrected else np.sqrt(max(ratio, 0))


def matrix(X, corrected=False, categorical=()):
    columns = [(x, j in categorical) for j, x in enumerate(X.T)]
    return np.array(
        [[distance_correlation(x, y, corrected, c, d) for y, d in columns] for x, c in columns]
    )


def complete_linkage(similarity, threshold):
    groups = [[j] for j in range(len(similarity))]
    while len(groups) > 1:
        a, b = max(combinations(groups, 2), key=lambda pair: similarity[np.ix_(*pair)].min())
        if similarity[np.ix_(a, b)].min() < threshold:
            break
        groups.remove(b)
        a += b
    numbers = np.empty(len(similarity), int)
    for number, members in enumerate(groups):
        numbers[members] = number
    return numbers
