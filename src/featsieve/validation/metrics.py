"""Scores of held-out predictions. Higher is better for all of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Mask
from featsieve.errors import InputError, listed
from featsieve.table.dataset import Dataset


class Metric(NamedTuple):
    """`score(y, predicted, weights)`; `predicted` has a column per class, or one in all."""

    name: str
    label: str
    score: Callable[[np.ndarray, Floats, Floats], float]
    for_classes: bool
    lowest: float = 0.0
    highest: float = 1.0

    @property
    def judges_decisions(self) -> bool:
        return self.name in ("accuracy", "balanced_accuracy")


def cumulative_counts(is_positive: Mask, scores: Floats, weights: Floats) -> tuple[Floats, ...]:
    """Each distinct score, falling, with the weight of positives and negatives at or above it."""
    order = np.argsort(-scores)
    ordered = scores[order]
    last_of_tie = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(order) - 1)
    positives = np.cumsum((weights * is_positive)[order])[last_of_tie]
    negatives = np.cumsum((weights * ~is_positive)[order])[last_of_tie]
    return ordered[last_of_tie], positives, negatives


def binary_auc(is_positive: Mask, scores: Floats, weights: Floats) -> float:
    _, positives, negatives = cumulative_counts(is_positive, scores, weights)
    heights = positives + np.append(0.0, positives[:-1])
    widths = negatives - np.append(0.0, negatives[:-1])
    return float(heights @ widths / (2 * positives[-1] * negatives[-1]))


def binary_average_precision(is_positive: Mask, scores: Floats, weights: Floats) -> float:
    _, positives, negatives = cumulative_counts(is_positive, scores, weights)
    precision = positives / (positives + negatives)
    return float(precision @ np.diff(positives, prepend=0.0) / positives[-1])


def _roc_auc(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    classes = [1] if predicted.shape[1] == 2 else np.unique(y)
    return float(np.mean([binary_auc(y == c, predicted[:, c], weights) for c in classes]))


def _average_precision(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    classes = [1] if predicted.shape[1] == 2 else np.unique(y)
    return float(
        np.mean([binary_average_precision(y == c, predicted[:, c], weights) for c in classes])
    )


def _accuracy(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    return float(np.average(predicted.argmax(axis=1) == y, weights=weights))


def _balanced_accuracy(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    return _accuracy(y, predicted, weights / np.bincount(y, weights)[y])


def _r2(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    centred = y - np.average(y, weights=weights)
    unit = np.abs(centred).max()
    errors = (y - predicted[:, 0]) / unit
    return float(1 - weights @ errors**2 / (weights @ (centred / unit) ** 2))


def _neg_mean_absolute_error(y: np.ndarray, predicted: Floats, weights: Floats) -> float:
    return -float(np.average(np.abs(y - predicted[:, 0]), weights=weights))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("roc_auc", "AUC", _roc_auc, True),
        Metric("average_precision", "average precision", _average_precision, True),
        Metric("balanced_accuracy", "balanced accuracy", _balanced_accuracy, True),
        Metric("accuracy", "accuracy", _accuracy, True),
        Metric("r2", "R²", _r2, False, -np.inf),
        Metric(
            "neg_mean_absolute_error",
            "minus the mean absolute error",
            _neg_mean_absolute_error,
            False,
            -np.inf,
            0.0,
        ),
    )
}


def metric_for(data: Dataset, name: str | None = None) -> Metric:
    """The named metric, or by default AUC for classes and R² for a number."""
    fitting = [key for key, metric in METRICS.items() if metric.for_classes == bool(data.n_classes)]
    if name is not None and name not in fitting:
        target = "classes" if data.n_classes else "a numeric target"
        raise InputError(f"{name!r} is not a metric for {target}. Use one of {listed(fitting)}.")
    return METRICS[name or fitting[0]]
