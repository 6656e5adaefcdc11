import numpy as np
import pytest
from scipy.stats import kstest, rankdata

from featsieve.data.dependence.kernels import MOST_UNSORTED, nth_nearest
from featsieve.data.dependence.ranks import sample_ranks
from featsieve.data.table import Table


def awkward_columns(n_rows):
    rng = np.random.default_rng(n_rows)
    normal = rng.normal(size=n_rows)
    return np.column_stack(
        [
            normal,
            rng.standard_cauchy(n_rows),
            np.exp(100 * normal),
            rng.uniform(-1, 1, n_rows) * 1.7e308,
            1e9 + normal / 1e3,
            rng.integers(1, 4, n_rows),
            np.where(rng.random(n_rows) < 0.5, 0, normal),
            np.where(rng.random(n_rows) < 0.3, np.nan, normal.round(1)),
        ]
    )


@pytest.mark.parametrize("n_rows", [30, 1000, 30_000])
def test_ranks_keep_the_order_and_are_uniform_whatever_the_values(n_rows):
    X = awkward_columns(n_rows)
    ranks = sample_ranks(Table(X, np.zeros(8, np.int8), np.arange(8).astype(object))).values
    for values, own in zip(X.T, ranks.T + 0.5, strict=True):
        known = ~np.isnan(values)
        places = own[known] * known.sum()
        assert (places >= rankdata(values[known], "min") - MOST_UNSORTED - 0.01).all()
        assert (places <= rankdata(values[known], "max") + MOST_UNSORTED).all()
        assert kstest(own, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("n_rows", [33, 64, 700])
def test_the_nth_nearest_rows_are_those_of_a_sort(n_rows):
    points = np.random.default_rng(0).integers(0, 4, (n_rows, 5)).astype(np.float32)
    queries, places = np.array([0, 7, n_rows - 1]), np.array([1, 4, 8, 32])
    found = nth_nearest(points[queries] @ points.T, (points**2).sum(axis=1), queries, places)
    expected = np.sort(((points[queries, None] - points) ** 2).sum(axis=2))[:, places]
    np.testing.assert_array_equal(found, expected)
