import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from featsieve import RMSMOTE, InputError


def blobs(sizes=(200, 40, 25), n_columns=4, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), n_columns)) + y[:, None], y


def mixed_frame():
    X, y = blobs((60, 20))
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "float": X[:, 0].astype(np.float32),
            "age": rng.integers(20, 90, 80).astype(np.uint8),
            "dose": rng.choice([0.5, 2.5, 10.0], 80),
            "step": rng.choice([0, 5, 50], 80),
            "flag": X[:, 1] > 0,
            "city": pd.Series(np.where(y, rng.choice(["a", "b"], 80), "c"), dtype="str"),
            "size": pd.Categorical(rng.choice(["s", "l"], 80), ["s", "m", "l"], ordered=True),
            "nullable": pd.array([None, *rng.integers(50, size=79)], "Int64"),
            "day": pd.date_range("2020-01-01", periods=80),
            "huge": 2**60 + np.arange(80),
        }
    )
    return frame, pd.Series(np.where(y, "ill", "well"), name="state")


@pytest.mark.parametrize("seed", range(5))
def test_every_new_row_lies_in_its_clusters_sphere(seed):
    X, y = blobs(seed=seed)
    X *= [1, 10, 1000, 0.01]
    sampler = RMSMOTE(random_state=seed)
    new_X, new_y = sampler.fit_resample(X, y)
    checked = 0
    for cluster in sampler.clusters_:
        centre = X[cluster.members].mean(axis=0)
        assert set(new_y[cluster.made]) == set(y[cluster.members])
        for unit in (1, np.ptp(X, axis=0)):
            radius = np.linalg.norm((X[cluster.members] - centre) / unit, axis=1).max()
            assert np.linalg.norm((new_X[cluster.made] - centre) / unit, axis=1).max() <= radius
        checked += len(new_y[cluster.made])
    assert checked == len(new_y) - len(y) == 335


def test_new_rows_fill_the_box_evenly():
    X = np.vstack([np.linspace(-9, 9, 4000)[:, None] * [1, 1], [[0, 0], [0.5, 1], [2.5, 5]]])
    new = RMSMOTE().fit_resample(X, np.arange(4003) >= 4000)[0][4003:]
    quartiles = np.quantile(new, [0, 0.25, 0.5, 0.75, 1], axis=0)
    np.testing.assert_allclose(quartiles, np.linspace([-0.5, -1], [2.5, 5], 5), atol=0.15)
    assert abs(np.corrcoef(new.T)[0, 1]) < 0.05


def test_real_rows_come_first_and_classes_end_equal_and_in_range():
    X, y = blobs()
    new_X, new_y = RMSMOTE().fit_resample(X, y)
    np.testing.assert_array_equal(new_X[: len(X)], X)
    assert np.bincount(new_y).tolist() == [200, 200, 200]
    np.testing.assert_array_equal(np.ptp(new_X, axis=0), np.ptp(X, axis=0))


def test_separate_clusters_share_by_size_and_an_outlier_gets_nothing():
    rng = np.random.default_rng(0)
    X = np.repeat([50.0, 0, 100, 1000], [441, 30, 10, 1]) + rng.normal(size=482)
    new = RMSMOTE(n_clusters=3).fit_resample(X[:, None], np.arange(482) >= 441)[0][482:, 0]
    assert ((abs(new) < 5).sum(), (abs(new - 100) < 5).sum(), len(new)) == (300, 100, 400)


def test_a_class_of_one_row_is_copied_and_one_of_two_is_spread():
    X, y = blobs((30, 2, 1))
    new_X, new_y = RMSMOTE().fit_resample(X, y)
    np.testing.assert_allclose(new_X[new_y == 2], np.tile(X[-1], (30, 1)))
    assert len(np.unique(new_X[new_y == 1], axis=0)) == 30


def test_a_mixed_frame_keeps_its_dtypes_and_legal_values():
    X, y = mixed_frame()
    new_X, new_y = RMSMOTE().fit_resample(X, y)
    pd.testing.assert_frame_equal(new_X.iloc[:80], X)
    assert new_y.name == "state"
    assert new_y.value_counts().tolist() == [60, 60]
    for name in ("dose", "step", "day", "huge"):
        assert set(new_X[name]) == set(X[name])
    assert set(new_X["city"][80:]) == {"a", "b"}
    assert not set(new_X["float"][80:]) <= set(X["float"])


def test_polars_and_sparse_come_back_as_they_went_in():
    X, y = mixed_frame()
    frame = pl.from_pandas(X)
    new_X, new_y = RMSMOTE().fit_resample(frame, pl.from_pandas(y))
    assert (new_X.schema, len(new_X), new_y.dtype) == (frame.schema, 120, pl.String)
    counts = 3 * np.random.default_rng(0).poisson(0.5, (80, 6))
    new_X, _ = RMSMOTE(categorical=[0]).fit_resample(sparse.csr_matrix(counts), y)
    assert (type(new_X), new_X.dtype) == (sparse.csr_matrix, counts.dtype)
    dense, _ = RMSMOTE(categorical=[0]).fit_resample(counts, y)
    np.testing.assert_array_equal(new_X.toarray(), dense)
    assert set(dense.ravel()) == set(counts.ravel())


def test_missing_values_stay_in_real_rows_and_reach_new_ones_only_where_the_class_has_no_value():
    X, y = blobs((50, 20))
    X[::3, 0], X[y == 1, 1], X[:, 2] = np.nan, np.nan, np.nan
    new_X, _ = RMSMOTE().fit_resample(X, y)
    np.testing.assert_array_equal(new_X[:70], X)
    assert np.isnan(new_X[70:]).mean(axis=0).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("strategy", "counts"), [(0.15, [200, 40, 30]), ({1: 70}, [200, 70, 25]), (0.1, [200, 40, 25])]
)
def test_strategies(strategy, counts):
    _, y = RMSMOTE(sampling_strategy=strategy).fit_resample(*blobs())
    assert np.bincount(y).tolist() == counts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampling_strategy": "all"}, "sampling_strategy"),
        ({"sampling_strategy": {7: 50}}, "no class 7"),
        ({"sampling_strategy": {1: 5}}, "has 40 rows"),
        ({"sampling_strategy": {1: 10**12}}, "memory"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        RMSMOTE(**options).fit_resample(*blobs())


def test_the_seed_decides_the_rows():
    first, again, other = (RMSMOTE(random_state=s).fit_resample(*blobs())[0] for s in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_works_in_an_imbalanced_learn_pipeline():
    X, y = blobs((200, 30))
    pipeline = make_pipeline(RMSMOTE(), LogisticRegression())
    assert cross_val_score(pipeline, pd.DataFrame(X), y, scoring="recall").mean() > 0.7
    assert cross_val_score(LogisticRegression(), X, y, scoring="recall").mean() < 0.6
