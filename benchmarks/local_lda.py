"""Local LDA against the same steps on scikit-learn's LDA and DBSCAN.

Both compute the raw bounded score of every block, and must agree to six digits. featsieve's time
is a whole `fit`, with input checks and the details for the plots. The peer is the plain version
that the tests use as their oracle; it is timed on the first blocks and scaled to all of them.
The default score has no peer. It is timed alone, on more and more rows.
"""

import math
from functools import partial

import numpy as np

from benchmarks.harness import Results, duration, median_seconds, table, versus
from featsieve import LocalLDA
from tests.naive.local_lda import raw_score

# Rows, blocks, columns in a block, classes, and blocks on which the peer is timed.
SHAPES = [
    (1000, 2000, 1, 2, 50),
    (1000, 500, 1, 5, 20),
    (1000, 200, 10, 2, 50),
    (2000, 50, 25, 4, 10),
    (2000, 6, 100, 10, 3),
    (20000, 20, 5, 3, 2),
]


def mixture(n_rows: int, n_columns: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class is two Gaussians, whose centres lie further apart in some columns."""
    rng = np.random.default_rng(0)
    part = rng.integers(2 * n_classes, size=n_rows)
    centres = rng.normal(size=(2 * n_classes, n_columns)) * rng.exponential(size=n_columns)
    return centres[part] + rng.normal(size=(n_rows, n_columns)), part // 2


def against_peer(n_rows: int, n_blocks: int, width: int, n_classes: int, sample: int) -> list[str]:
    X, y = mixture(n_rows, n_blocks * width, n_classes)
    members = np.arange(n_blocks * width).reshape(n_blocks, width)
    blocks = {f"b{at}": row.tolist() for at, row in enumerate(members)} if width > 1 else None
    selector = LocalLDA(criterion="bounded", blocks=blocks, n_features_to_select=1)

    def peer() -> list[float]:
        return [raw_score(X[:, columns], y, bounded=True) for columns in members[:sample]]

    np.testing.assert_allclose(selector.fit(X, y).scores_[members[:sample, 0]], peer(), atol=1e-6)
    return versus(
        f"Raw score, {n_rows:,} rows, {n_blocks:,} blocks of {width}, {n_classes} classes",
        median_seconds(partial(selector.fit, X, y)),
        "scikit-learn LDA + DBSCAN",
        median_seconds(peer) * n_blocks / sample,
    )


def default_score(n_rows: int, n_columns: int) -> list[str]:
    X, y = mixture(n_rows, n_columns, 2)
    selector = LocalLDA(n_features_to_select=10)
    selector.fit(X[:100, :20], y[:100])
    seconds = median_seconds(partial(selector.fit, X, y))
    work = n_columns * n_rows * math.log2(n_rows)
    return [f"{n_rows:,} x {n_columns:,}", duration(seconds), f"{seconds / work * 1e9:.1f} ns"]


def run() -> Results:
    sizes = [(1000, 5000), (10_000, 500), (100_000, 50), (1_000_000, 4)]
    header = ["Default score, single columns", "Time", "Per column and n log2 n"]
    compared = [against_peer(*shape) for shape in SHAPES]
    return Results(compared, table(header, [default_score(*size) for size in sizes]))
