"""Distance correlation against dcor.

dcor's fastest way to a matrix is `rowwise` on its parallel AVL kernel, asked for covariances only:
one for each pair and one for each column, from which the correlations follow. At 100,000 rows its
`mergesort` method is timed too, and the faster of the two counts. dcor is timed on a seeded sample
of the pairs, and the time is scaled to all of them; its values on that sample must match ours
within 1e-5. For groups dcor needs the same matrix, and its clustering is not charged to it. Our
groups must equal SciPy's complete linkage on our full matrix. All calls are warm.
"""

from collections.abc import Callable
from functools import partial

import dcor
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from benchmarks import harness, yardstick
from benchmarks.harness import Results
from featsieve import FusedReliefF
from featsieve.stats import distance_correlation_matrix, redundancy_groups

THRESHOLD = 0.8
WIDE_GROUPS = """
import numpy as np
from featsieve.stats import redundancy_groups
rng = np.random.default_rng(0)
X = np.repeat(rng.normal(size=(1000, 2000)), 5, axis=1) + 0.3 * rng.normal(size=(1000, 10_000))
X[rng.random(X.shape) < {missing}] = np.nan
assert (redundancy_groups(X, 0.8) == np.arange(10_000) // 5).all()
"""


def by_rowwise(x: np.ndarray, y: np.ndarray, corrected: bool) -> np.ndarray:
    covariance = dcor.u_distance_covariance_sqr if corrected else dcor.distance_covariance_sqr
    return dcor.rowwise(covariance, x, y, compile_mode=dcor.CompileMode.COMPILE_PARALLEL)


def by_mergesort(x: np.ndarray, y: np.ndarray, corrected: bool) -> np.ndarray:
    covariance = dcor.u_distance_covariance_sqr if corrected else dcor.distance_covariance_sqr
    return np.array([covariance(a, b, method="mergesort") for a, b in zip(x, y, strict=True)])


def peer_seconds(
    peer: Callable[..., np.ndarray], X: np.ndarray, n_pairs: int, corrected: bool
) -> float:
    """What the peer needs for the whole matrix, from `n_pairs` that are checked against ours."""
    p = X.shape[1]
    first, second = np.random.default_rng(0).integers(p, size=(2, n_pairs))
    columns = np.ascontiguousarray(((X - X.mean(axis=0)) / X.std(axis=0)).T)
    x, y = columns[first], columns[second]
    theirs = peer(x, y, corrected) / np.sqrt(peer(x, x, corrected) * peer(y, y, corrected))
    ours = distance_correlation_matrix(X, bias_corrected=corrected)[first, second]
    np.testing.assert_allclose(ours, theirs if corrected else np.sqrt(theirs), atol=1e-5)
    return harness.median_seconds(lambda: peer(x, y, corrected)) / n_pairs * p * (p + 1) / 2


def matrix_row(work: str, X: np.ndarray, n_pairs: int, *peers: Callable[..., np.ndarray]) -> list:
    theirs = min(peer_seconds(peer, X, n_pairs, corrected=False) for peer in peers)
    ours = harness.median_seconds(partial(distance_correlation_matrix, X), budget=3)
    return harness.versus(f"Matrix, {work} ({len(X):,} x {X.shape[1]})", ours, "dcor", theirs)


def groups_row(X: np.ndarray) -> list[str]:
    ratios = distance_correlation_matrix(X, bias_corrected=True)
    tree = linkage(squareform(1 - ratios, checks=False), "complete")
    expected, found = fcluster(tree, 1 - THRESHOLD**2, "distance"), redundancy_groups(X, THRESHOLD)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()
    ours = harness.median_seconds(partial(redundancy_groups, X, THRESHOLD))
    theirs = peer_seconds(by_rowwise, X, 2000, corrected=True)
    return harness.versus(f"Groups at {THRESHOLD}, pd_speech", ours, "dcor", theirs)


def unmatched_rows(speech: yardstick.Labelled) -> list[list[str]]:
    fit = partial(FusedReliefF().fit, speech.X, speech.y, groups=speech.groups)
    fit()
    rows = [
        [
            "FusedReliefF, warm fit on pd_speech",
            harness.duration(harness.median_seconds(fit, 4)),
            "",
        ]
    ]
    for missing in (0.0, 0.02):
        seconds, gigabytes = harness.in_new_process(WIDE_GROUPS.format(missing=missing))
        work = f"Groups, 1,000 x 10,000 with {missing:.0%} missing values, new process"
        rows.append([work, harness.duration(seconds), f"{gigabytes:.2f} GB"])
    return rows


def run() -> Results:
    speech, rng = yardstick.load("pd_speech"), np.random.default_rng(0)
    tall = rng.normal(size=(100_000, 20)) + rng.normal(size=(100_000, 1))
    compared = [
        matrix_row("pd_speech", speech.X, 2000, by_rowwise),
        groups_row(speech.X),
        matrix_row("sonar", yardstick.load("sonar").X, 1000, by_rowwise),
        matrix_row("simulated", tall, 8, by_rowwise, by_mergesort),
    ]
    alone = harness.table(["Work", "featsieve", "Peak memory"], unmatched_rows(speech))
    return Results(compared, alone)
