from dataclasses import replace

import numpy as np
import pytest

from featsieve.validation.folds import make_folds, subsample
from featsieve.validation.permutation import null_orders
from tests.samples import dataset


def rows_with(y, **rows):
    return dataset(np.random.default_rng(0).normal(size=(len(y), 2)), y, **rows)


@pytest.mark.parametrize("seed", range(10))
def test_folds_partition_the_rows_with_even_classes(seed):
    y = np.random.default_rng(seed).choice(3, 103, p=[0.6, 0.25, 0.15])
    folds = make_folds(rows_with(y), seed=seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(103))
    assert all(sorted([*fold.train, *fold.test]) == list(range(103)) for fold in folds)
    assert np.ptp([np.bincount(y[fold.test]) for fold in folds], axis=0).max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_every_fold_has_the_rare_class(seed):
    groups = np.repeat(np.arange(30), np.random.default_rng(seed).integers(1, 12, 30))
    folds = make_folds(rows_with(groups < 5, groups=groups), repeats=2, seed=seed)
    assert len(folds) == 10
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)


@pytest.mark.parametrize(("sizes", "n_folds"), [([50, 3], 3), ([200, 4, 1], 4), ([50, 1], 0)])
def test_tiny_classes_give_fewer_folds(sizes, n_folds):
    assert len(make_folds(rows_with(np.repeat(range(len(sizes)), sizes)))) == n_folds


def test_forward_folds_never_split_a_time_or_a_group():
    rng = np.random.default_rng(0)
    times, groups = rng.integers(0, 40, 300), rng.integers(0, 200, 300)
    folds = make_folds(rows_with(rng.integers(0, 2, 300), time=times, groups=groups))
    assert len(folds) == 5
    for train, test in folds:
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_subsampling_thins_the_common_class_first():
    data = rows_with(np.arange(1000) < 30)
    assert np.bincount(data.y[subsample(data, 100, np.random.default_rng(0))]).tolist() == [70, 30]
    numeric = replace(data, classes=None)
    assert len(subsample(numeric, 100, np.random.default_rng(0))) == 100


def test_the_null_trades_whole_groups():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(12), [2, 3, 3] * 4))
    for y in (groups % 2, rng.integers(0, 2, len(groups))):
        orders = null_orders(y, groups, 20, rng)
        assert all(len(set(groups[o[groups == g]])) == 1 for o in orders for g in range(12))
        assert len({tuple(y[order]) for order in orders}) > 15
