"""`LassoSelector.fit` against scikit-learn's cross-validated lassos, all with five folds.

The peers get standardised columns and their default grids. For classes the peer is
`LogisticRegressionCV` with its fastest L1 solver: liblinear for two classes, and past two saga,
which alone is multinomial.
"""

import warnings

import numpy as np
from scipy import sparse
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.preprocessing import scale

from benchmarks.harness import Results, duration, median_seconds, table, versus
from featsieve import LassoSelector

# Rows, columns and classes; 0 stands for a numeric target.
SHAPES = [(150, 20), (600, 100), (100, 5000), (20_000, 100)]
WORK = [(*shape, n_classes) for n_classes in (0, 2) for shape in SHAPES] + [(600, 100, 5)]
N_CAUSES = 8


def simulate(n_rows: int, n_columns: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Columns share ten factors, and the first few are the causes."""
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(n_rows, 10)) @ rng.normal(0, 0.2, (10, n_columns))
    X = scale(X + rng.normal(size=X.shape))
    n_outputs = n_classes if n_classes > 2 else 1
    linear = X[:, :N_CAUSES] @ rng.choice([-1.0, 1.0], (N_CAUSES, n_outputs))
    linear += rng.normal(size=linear.shape)
    if n_classes > 2:
        return X, linear.argmax(axis=1)
    return X, linear[:, 0] > 0 if n_classes else linear[:, 0]


def peer_for(n_classes: int) -> LassoCV | LogisticRegressionCV:
    if not n_classes:
        return LassoCV(cv=5)
    solver = "liblinear" if n_classes == 2 else "saga"
    return LogisticRegressionCV(cv=5, l1_ratios=[1], solver=solver, scoring="neg_log_loss")


def measure(n_rows: int, n_columns: int, n_classes: int) -> tuple[list[str], list[str]]:
    X, y = simulate(n_rows, n_columns, n_classes)
    ours, peer = LassoSelector().fit(X, y), peer_for(n_classes)
    seconds = median_seconds(lambda: ours.fit(X, y)), median_seconds(lambda: peer.fit(X, y))
    target = f"{n_classes} classes" if n_classes else "a number"
    work = f"{n_rows:,} x {n_columns:,}, {target}"
    kept = ours.get_support(), np.atleast_2d(peer.coef_).any(axis=0)
    found = [f"{mask[:N_CAUSES].sum()} of {mask.sum()}" for mask in kept]
    return versus(work, seconds[0], type(peer).__name__, seconds[1]), [work, *found]


def sparse_seconds() -> float:
    rng = np.random.default_rng(0)
    X = sparse.random_array((5000, 50_000), density=0.001, format="csr", rng=rng)
    y = X[:, :400].sum(axis=1) > 0
    return median_seconds(lambda: LassoSelector().fit(X, y), budget=3)


def run() -> Results:
    with warnings.catch_warnings(action="ignore"):
        compared, kept = zip(*(measure(*work) for work in WORK), strict=True)
        seconds = sparse_seconds()
    return Results(
        list(compared),
        f"How many of the {N_CAUSES} causes are among the kept columns:\n\n"
        + table(["Work", "featsieve", "scikit-learn"], kept)
        + f"\n\nA sparse 5,000 x 50,000 table at 0.1% takes {duration(seconds)}.",
    )
