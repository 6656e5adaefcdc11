import numpy as np
import pytest
from scipy import sparse

from featsieve import MultiSURF, ReliefF, read_table
from tests.naive.information import multisurf
from tests.samples import planted


def scores(X, y, *rows, **parameters):
    return MultiSURF(n_features_to_select=1, **parameters).fit(X, y, *rows).scores_


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(7, 3), (70, 64), (45, 150), (600, 5), (520, 130)])
def test_scores_match_the_definition(shape):
    X, y = planted(*shape)
    assert_close(scores(X, y), multisurf(X, y))


def test_many_classes_and_a_numeric_target():
    X, _ = planted(90, 6)
    y, classes = X[:, 2] ** 2 + X[:, 3], np.digitize(X[:, 2], [-1, 0, 1])
    assert_close(scores(X, classes), multisurf(X, classes))
    assert_close(scores(X, y), multisurf(X, y, numeric_target=True))


def test_categories_groups_and_weights():
    X, y = planted(90, 6)
    rng = np.random.default_rng(1)
    X[:, 4], X[:, 5] = rng.integers(0, 3, 90), rng.integers(0, 12, 90)
    groups, weights = rng.integers(0, 20, 90), rng.uniform(1, 5, 90)
    found = scores(X, y, groups, weights, categorical=[4, 5])
    assert_close(found, multisurf(X, y, [4, 5], groups, weights))


def test_sparse_columns_match_the_definition():
    X, y = planted(150, 30)
    X = np.where(X > 1.4, X, 0)
    assert_close(scores(sparse.csr_array(X), y), multisurf(X, y))


@pytest.mark.parametrize("kind", [MultiSURF, ReliefF])
def test_iterated_removal_finds_an_interaction_that_one_round_misses(kind):
    X = np.random.default_rng(0).integers(0, 2, (300, 1500))
    y, found = X[:, 7] ^ X[:, 90], {}
    for fraction in (None, 0.3):
        selector = kind(n_features_to_select=2, drop_fraction=fraction).fit(X, y)
        found[fraction] = set(selector.selected_) == {"x7", "x90"}
    assert found == {None: False, 0.3: True}
    sizes = selector.details_["columns_per_round"]
    assert (sizes[:2], sizes[-1]) == ([1500, 1050], 10)
    assert selector.explain()["rounds"].is_monotonic_decreasing


def test_genotypes_as_categories_reveal_a_three_way_interaction(data_dir):
    frame = read_table(data_dir / "gametes" / "xor3.txt.gz")
    selector = MultiSURF(n_features_to_select=3, categorical="*")
    assert selector.fit(frame.iloc[:, :-1], frame.iloc[:, -1]).get_support()[-3:].all()
