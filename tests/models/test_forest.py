from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

from featsieve.models.trees import coded
from featsieve.models.trees.forest import Forest
from featsieve.models.trees.trainer import ForestTrainer
from tests.naive.tree import grow
from tests.samples import dataset


def without_bootstrap(trainer):
    """Each row is drawn exactly once."""
    once = np.tile(np.arange(16) > 0, (len(trainer.sample.chances), 1)).astype(np.float32)
    return replace(trainer, sample=trainer.sample._replace(chances=once))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_a_tree_matches_exhaustive_search(n_classes, container, monkeypatch):
    monkeypatch.setattr(coded, "SPARSE_FROM", 0)
    rng = np.random.default_rng(n_classes)
    # A node tries 16 cuts of a column, which are all that 17 values have.
    X = rng.choice(np.append(rng.normal(size=16), [0] * 6), size=(240, 4))
    y = X[:, 0] - X[:, 1] + 2 * rng.normal(size=240)
    y = np.argsort(np.argsort(y)) * n_classes // 240 if n_classes else y
    data = dataset(container(X), y)
    grown = without_bootstrap(ForestTrainer.of(data)).grow(n_trees=1, n_tried=4, min_leaf=25)
    values, drops = grow(X, np.eye(n_classes)[y] if n_classes else y[:, None], 25)
    np.testing.assert_allclose(Forest.of(grown).predict(data.table), values, atol=1e-5)
    np.testing.assert_allclose(grown.importances, drops / drops.sum(), atol=1e-9)


@pytest.mark.parametrize("peer", [RandomForestClassifier, ExtraTreesClassifier])
def test_it_predicts_as_well_as_scikit_learn(peer):
    X, y = make_classification(2500, 15, n_informative=6, weights=[0.8], flip_y=0, random_state=0)
    data = dataset(X, y)
    train, test = data.take(np.arange(700)), data.take(np.arange(700, 2500))
    ours = Forest.of(ForestTrainer.of(train).grow(random_splits=peer is ExtraTreesClassifier))
    theirs = peer(min_samples_leaf=2, class_weight="balanced", random_state=0).fit(X[:700], y[:700])
    expected = roc_auc_score(test.y, theirs.predict_proba(X[700:])[:, 1])
    assert roc_auc_score(test.y, ours.predict(test.table)[:, 1]) > expected - 0.015


def test_weights_decide_between_conflicting_rows():
    X, y = np.repeat([0.0, 1.0], 100)[:, None], np.arange(200) % 2
    data = dataset(X, y, weights=np.where(y == X[:, 0], 9, 1))
    assert Forest.fit(data, 0).predict(data.table)[[0, -1], 1] == pytest.approx(
        [0.1, 0.9], abs=0.02
    )


@pytest.mark.parametrize("sparse_from", [0, 1], ids=["entries", "filled in"])
@pytest.mark.parametrize("random_splits", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_sparse_and_dense_columns_grow_the_same_trees(
    n_classes, random_splits, sparse_from, monkeypatch
):
    monkeypatch.setattr(coded, "SPARSE_FROM", sparse_from)
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(600, 40)) * (rng.random((600, 40)) < np.linspace(0.004, 1.1, 40))
    y = X[:, 20] + X[:, 39] + rng.normal(size=600)
    y = np.argsort(np.argsort(y)) * n_classes // 600 if n_classes else y
    weights = rng.uniform(0.1, 3, 600)
    dense, from_sparse = (
        ForestTrainer.of(dataset(values, y, weights=weights)).grow(
            n_trees=5, n_tried=20, random_splits=random_splits
        )
        for values in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(dense.importances, from_sparse.importances, atol=1e-12)
    np.testing.assert_array_equal(Forest.of(dense).threshold, Forest.of(from_sparse).threshold)


def test_one_wild_target_leaves_the_rest_their_precision():
    x = np.random.default_rng(0).random(1000)
    y = np.where(np.arange(1000) == x.argmax(), 1e9, x)
    data = dataset(x[:, None], y)
    errors = Forest.fit(data, 0).predict(data.table)[:, 0] - y
    assert np.abs(errors[x < 0.9]).max() < 0.02


def test_a_class_of_one_row_among_very_many_gets_half_the_weight():
    x, y = np.zeros((30_000, 1)), np.arange(30_000) == 0
    forest = Forest.of(ForestTrainer.of(dataset(x, y)).grow(n_trees=100))
    assert forest.predict(dataset(x[:2], y[:2]).table)[0, 1] == pytest.approx(0.47, abs=0.05)


def test_a_leaf_size_beyond_all_rows_gives_stumps():
    data = dataset(*make_classification(200, 5, random_state=0))
    assert (
        Forest.of(ForestTrainer.of(data).grow(n_trees=3, min_leaf=2**63 - 1)).split_column == -1
    ).all()
