"""Mutual information, greedy selection and MultiSURF, as their papers write them."""

from collections import Counter

import numpy as np


def information(a, b):
    n, left, right = len(a), Counter(a), Counter(b)
    joint = Counter(zip(a, b, strict=True))
    return sum(k / n * np.log(k * n / left[u] / right[v]) for (u, v), k in joint.items())


def greedy(relevance, merit, n_picks):
    picks = [int(np.argmax(relevance))]
    while len(picks) < n_picks:
        left = [j for j in range(len(relevance)) if j not in picks]
        picks.append(max(left, key=lambda j: merit(j, picks)))
    return picks


def multisurf(X, y, categorical=(), groups=None, weights=None, numeric_target=False):
    n_rows = len(X)
    groups = np.arange(n_rows) if groups is None else groups
    weights = np.ones(n_rows) if weights is None else weights
    scores = np.zeros(X.shape[1])
    for row in range(n_rows):
        others = groups != groups[row]
        differences = np.abs(X[others] - X[row]) / np.ptp(X, axis=0)
        differences[:, list(categorical)] = differences[:, list(categorical)] > 0
        distances = differences.sum(axis=1)
        near = distances < distances.mean() - distances.std() / 2
        hit = abs(y[others] - y[row]) < y.std(ddof=1) if numeric_target else y[others] == y[row]
        for sign, chosen in ((-1, near & hit), (1, near & ~hit)):
            if chosen.any():
                scores += sign * differences[chosen].mean(axis=0) * weights[row] / weights.sum()
    return scores
