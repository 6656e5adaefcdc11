"""`ReliefF.fit` with a fixed count against fast-select's, both with k = 10 on all cores.

The data are two Gaussian classes, except in the rows that say otherwise. The peer works in float32
and takes columns of up to ten values for categories, so agreement is checked on continuous data.
"""

import statistics

import numpy as np
from fast_select import ReliefF as PeerReliefF

from benchmarks.harness import Results, in_new_process, median_seconds, versus
from featsieve import ReliefF

SHAPES = [(756, 754), (2000, 500), (200, 10_000), (10_000, 100), (20_000, 200)]
OTHER_WORK = [
    ((300, 50), 2, "normal"),
    ((5000, 20), 2, "normal"),
    ((1500, 3000), 2, "normal"),
    ((3000, 200), 10, "normal"),
    ((3000, 300), 2, "standard_cauchy"),
]
TALL = """
import numpy as np, featsieve
X = np.random.default_rng(0).normal(size=(100_000, 100))
featsieve.ReliefF(n_features_to_select=10).fit(X, X[:, 0] > 0)
"""


def measure(shape: tuple[int, int], n_classes: int, draw: str) -> tuple[float, float]:
    rng = np.random.default_rng(shape[0])
    X, y = getattr(rng, draw)(size=shape), rng.integers(0, n_classes, shape[0])
    X[:, :5] += y[:, None]
    ours = ReliefF(n_features_to_select=10, n_neighbors=10)
    peer = PeerReliefF(n_features_to_select=10, n_neighbors=10, backend="cpu", n_jobs=-1)
    np.testing.assert_allclose(
        ours.fit(X, y).scores_, peer.fit(X, y).feature_importances_, atol=2e-3
    )
    return median_seconds(lambda: ours.fit(X, y)), median_seconds(lambda: peer.fit(X, y))


def run() -> Results:
    rows, ratios = [], []
    for shape, n_classes, draw in [(shape, 2, "normal") for shape in SHAPES] + OTHER_WORK:
        ours, theirs = measure(shape, n_classes, draw)
        work = f"{shape[0]:,} x {shape[1]:,}"
        work += f", {n_classes} classes" * (n_classes > 2) + ", heavy tails" * (draw != "normal")
        rows.append(versus(work, ours, "fast-select", theirs))
        ratios.append(theirs / ours)
    seconds, gigabytes = in_new_process(TALL)
    return Results(
        rows,
        f"The geometric mean of its ratios is {statistics.geometric_mean(ratios):.1f}x. "
        f"100,000 x 100 takes {seconds:.1f} s and {gigabytes:.2f} GB in a new process.",
    )
