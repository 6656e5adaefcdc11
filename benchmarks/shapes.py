"""A warm `fit` of every method, keeping 10 columns, on simulated tables of several kinds.

Time should grow with the work: tenfold for ten times the columns or rows, and a hundredfold in rows
where a method compares all pairs of them.
"""

import time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_classification

from benchmarks.harness import duration, table
from featsieve import InputError
from featsieve.selectors.registry import METHODS


def planted(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n_rows, n_columns, n_informative=8, n_redundant=6, random_state=1)


def tables() -> dict[str, tuple]:
    X, y = planted(1000, 100)
    wide, wide_y = planted(1000, 1000)
    gaps = np.random.default_rng(0).random(X.shape) < 0.1
    return {
        "1,000 x 100": (X, y),
        "10,000 x 100": planted(10_000, 100),
        "1,000 x 1,000": (wide, wide_y),
        "1,000 x 1,000 sparse": (sparse.csr_array(np.where(wide > 2, wide, 0)), wide_y),
        "1,000 x 100 categories": (pd.DataFrame(X.clip(-3, 3).round()).astype("category"), y),
        "1,000 x 100, 10% gaps": (np.where(gaps, np.nan, X), y),
    }


def seconds(name: str, X: object, y: np.ndarray) -> str:
    """The better of two fits, since the first may compile; a slow one is not repeated."""
    times: list[float] = []
    while len(times) < 2 and sum(times) < 10:
        start = time.perf_counter()
        try:
            METHODS[name].selector_class()(n_features_to_select=10).fit(X, y)
        except InputError:
            return "refused"
        times.append(time.perf_counter() - start)
    return duration(min(times))


def run() -> str:
    cases = tables()
    rows = [[f"`{name}`", *(seconds(name, *case) for case in cases.values())] for name in METHODS]
    return table(["Method", *cases], rows)
