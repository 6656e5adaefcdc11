"""The user's own outer folds, checked so that they cannot inflate the estimate unnoticed."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from featsieve.arrays import Ints
from featsieve.data.dataset import Dataset
from featsieve.data.inference.identifiers import counter_runs
from featsieve.data.problem import Problem
from featsieve.data.rows import Rows, given_values, group_codes
from featsieve.errors import InputError, counted
from featsieve.validation.folds import Fold, n_split_groups
from featsieve.validation.metrics import Metric


def user_folds(cv: Any, problem: Problem, X: Any, rows: Rows, metric: Metric) -> list[Fold]:
    """`cv` is whatever `cross_val_score` takes. Its folds count the rows of `X`."""
    data, given = problem.data, given_values(rows, "group", problem.raw, problem.schema.roles)
    folds = _folds_of(cv, problem, X, given)
    if len(folds) < 2:
        raise InputError(
            f"cv gives {counted(len(folds), 'fold')}, and an interval needs two or more. For a "
            "single split, pass its test rows as test=(X, y)."
        )
    subjects = None if given is None else _subjects(problem, given)
    for number, fold in enumerate(folds, 1):
        if fault := _fault(fold, data, subjects, rows.time is not None, metric):
            raise InputError(f"Fold {number} of cv {fault}.")
    return folds


def _folds_of(cv: Any, problem: Problem, X: Any, groups: np.ndarray | None) -> list[Fold]:
    from sklearn.model_selection import check_cv

    data, n_given = problem.data, problem.raw.n_rows
    place = np.full(n_given, -1)
    place[problem.input_rows] = np.arange(data.n_rows)
    # A row that was left out is split like the one before, and then dropped.
    nearest = np.maximum.accumulate(place).clip(0)
    y = data.y if data.survival is None else data.survival["event"]
    if groups is None and data.groups is not None:
        groups = data.groups[nearest]
    try:
        splitter = check_cv(cv, y, classifier=data.task != "regression")
        with warnings.catch_warnings(action="ignore"):  # that it has no use for groups
            splits = list(splitter.split(X, y[nearest], groups))
        found = [[place[np.asarray(side)] for side in split] for split in splits]
        return [Fold(train[train >= 0], test[test >= 0]) for train, test in found]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"cv cannot split these rows: {str(error).rstrip('.')}. Give a scikit-learn splitter, "
            "a number of folds, or a list of (train, test) row positions."
        ) from error


def _subjects(problem: Problem, given: np.ndarray) -> Ints:
    """Those that are named, without the rows that were merely found to be related."""
    position = problem.schema.roles.get("group")
    runs = None if position is None else counter_runs(problem.raw, problem.schema, position)
    return (group_codes(pd.Series(given)) if runs is None else runs)[problem.input_rows]


def _fault(
    fold: Fold, data: Dataset, subjects: Ints | None, is_timed: bool, metric: Metric
) -> str | None:
    if not len(fold.test) or len(np.unique(data.y[fold.train])) < 2:
        return "has no test rows, or trains on a single outcome. Shuffle or stratify the folds"
    if n_shared := len(np.intersect1d(*fold)):
        return f"tests {counted(n_shared, 'row')} that it trains on. Keep the two sets apart"
    if subjects is not None and (n_split := n_split_groups(subjects, fold)):
        return (
            f"has {counted(n_split, 'subject')} on both sides, which would inflate the estimate. "
            "Use a splitter such as StratifiedGroupKFold, or --no-group if rows are independent"
        )
    times = data.times if is_timed else None
    if times is not None and times[fold.train].max() > times[fold.test].min():
        return "trains on rows later than some that it tests. Use TimeSeriesSplit, or drop --time"
    if metric.name in ("roc_auc", "average_precision", "r2") and np.ptp(data.y[fold.test]) == 0:
        return (
            f"tests a single outcome, on which {metric.label} is undefined. Use larger or "
            "stratified folds, or a metric such as 'accuracy' or 'neg_mean_absolute_error'"
        )
    return None
