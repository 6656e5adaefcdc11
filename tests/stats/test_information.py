import numpy as np
import pytest
from scipy import sparse

from featsieve.data.table import Table
from featsieve.stats.information.binned import Binned
from tests.naive.information import information


def binned(values, n_bins):
    width = values.shape[1]
    return Binned.of(Table(values, np.zeros(width, np.int8), np.arange(width)), n_bins)


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (np.arange(100.0), [25, 25, 25, 25]),
        (np.arange(100.0) % 7, [15, 15, 14, 14, 14, 14, 14]),
        (np.arange(-87.0, 13).clip(0), [88, 4, 4, 4]),
        (np.arange(1.0, 101).clip(max=13), [12, 88]),
        (np.append(np.arange(80.0), np.full(20, np.nan)), [20] * 5),
    ],
    ids=["even", "few values", "tied below", "tied above", "missing"],
)
def test_bins_are_as_even_as_ties_allow(values, sizes):
    assert np.bincount(binned(values[:, None], 4).column(0)).tolist() == sizes


def test_sparse_columns_get_the_bins_and_information_of_dense_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 12)) * (rng.random((200, 12)) < np.linspace(0.02, 1, 12))
    X[:9, ::3], y = np.nan, rng.integers(0, 3, 200)
    dense, stored = binned(X, 5), binned(sparse.csc_array(X), 5)
    for at in range(12):
        np.testing.assert_array_equal(stored.column(at), dense.column(at))
    expected = [information(dense.column(at), y) for at in range(12)]
    for columns in (dense, stored):
        np.testing.assert_allclose(columns.information(y, np.ones(200)), expected, atol=1e-12)
