import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from featsieve.methods.local_lda.kernels.clusters import dbscan
from featsieve.methods.local_lda.kernels.directions import remove_own_part
from featsieve.runtime.jit import frozen

SAMPLES = {
    "gaussian": lambda rng, n: rng.normal(size=n),
    "lumpy": lambda rng, n: rng.normal(size=n) + 5 * rng.integers(3, size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "ties": lambda rng, n: rng.integers(25, size=n) / 4,
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_dbscan_labels_every_point_as_scikit_learn_does(sample):
    rng = np.random.default_rng(0)
    for _ in range(60):
        x = np.sort(SAMPLES[sample](rng, rng.integers(1, 150)))
        eps, min_samples = rng.choice([0.05, 0.125, 0.25, 0.5]), int(rng.integers(1, 9))
        runs = np.empty((len(x), 2), np.intp)
        labels = np.full(len(x), -1)
        for label, (start, stop) in enumerate(runs[: dbscan(x, eps, min_samples, runs)]):
            labels[start:stop] = label
        peer = DBSCAN(eps, min_samples=min_samples, algorithm="kd_tree")
        np.testing.assert_array_equal(labels, peer.fit_predict(x[:, None]))


@pytest.mark.parametrize("n_units", [30, 7])
def test_held_out_lines_equal_a_sum_over_the_other_units(n_units):
    rng = np.random.default_rng(0)
    units, weights = rng.permutation(30) % n_units, rng.dirichlet(np.ones(30))
    points, targets = rng.normal(size=(30, 4)), rng.normal(size=(2, 30))
    points -= weights @ points
    targets -= (targets @ weights)[:, None]
    lines = (targets * weights) @ points @ points.T
    rows, bounds = np.argsort(units), np.r_[0, np.bincount(units).cumsum()]

    arrays = map(frozen, (points, targets, weights))
    remove_own_part(*arrays, frozen(rows, np.intp), frozen(bounds, np.intp), lines)

    for row, unit in enumerate(units):
        others = units != unit
        mean = np.average(targets[:, others], axis=1, weights=weights[others])
        direction = ((targets[:, others] - mean[:, None]) * weights[others]) @ points[others]
        np.testing.assert_allclose(lines[:, row], direction @ points[row], atol=1e-12)
