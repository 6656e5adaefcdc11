"""The default on survival tables, beside scikit-survival's Coxnet with a cross-validated penalty.

Both pick their own count and fit their own model, on the same five outer folds, repeated. The score
is Harrell's concordance times 100, computed by scikit-survival. It must be installed, and is no
dependency of the project. Takes about two CPU-minutes.
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from benchmarks.harness import DATA, table
from featsieve import AutoSelector, evaluate

GENE_TABLES = ("nki70", "mantle-cell", "dlbcl")
N_REPEATS, N_SHUFFLES = 3, 10

# From training rows and test rows, to the test rows' risks and the number of columns used.
Contender = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], tuple[np.ndarray, int]]


def load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(DATA / "survival" / f"{name}.csv.gz")
    return frame.drop(columns=["event", "time"]), Surv.from_arrays(frame["event"], frame["time"])


def by_default(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> tuple[np.ndarray, int]:
    selector = evaluate(AutoSelector(), X, y, n_folds=0).selector
    return selector.predict(test), len(selector.selected_)


def by_coxnet(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> tuple[np.ndarray, int]:
    both = pd.get_dummies(pd.concat([X, test]), drop_first=True).to_numpy(float)
    both = np.where(np.isnan(both), np.nanmedian(both[: len(X)], axis=0), both)
    both = (both - both[: len(X)].mean(axis=0)) / both[: len(X)].std(axis=0).clip(1e-9)
    train, new = both[: len(X)], both[len(X) :]
    options = {"l1_ratio": 0.9, "alpha_min_ratio": 0.1, "n_alphas": 20}
    model, scores = CoxnetSurvivalAnalysis(**options).fit(train, y), []
    for own, held in StratifiedKFold(5, shuffle=True, random_state=0).split(train, y["event"]):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.9, alphas=model.alphas_).fit(train[own], y[own])
        scores.append([score(y[held], path.predict(train[held], a)) for a in model.alphas_])
    coefficients = model.coef_[:, np.argmax(np.mean(scores, axis=0))]
    return new @ coefficients, np.count_nonzero(coefficients)


def score(y: np.ndarray, risks: np.ndarray) -> float:
    return 100 * concordance_index_censored(y["event"], y["time"], risks)[0]


def measured(name: str, contender: Contender) -> np.ndarray:
    """Means of the score, the columns and the CPU seconds of a fit."""
    (X, y), found = load(name), []
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=N_REPEATS, random_state=0)
    for train, test in folds.split(X, y["event"]):
        started = time.process_time()
        risks, n_columns = contender(X.iloc[train], y[train], X.iloc[test])
        found.append([score(y[test], risks), n_columns, time.process_time() - started])
    return np.mean(found, axis=0)


def false_alarms(name: str) -> int:
    """In how many shuffles of the outcome the default keeps anything."""
    (X, y), rng = load(name), np.random.default_rng(0)
    return sum(bool(AutoSelector().fit(X, rng.permutation(y)).selected_) for _ in range(N_SHUFFLES))


def run() -> str:
    warnings.simplefilter("ignore")
    found = np.array([[*measured(n, by_default), *measured(n, by_coxnet)] for n in GENE_TABLES])
    lines = zip([*GENE_TABLES, "Mean"], [*found, found.mean(axis=0)], strict=True)
    header = ["Table", "Concordance", "Columns", "CPU s", "Coxnet's", "Its columns", "Its CPU s"]
    alarms = sum(map(false_alarms, GENE_TABLES))
    return (
        table(header, ([name, *(f"{value:.1f}" for value in own)] for name, own in lines))
        + f"\n\nWith the outcome shuffled, the default kept a column in {alarms} of "
        f"{N_SHUFFLES * len(GENE_TABLES)} fits."
    )
