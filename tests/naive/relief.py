"""ReliefF and RReliefF, straight from the formulas."""

import numpy as np


def differences(X, classes, categorical, weights, by_class=()):
    """diff[i, j, column]. A missing value is drawn from the known ones, or those of its class."""
    n, p = X.shape
    diff = np.zeros((n, n, p))
    for f, column in enumerate(X.T):
        known = ~np.isnan(column)
        values = column[known]
        if f in categorical:
            between = (values[:, None] != values).astype(float)
        else:
            between = np.abs(values[:, None] - values) / (np.ptp(values) or 1)
        chances = np.zeros((n, len(values)))
        chances[known] = np.eye(len(values))
        for i in np.flatnonzero(~known):
            mass = weights[known] * ((classes[known] == classes[i]) | (f not in by_class))
            mass = mass if mass.any() else weights[known]
            chances[i] = mass / mass.sum()
        diff[:, :, f] = chances @ between @ chances.T
    return diff


def missing_as_noise(result, X):
    known = np.count_nonzero(~np.isnan(X), axis=0)
    a_weight_per_known_cell = np.sort(np.repeat(result * len(X) / known, known))
    quartile = a_weight_per_known_cell[(known.sum() - 1) // 4]
    return result + (1 - known / len(X)) * min(quartile, 0)


def nearest(distances, allowed, k):
    candidates = np.flatnonzero(allowed)
    return candidates[np.argsort(distances[candidates].round(9), kind="stable")[:k]]


def relieff(X, y, k=10, categorical=(), weights=None, groups=None, by_class=()):
    weights = np.ones(len(y)) if weights is None else weights
    groups = np.arange(len(y)) if groups is None else groups
    diff = differences(X, y, categorical, weights, by_class)
    share = {c: weights[y == c].sum() / weights.sum() for c in np.unique(y)}
    result = np.zeros(X.shape[1])
    for i in range(len(y)):
        for c in share:
            near = nearest(diff[i].sum(axis=1), (y == c) & (groups != groups[i]), k)
            if len(near):
                factor = -1 if c == y[i] else share[c] / (1 - share[y[i]])
                result += weights[i] * factor * diff[i, near].mean(axis=0)
    return missing_as_noise(result / weights.sum(), X)


def rrelieff(X, y, k=10, categorical=(), weights=None, groups=None):
    weights = np.ones(len(y)) if weights is None else weights
    groups = np.arange(len(y)) if groups is None else groups
    diff = differences(X, np.zeros(len(y)), categorical, weights)
    target, column, both = 0.0, np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for i in range(len(y)):
        near = nearest(diff[i].sum(axis=1), groups != groups[i], k)
        for j in near:
            apart, influence = abs(y[i] - y[j]) / np.ptp(y), weights[i] / len(near)
            target += apart * influence
            column += diff[i, j] * influence
            both += apart * diff[i, j] * influence
    return missing_as_noise(both / target - (column - both) / (weights.sum() - target), X)
