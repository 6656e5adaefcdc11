"""A warm `fit` of every method with its defaults, on simulated tables of several kinds.

Each method has a process of its own, whose peak memory is read after each table. Time should grow
with the work: tenfold for ten times the columns or rows, and a hundredfold in rows where a method
compares all pairs of them.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_classification

from benchmarks.harness import ROOT, duration, peak_gigabytes, table
from featsieve import InputError
from featsieve.methods.registry import METHODS


def planted(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n_rows, n_columns, n_informative=8, n_redundant=6, random_state=1)


def categories(n_rows: int, n_columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = planted(n_rows, n_columns)
    return pd.DataFrame(X.clip(-3, 3).round()).astype("category"), y


def incomplete(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = planted(n_rows, n_columns)
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X), y


def counts(n_rows: int, n_columns: int) -> tuple[sparse.csr_array, np.ndarray]:
    """About 50 terms in each row, and ten common ones that depend on the class."""
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=n_rows)
    noise = sparse.random_array((n_rows, n_columns - 10), density=50 / n_columns, rng=rng)
    noise.data = np.ceil(3 * noise.data)
    telling = rng.random((n_rows, 10)) < 0.05 + 0.15 * (y[:, None] == np.arange(10) % 2)
    return sparse.hstack([sparse.csr_array(telling * 1.0), noise], format="csr"), y


TABLES = {
    "1,000 x 100": (planted, 1000, 100),
    "10,000 x 100": (planted, 10_000, 100),
    "1,000 x 1,000": (planted, 1000, 1000),
    "1,000 x 1,000 categories": (categories, 1000, 1000),
    "10,000 x 100, 10% missing values": (incomplete, 10_000, 100),
    "100 x 10,000": (planted, 100, 10_000),
    "5,000 x 50,000 sparse": (counts, 5000, 50_000),
}


def print_cells(name: str) -> None:
    """A line for each table, and one for the slowest `transform`."""
    selector, slowest = METHODS[name].selector_class()(), 0.0
    for make in (planted, categories, incomplete, counts):
        selector.fit(*make(120, 300 if make is counts else 70))
    for make, *shape in TABLES.values():
        X, y = make(*shape)
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        start = time.perf_counter()
        try:
            selector.fit(X, y)
        except InputError:
            print("refused")
            continue
        fitted = time.perf_counter()
        selector.transform(X)
        slowest = max(slowest, time.perf_counter() - fitted)
        print(f"{duration(fitted - start)}, {peak_gigabytes():.1f} GB")
    print(duration(slowest))


def run() -> str:
    rows = []
    for name in METHODS:
        code = f"from benchmarks.shapes import print_cells; print_cells({name!r})"
        cells = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
        rows.append([f"`{name}`", *cells.splitlines()])
    return table(["Method", *TABLES, "Slowest `transform`"], rows)
