"""95% intervals for a score, from cross-validation folds or from one test set."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from featsieve.arrays import Floats
from featsieve.table.dataset import Dataset
from featsieve.validation.folds import Fold, tested_rows, units_per_class
from featsieve.validation.metrics import Metric

Z = 1.959964


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def corrected_interval(scores: Floats, folds: Sequence[Fold], least_freedom: int = 1) -> Interval:
    """Nadeau and Bengio's (2003) interval, which allows for folds sharing their training rows.

    Repeats see no new rows, so they add no degrees of freedom.
    """
    mean = float(scores.mean())
    n_tested = sum(len(fold.test) for fold in folds)
    overlap = n_tested / sum(len(fold.train) for fold in folds)
    repeats = n_tested / len(np.unique(np.concatenate([fold.test for fold in folds])))
    error = scores.std(ddof=1) * math.sqrt(1 / len(scores) + overlap)
    margin = float(stdtrit(max(round(len(scores) / repeats) - 1, least_freedom), 0.975) * error)
    return Interval(mean, mean - margin, mean + margin)


def fold_interval(scores: Floats, folds: Sequence[Fold], metric: Metric, data: Dataset) -> Interval:
    """Folds show how splits differ, not how lucky the whole sample is, so the two add up.

    That second margin also guards against two or three folds agreeing by luck, so they are not
    charged for it twice.
    """
    return _widened(
        corrected_interval(scores, folds, 4), np.hypot, metric, tested_rows(data, folds)
    )


def difference_interval(differences: Floats, folds: Sequence[Fold], metric: Metric) -> Interval:
    """For two procedures' scores on the same folds."""
    mean, low, high = corrected_interval(differences, folds)
    widest = metric.highest - metric.lowest
    return Interval(mean, max(low, -widest), min(high, widest))


def resampled_interval(predicted: Floats, metric: Metric, data: Dataset, seed: int) -> Interval:
    """For one test set: a Bayesian bootstrap over its groups, or else its rows."""
    rng, units = np.random.default_rng(seed), data.units
    scores = [
        metric.score(data.y, predicted, data.weights * rng.exponential(size=units.max() + 1)[units])
        for _ in range(int(np.clip(5e6 / predicted.size, 50, 500)))
    ]
    score, margin = metric.score(data.y, predicted, data.weights), Z * float(np.std(scores))
    return _widened(Interval(score, score - margin, score + margin), np.maximum, metric, data)


def share_interval(share: float, n_cases: float) -> Interval:
    """Wilson's interval for a proportion."""
    spread = Z * Z / n_cases
    centre = (share + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return Interval(share, max(centre - margin, 0.0), min(centre + margin, 1.0))


def _sampling_interval(mean: float, metric: Metric, data: Dataset) -> Interval:
    """What so few independent cases leave open, however well any resamples agree."""
    counts = units_per_class(data)
    counts = counts[counts > 0]
    if metric.name == "roc_auc" and len(counts) == 2:
        return _auc_interval(mean, *counts)
    if metric.name == "accuracy":
        return share_interval(mean, counts.sum())
    if metric.for_classes:
        # Against the many rows of all other classes, an AUC has a third of a rate's variance.
        gain = 3 if metric.name == "roc_auc" else 1
        return share_interval(mean, gain * len(counts) ** 2 / (1 / counts).sum())
    margin = 3 / counts.sum() * (1.0 if metric.name == "r2" else abs(mean))
    return Interval(mean, mean - margin, mean + margin)


def _widened(interval: Interval, combine: np.ufunc, metric: Metric, data: Dataset) -> Interval:
    """Combine each margin with that of `_sampling_interval`, within the metric's range."""
    mean = interval.mean
    margins = np.abs(np.array([interval, _sampling_interval(mean, metric, data)])[:, 1:] - mean)
    below, above = combine(*margins).tolist()
    return Interval(mean, max(mean - below, metric.lowest), min(mean + above, metric.highest))


def _auc_interval(auc: float, first: int, second: int) -> Interval:
    """Newcombe's (2006) score interval, on Hanley and McNeil's variance."""
    true = np.linspace(0, 1, 4001)
    shape = 1 + ((first + second) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    plausible = true[(true - auc) ** 2 <= Z * Z * true * (1 - true) * shape / (first * second)]
    return Interval(auc, float(plausible.min(initial=auc)), float(plausible.max(initial=auc)))
