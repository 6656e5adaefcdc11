import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

from featsieve import InputError
from featsieve.data.problem import Declared, prepare_problem
from featsieve.data.rows import Rows
from featsieve.stats import distance_correlation, distance_correlation_matrix
from featsieve.stats.distance import correlation as distance
from tests.naive import distance as naive

both_forms = pytest.mark.parametrize("corrected", [False, True])
CATEGORIES = (8, 9, 10)


def awkward_table(n, missing=0.0):
    rng = np.random.default_rng(n)
    z = rng.normal(size=n)
    X = np.column_stack(
        [
            z,
            z**2 + 0.1 * rng.normal(size=n),
            np.round(z),
            rng.standard_cauchy(n),
            z > 0,
            np.full(n, 3.0),
            np.arange(n) == 2,
            np.arange(n),
            np.digitize(z, [-1, 0, 1]) * 3 % 4,
            rng.integers(0, 7, n),
            np.arange(n),
        ]
    )
    X[:, ::2][rng.random(X[:, ::2].shape) < missing] = np.nan
    return X


def test_values_published_with_r_energy():
    iris = load_iris().data
    assert distance_correlation(iris[:50], iris[50:100]) == pytest.approx(0.3060479, abs=1e-7)
    for x, value in [(np.arange(1, 101).reshape(20, 5), 0.9999704), (np.arange(1, 21), 0.9996107)]:
        assert distance_correlation(x, x + np.log(x)) == pytest.approx(value, abs=1e-7)


@pytest.mark.parametrize(
    ("x", "y", "square", "corrected"),
    [
        ([1, 2, 3, 4, 5, 6], [1, 7, 5, 5, 6, 2], 0.3066099, -0.41613),
        (np.arange(1, 17).reshape(4, 4), [1, 0, 0, 1], 0.277350098, -0.5),
    ],
)
def test_values_published_with_dcor(x, y, square, corrected):
    assert distance_correlation(x, y) ** 2 == pytest.approx(square, abs=1e-6)
    assert distance_correlation(x, y, bias_corrected=True) == pytest.approx(corrected, abs=1e-5)


@both_forms
@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize("n", [4, 9, 65, 140])
@pytest.mark.parametrize("gram_seconds", [0.0, np.inf], ids=["gram", "tree"])
def test_matrix_matches_the_definition(monkeypatch, gram_seconds, n, missing, corrected):
    monkeypatch.setattr(distance, "gram_seconds", lambda *_: gram_seconds)
    monkeypatch.setattr(distance, "TILE_WIDTH", 4)
    X = awkward_table(n, missing)
    found = distance_correlation_matrix(X, bias_corrected=corrected, categorical=list(CATEGORIES))
    np.testing.assert_allclose(found, naive.matrix(X, corrected, CATEGORIES), atol=3e-6)
    assert (found == found.T).all()


@both_forms
def test_a_deep_tree_matches_the_definition(corrected):
    x, y = awkward_table(700)[:, :2].T
    expected = naive.distance_correlation(x, y, corrected)
    assert distance_correlation(x, y, bias_corrected=corrected) == pytest.approx(expected, abs=1e-9)


@both_forms
def test_samples_with_missing_values_and_categories(corrected):
    X = awkward_table(90, missing=0.1)
    x = pd.DataFrame({"a": X[:, 0], "b": X[:, 3] / 50, "c": pd.Categorical(X[:, 8])})
    expected = naive.distance_correlation(
        np.column_stack([X[:, 0], X[:, 3] / 50, X[:, 8]]), X[:, 1:3], corrected, [0, 0, 1]
    )
    assert distance_correlation(x, X[:, 1:3], bias_corrected=corrected) == pytest.approx(expected)
    assert distance_correlation(np.ones((90, 2)), x, bias_corrected=corrected) == 0


@pytest.mark.parametrize("columns", [[0], [0, 2]])
@pytest.mark.parametrize(("scale", "shift"), [(1e300, 0), (1e-250, 0), (1, 1e9)])
def test_units_do_not_matter(columns, scale, shift):
    X = awkward_table(80)
    expected = naive.distance_correlation(X[:, columns], X[:, 1])
    found = distance_correlation(X[:, columns] * scale + shift, X[:, 1])
    assert found == pytest.approx(expected, abs=1e-6)


def test_one_wild_value_does_not_cancel_the_corrected_form():
    x, y = awkward_table(80)[:, :2].T
    tame, wild = np.append(x[:-1], 10), np.append(x[:-1], 1e18)
    expected = naive.distance_correlation(tame, y, corrected=True)
    assert distance_correlation(wild, y, bias_corrected=True) == pytest.approx(expected)


def test_a_factorial_design_is_exactly_independent():
    X = np.tile(np.indices((2, 3, 5)).reshape(3, -1).T * 0.1, 40)
    expected = np.tile(np.eye(3), (40, 40))
    np.testing.assert_allclose(distance_correlation_matrix(X), expected, atol=1e-6)


def test_same_at_any_thread_count_and_for_sparse_input():
    X = np.random.default_rng(0).poisson(0.5, (60, 300)).astype(float)
    alone = distance_correlation_matrix(X, n_jobs=1)
    assert (alone == distance_correlation_matrix(sparse.csr_array(X), n_jobs=3)).all()


@pytest.mark.parametrize("classes", [False, True])
def test_columns_against_the_target(classes):
    X = awkward_table(70, missing=0.1)
    y = X[:, 9] if classes else X[:, 1]
    data = prepare_problem(X[:, [0, 2, 3]], y, Rows(), Declared()).data
    expected = [naive.distance_correlation(x, y, True, False, classes) for x in data.table.values.T]
    found = distance.target_distance_correlations(data, bias_corrected=True)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="x has 3 rows but y has 2"):
        distance_correlation([1, 2, 3], [1, 2])
    with pytest.raises(InputError, match="needs 4 rows"):
        distance_correlation([1, 2, 3], [1, 2, 4], bias_corrected=True)
    with pytest.raises(InputError, match="infinity"):
        distance_correlation([1, 2, np.inf], [1, 2, 4])
    with pytest.raises(InputError, match="redundancy_groups"):
        distance_correlation_matrix(sparse.eye_array(5, 1_000_000, format="csc"))
