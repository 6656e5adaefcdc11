"""MIC as the papers give it, with every grid searched in full."""

import math
from functools import cache
from itertools import groupby

import numpy as np


def equipartition(values, n_bins):
    bins = np.empty(len(values), int)
    current, held, placed, wanted = 0, 0, 0, len(values) / n_bins
    for value, size in zip(*np.unique(values, return_counts=True), strict=True):
        if held and abs(held + size - wanted) >= abs(held - wanted):
            current, held = current + 1, 0
            wanted = (len(values) - placed) / (n_bins - current)
        bins[values == value] = current
        held, placed = held + size, placed + size
    return bins


def clumps(x, rows, most):
    def kind(value):
        met = set(rows[x == value])
        return ("pure", met.pop()) if len(met) == 1 else ("mixed", value)

    numbers = np.empty(len(x), int)
    for number, (_, run) in enumerate(groupby(np.unique(x), kind)):
        numbers[np.isin(x, list(run))] = number
    return equipartition(numbers, most) if numbers.max() >= most else numbers


def joint_counts(first, second):
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    return counts


def entropy_mass(counts):
    return -sum(count * math.log(count / counts.sum()) for count in counts if count)


def best_for_rows(x, rows, most_bins, most_clumps):
    counts = joint_counts(clumps(x, rows, most_clumps), rows)

    @cache
    def cost(begin, end):
        return entropy_mass(counts[begin:end].sum(axis=0))

    @cache
    def least(end, n_bins):
        cuts = range(1, end if n_bins > 1 else 0)
        return min([cost(0, end), *(least(cut, n_bins - 1) + cost(cut, end) for cut in cuts)])

    if counts.shape[1] < 2:
        return 0.0
    end = len(counts)
    gains = {k: (cost(0, end) - least(end, k)) / len(x) for k in range(2, most_bins + 1)}
    return max([0.0, *(gain / math.log(min(k, counts.shape[1])) for k, gain in gains.items())])


def known(x, y):
    both = ~(np.isnan(x) | np.isnan(y))
    return x[both], y[both]


def mic(x, y, alpha=0.6, c=15, estimator="mic_approx"):
    x, y = known(x, y)
    cells = max(len(x) ** alpha if alpha <= 1 else min(alpha, len(x)), 4)
    scores = []
    for n_rows in range(2, int(cells / 2) + 1):
        n_bins = int(cells / n_rows)
        for even, free, limit in ((x, y, n_rows), (y, x, n_rows - 1)):
            most = min(n_bins, limit) if estimator == "mic_e" else n_bins
            rows = equipartition(even, n_rows)
            scores.append(best_for_rows(free, rows, most, max(int(c * n_bins), 1)))
    return max(scores)


def mic_with_levels(x, levels, cells):
    """`levels` are in no order, so each is a row of the grid."""
    rows = np.unique(levels, return_inverse=True)[1]
    n_bins = max(int(cells / (rows.max() + 1)), 2)
    return best_for_rows(x, rows, n_bins, 15 * n_bins)


def mic_of_levels(first, second):
    counts = joint_counts(*(np.unique(v, return_inverse=True)[1] for v in (first, second)))
    gain = entropy_mass(counts.sum(axis=0)) - sum(map(entropy_mass, counts))
    return gain / len(first) / math.log(min(counts.shape))
