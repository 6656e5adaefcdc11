"""What the outer folds say about acting on the model: its operating point, and whole subjects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featsieve.evaluation.outer import FoldResult, score_of
from featsieve.models.logistic import Logistic
from featsieve.models.predictor import Predictor
from featsieve.selectors.selection import Selection
from featsieve.table.cells import level_name
from featsieve.table.dataset import Dataset
from featsieve.validation.folds import Fold, tested_rows, units_per_class
from featsieve.validation.intervals import fold_interval, share_interval
from featsieve.validation.metrics import METRICS, Metric


def operating_point(
    data: Dataset, folds: Sequence[Fold], results: Sequence[FoldResult]
) -> dict[str, Any]:
    """For two classes, the quality of each fold's decisions at the threshold that it chose."""
    rows = np.concatenate([fold.test for fold in folds])
    called = np.concatenate([result.decided for result in results]) == 1
    positive, weights = data.y[rows] == 1, data.weights[rows]
    n_negative, n_positive = units_per_class(tested_rows(data, folds))
    n_called = (n_negative + n_positive) * called.mean()

    def share(hits: np.ndarray, among: np.ndarray, n_cases: float) -> dict[str, float] | None:
        if not among.any():
            return None
        return share_interval(
            float(np.average(hits[among], weights=weights[among])), n_cases
        )._asdict()

    metric = METRICS["average_precision"]
    precisions = [
        metric.score(data.y[fold.test], result.held_out.scores, data.weights[fold.test])
        for fold, result in zip(folds, results, strict=True)
    ]
    return {
        "sensitivity": share(called, positive, n_positive),
        "specificity": share(~called, ~positive, n_negative),
        "precision": share(positive, called, n_called),
        "average_precision": fold_interval(np.array(precisions), folds, metric, data)._asdict(),
    }


def per_subject(
    data: Dataset, folds: Sequence[Fold], results: Sequence[FoldResult], metric: Metric
) -> dict[str, float] | None:
    """The score with each group's predictions averaged. It needs one target per group."""
    first = np.unique(data.units, return_index=True)[1]
    if data.groups is None or (data.y != data.y[first][data.units]).any():
        return None
    scores = []
    for fold, result in zip(folds, results, strict=True):
        _, first, subject = np.unique(
            data.groups[fold.test], return_index=True, return_inverse=True
        )
        weights = data.weights[fold.test]
        totals = np.bincount(subject, weights)
        means = [
            np.bincount(subject, weights * column) / totals for column in result.held_out.scores.T
        ]
        subjects = replace(data.rows_only(fold.test[first]), weights=totals / np.bincount(subject))
        scores.append(score_of(np.column_stack(means), result.calibration, subjects, metric))
    return fold_interval(np.array(scores), folds, metric, data)._asdict()


def coefficients(predictor: Predictor, selection: Selection) -> dict[str, dict[str, float]] | None:
    """A linear model in the columns' own units: log-odds for a class, else the target's units.

    They include the calibration, so they reproduce `predict`.
    """
    model, calibration = predictor.model, predictor.calibration
    if not isinstance(model, Logistic):
        return None
    weights, intercept = model.in_own_units()
    if calibration is not None:
        weights, intercept = (
            calibration.slope * weights,
            calibration.slope * intercept + calibration.offsets,
        )
    names = []
    for source, level in zip(model.design.source, model.design.level, strict=True):
        name = str(selection.output_names[source])
        if not np.isnan(level):
            levels = selection.columns[selection.recipe.outputs[source]].levels or ("",)
            name += f"={levels[int(level)]}"
        names.append(name)
    lines = np.vstack([intercept, weights]).T
    labels = ["target"] if predictor.classes is None else list(map(level_name, predictor.classes))
    if len(labels) == 2:
        labels, lines = labels[1:], lines[1:] - lines[:1]
    return {
        label: dict(zip(["(intercept)", *names], line.tolist(), strict=True))
        for label, line in zip(labels, lines, strict=True)
    }
