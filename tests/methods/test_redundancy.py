import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from featsieve import InputError
from featsieve.data.encoding import encode_table
from featsieve.stats import distance_correlation_matrix, redundancy_groups
from featsieve.stats.distance import groups as redundancy
from featsieve.stats.distance.columns import sort_columns
from featsieve.stats.distance.correlation import ratio_matrix
from featsieve.stats.distance.group_screen import may_reach, sketch_columns
from tests.naive import distance as naive


def correlated_table(n, p, missing=0.0, seed=0):
    """Noisy, bent, heavy-tailed and coarse views of a few factors."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))[:, rng.integers(0, 6, p)]
    X += rng.normal(size=(n, p)) * rng.uniform(0.05, 0.9, p)
    X[:, 1::7] = np.exp(2 * X[:, 1::7])
    X[:, 2::7] **= 2
    X[:, 3::7] = np.round(X[:, 3::7])
    X[:, 4::7] = X[:, 4::7] > 1
    X[rng.random(X.shape) < missing * rng.integers(0, 3, p)] = np.nan
    return X


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("threshold", [0.3, 0.6, 0.8])
def test_groups_match_the_definition(threshold, corrected):
    X = correlated_table(40, 20, missing=0.05)
    similarity = naive.matrix(X, corrected)
    similarity = np.sqrt(np.maximum(similarity, 0)) if corrected else similarity
    expected = naive.complete_linkage(similarity, threshold)
    assert (redundancy_groups(X, threshold, bias_corrected=corrected) == expected).all()


@pytest.mark.parametrize("missing", [0.0, 0.03])
@pytest.mark.parametrize("threshold", [0.5, 0.8])
def test_screened_groups_are_those_of_the_full_matrix(monkeypatch, threshold, missing):
    monkeypatch.setattr(redundancy, "TILE_WIDTH", 50)
    X = correlated_table(200, 130, missing)
    ratios = distance_correlation_matrix(X, bias_corrected=True)
    tree = linkage(squareform(1 - ratios, checks=False), "complete")
    expected, found = fcluster(tree, 1 - threshold**2, "distance"), redundancy_groups(X, threshold)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()
    assert (found == redundancy_groups(X, threshold, n_jobs=1)).all()


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("missing", [0.0, 0.02, 0.3])
@pytest.mark.parametrize("n", [5, 12, 300])
def test_the_screen_loses_no_pair(n, missing, corrected):
    table = encode_table(correlated_table(n, 60, missing, seed=n), categorical=[3, 10, 17])
    columns, everything = sort_columns(table, corrected), slice(0, 60)
    sketch, ratios = sketch_columns(table, columns, quick=False), ratio_matrix(table, corrected)
    for ratio in np.linspace(0.05, 1, 20):
        assert may_reach(sketch, columns, everything, everything, ratio)[ratios >= ratio].all()


@pytest.mark.parametrize("missing", [0.0, 0.03])
def test_the_screen_rules_out_unrelated_columns(missing):
    rng = np.random.default_rng(0)
    table = encode_table(
        np.where(rng.random((400, 80)) < missing, np.nan, rng.normal(size=(400, 80)))
    )
    columns = sort_columns(table, True)
    left = may_reach(
        sketch_columns(table, columns, quick=False), columns, slice(0, 40), slice(40, 80), 0.64
    )
    assert left.mean() < 0.01


def test_a_chain_is_not_a_group():
    a, c = np.random.default_rng(0).normal(size=(2, 500))
    groups = redundancy_groups(np.column_stack([a, a + c, c]), 0.5)
    assert groups[0] != groups[2]
    assert groups[1] in (groups[0], groups[2])


def test_the_ends_of_the_threshold():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    X = np.column_stack([a, b, 3 - 7 * a, a, np.ones(50), np.ones(50)])
    assert redundancy_groups(X, 1).tolist() == [0, 1, 0, 0, 2, 3]
    assert redundancy_groups(X, 0).tolist() == [0] * 6
    with pytest.raises(InputError, match="from 0 to 1"):
        redundancy_groups(X, 80)


@pytest.mark.parametrize("missing", [0.1, 0.3])
def test_a_quick_screen_keeps_the_links_of_incomplete_columns(missing):
    table = encode_table(correlated_table(300, 60, missing), categorical=[3, 10, 17])
    columns, everything = sort_columns(table, True), slice(0, 60)
    sketch, ratios = sketch_columns(table, columns, quick=True), ratio_matrix(table, True)
    for ratio in (0.16, 0.36, 0.64):
        assert may_reach(sketch, columns, everything, everything, ratio)[ratios >= ratio].all()


def test_a_quick_screen_rules_out_unrelated_incomplete_columns_at_a_low_threshold():
    rng = np.random.default_rng(0)
    table = encode_table(np.where(rng.random((800, 80)) < 0.1, np.nan, rng.normal(size=(800, 80))))
    columns = sort_columns(table, True)
    sketch = sketch_columns(table, columns, quick=True)
    assert may_reach(sketch, columns, slice(0, 40), slice(40, 80), 0.16).mean() < 0.01
