import msgspec
import numpy as np
import pytest
from scipy import sparse

from featsieve.data import table as table_module
from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.data.table import Kind, Table
from featsieve.models.boosting.bins import Bins
from featsieve.models.boosting.model import Boosted
from featsieve.runtime.packing import pack, unpack
from tests.samples import clinic, planted

NAN = np.nan


def dataset(X, y):
    return prepare_problem(X, y, Rows(), Declared()).data


def column(values, kind=Kind.NUMERIC):
    return Table(np.array(values, float)[:, None], np.array([kind], np.int8), np.arange(1))


@pytest.mark.parametrize(
    ("values", "weights", "edges"),
    [
        ([8, 1, 2, 7, NAN, 3, 4, 6, 5], [1] * 9, [2.5, 4.5, 6.5]),
        ([1, 1, 1, 1, 1, 2, 4, 8], [1] * 8, [1.5, 3, 6]),
        ([1, 2, 3, 4, 5, 6], [1, 1, 1, 3, 3, 3], [3.5, 4.5, 5.5]),
        ([NAN, NAN], [1, 1], []),
    ],
)
def test_bins_have_equal_weight_and_few_values_get_one_each(values, weights, edges):
    assert Bins.fit(column(values), np.array(weights, float), 4).edges.tolist() == edges


def test_codes_count_the_edges_below_in_every_block(monkeypatch):
    monkeypatch.setattr(table_module, "BLOCK_CELLS", 500)
    train, new = (dataset(*planted(seed=seed)).table for seed in (0, 1))
    bins = Bins.fit(train, np.ones(120), 7)
    expected = 1 + (bins.edges.reshape(8, 6) < new.values[:, :, None]).sum(axis=2)
    np.testing.assert_array_equal(bins.codes(new).toarray(), expected)


def test_rare_and_new_levels_share_a_code_and_a_missing_value_is_absent():
    bins = Bins.fit(column([0, 1, 1, 2, 3, 3, 3], Kind.CATEGORICAL), np.ones(7), 3)
    codes = bins.codes(column([3, 0, 1, NAN, 9], Kind.CATEGORICAL))
    assert (codes.indices.tolist(), codes.data.tolist()) == ([0, 1, 2, 4], [2, 0, 1, 0])


def test_sparse_and_dense_predict_alike_and_tell_missing_values_from_zeros():
    rng = np.random.default_rng(0)
    X = rng.choice([0, 0, 0, 0, 0, 0, 0, -1, 2, NAN], (400, 6))
    X[:, 5] = rng.normal(size=400)
    y = np.isnan(X[:, 0]) | (X[:, 1] < 0)
    dense, stored_sparse = dataset(X, y), dataset(sparse.csr_array(X), y)
    predicted = Boosted.fit(dense, 0).predict(dense.table)
    np.testing.assert_array_equal(
        Boosted.fit(stored_sparse, 0).predict(stored_sparse.table), predicted
    )
    np.testing.assert_array_equal(predicted.argmax(axis=1), y)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_a_number_of_any_magnitude_is_predicted(scale):
    X, _ = planted(300, 3)
    data = dataset(X * scale, (X[:, 0] + 50) * scale).take(np.arange(300))
    model = Boosted.fit(data.take(np.arange(200)), 0)
    errors = model.predict(data.table)[200:, 0] / scale - (X[200:, 0] + 50)
    assert np.abs(errors).mean() < 0.1


def test_classes_count_equally():
    y = np.repeat([0, 1, 2], [300, 60, 20])
    data = dataset(np.arange(380.0)[:, None] % 2, y)
    np.testing.assert_allclose(Boosted.fit(data, 0).predict(data.table), 1 / 3, atol=1e-3)


def test_it_survives_json():
    data = dataset(*clinic())
    model = Boosted.fit(data, 0)
    content = msgspec.json.decode(msgspec.json.encode(model, enc_hook=pack))
    loaded = msgspec.convert(content, Boosted, dec_hook=unpack)
    np.testing.assert_array_equal(loaded.predict(data.table), model.predict(data.table))
    assert loaded.predict(data.table.take(np.arange(0))).shape == (0, 2)
