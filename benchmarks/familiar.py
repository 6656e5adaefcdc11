"""MRMR, Boruta, MultiSURF and mutual information against the tools that people use for them.

Both sides run a whole `fit` on the same array with equal settings and all cores, warm. Each pair of
results is checked to agree, and the agreement is printed. Where a peer needs whole-number input,
both get columns that were cut into five levels beforehand. Boruta runs 20 rounds of 100 trees.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import fast_select
import numpy as np
import pandas as pd
from boruta import BorutaPy
from mrmr import mrmr_classif, mrmr_regression
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from benchmarks.harness import Results, median_seconds, table, versus
from featsieve import MRMR, Boruta, MultiSURF, Univariate

N_PICKS = 20


class Case(NamedTuple):
    work: str
    ours: Callable[[], Any]
    peer: str
    theirs: Callable[[], Any]
    agreement: Callable[[Any, Any], str]


def classes(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n_rows, n_columns, n_informative=8, n_redundant=4, random_state=0)


def in_five_levels(X: np.ndarray) -> np.ndarray:
    return np.digitize(X, [-1.0, -0.3, 0.3, 1.0])


def same_scores(selector: Any, scores: np.ndarray) -> str:
    error = np.abs(selector.scores_ - scores).max() / np.abs(scores).max()
    assert error < 0.01, error
    return f"scores within {error:.0e} of the largest"


def same_picks(selector: Any, picks: Any) -> str:
    np.testing.assert_array_equal(np.argsort(selector.ranking_)[: len(picks)], picks)
    return "same picks, same order"


def same_verdicts(selector: Any, peer: Any) -> str:
    ours, theirs = selector.get_support(), peer.support_
    assert (ours & theirs).sum() >= 0.75 * (ours | theirs).sum()
    return f"{(ours & theirs).sum()} confirmed by both, {(ours ^ theirs).sum()} by one"


def multisurf(n_rows: int, n_columns: int, levels: bool = False) -> Case:
    X, y = classes(n_rows, n_columns)
    X = (X > 0).astype(np.int64) if levels else X
    return Case(
        f"MultiSURF, {n_rows:,} x {n_columns:,}{', 0/1' * levels}",
        lambda: MultiSURF(n_features_to_select=10).fit(X, y),
        "fast-select",
        lambda: fast_select.MultiSURF(10, backend="cpu").fit(X, y).feature_importances_,
        same_scores,
    )


def mrmr_quotient(n_rows: int, n_columns: int, numeric: bool = False) -> Case:
    X, y = (
        make_friedman1(n_rows, n_columns, random_state=0) if numeric else classes(n_rows, n_columns)
    )
    peer = mrmr_regression if numeric else mrmr_classif
    return Case(
        f"MRMR quotient, {n_rows:,} x {n_columns:,}{', numeric target' * numeric}",
        lambda: MRMR(n_features_to_select=N_PICKS, relevant_first=False).fit(X, y),
        "mrmr-selection",
        lambda: peer(pd.DataFrame(X), pd.Series(y), N_PICKS, show_progress=False),
        same_picks,
    )


def mrmr_difference(n_rows: int, n_columns: int) -> Case:
    X, y = classes(n_rows, n_columns)
    X = in_five_levels(X)
    return Case(
        f"MRMR difference, {n_rows:,} x {n_columns:,}",
        lambda: MRMR(n_features_to_select=N_PICKS, form="difference").fit(X, y),
        "fast-select",
        lambda: fast_select.mRMR(N_PICKS, "MID", "cpu").fit(X, y).top_features_,
        same_picks,
    )


def boruta(n_rows: int, n_columns: int) -> Case:
    X, y = classes(n_rows, n_columns)
    forest = RandomForestClassifier(min_samples_leaf=10, class_weight="balanced", n_jobs=-1)
    return Case(
        f"Boruta, {n_rows:,} x {n_columns:,}",
        lambda: Boruta(max_iter=20, n_estimators=100, min_samples_leaf=10).fit(X, y),
        "BorutaPy",
        # Its max_iter counts one more than the rounds that it runs.
        lambda: BorutaPy(forest, n_estimators=100, max_iter=21, random_state=0).fit(X, y),
        same_verdicts,
    )


def information(n_rows: int, n_columns: int, numeric: bool = False) -> Case:
    X, y = (
        make_friedman1(n_rows, n_columns, random_state=0) if numeric else classes(n_rows, n_columns)
    )
    peer = mutual_info_regression if numeric else mutual_info_classif
    return Case(
        f"Mutual information, {n_rows:,} x {n_columns:,}{', numeric target' * numeric}",
        lambda: Univariate(n_features_to_select=10, statistic="mutual-information").fit(X, y),
        "scikit-learn",
        lambda: peer(X, y, random_state=0, n_jobs=-1),
        same_scores,
    )


def cases() -> Iterator[Case]:
    yield from (multisurf(*shape) for shape in [(750, 750), (200, 10_000), (5000, 100)])
    yield multisurf(1600, 20, levels=True)
    yield mrmr_quotient(750, 750)
    yield mrmr_quotient(5000, 100, numeric=True)
    yield from (mrmr_difference(*shape) for shape in [(750, 750), (5000, 100)])
    yield boruta(1000, 200)
    yield from (information(*shape) for shape in [(750, 750), (20_000, 30)])
    yield from (information(*shape, numeric=True) for shape in [(750, 200), (20_000, 30)])


def run() -> Results:
    compared, agreements = [], []
    for case in cases():
        agreements.append([case.work, case.agreement(case.ours(), case.theirs())])
        ours, theirs = median_seconds(case.ours), median_seconds(case.theirs)
        compared.append(versus(case.work, ours, case.peer, theirs))
    return Results(compared, table(["Work", "Agreement with the peer"], agreements))
