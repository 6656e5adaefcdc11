from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

from featsieve.models.forest import Forest, Nursery
from tests.naive.tree import grow
from tests.samples import dataset


def without_bootstrap(nursery):
    """With every count given no chance, each row is drawn the most times that are allowed."""
    n_rows = len(nursery.sample.rate)
    sample = nursery.sample._replace(rate=np.ones(n_rows), none_drawn=np.zeros(n_rows))
    return replace(nursery, sample=sample)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_a_tree_matches_exhaustive_search(n_classes, container):
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(240, 4)) * (rng.random((240, 4)) < 0.7)
    y = X[:, 0] - X[:, 1] + 2 * rng.normal(size=240)
    y = np.argsort(np.argsort(y)) * n_classes // 240 if n_classes else y
    data = dataset(container(X), y)
    grown = without_bootstrap(Nursery.of(data)).grow(n_trees=1, n_tried=4, min_leaf=25)
    values, drops = grow(X, np.eye(n_classes)[y] if n_classes else y[:, None], 25)
    np.testing.assert_allclose(grown.forest.predict(data.table), values, atol=1e-5)
    np.testing.assert_allclose(grown.importances, drops / drops.sum(), atol=1e-9)


@pytest.mark.parametrize("peer", [RandomForestClassifier, ExtraTreesClassifier])
def test_it_predicts_as_well_as_scikit_learn(peer):
    X, y = make_classification(2500, 15, n_informative=6, weights=[0.8], flip_y=0, random_state=0)
    data = dataset(X, y)
    train, test = data.take(np.arange(700)), data.take(np.arange(700, 2500))
    ours = Nursery.of(train).grow(random_splits=peer is ExtraTreesClassifier).forest
    theirs = peer(min_samples_leaf=2, class_weight="balanced", random_state=0).fit(X[:700], y[:700])
    expected = roc_auc_score(test.y, theirs.predict_proba(X[700:])[:, 1])
    assert roc_auc_score(test.y, ours.predict(test.table)[:, 1]) > expected - 0.015


def test_weights_decide_between_conflicting_rows():
    X, y = np.repeat([0.0, 1.0], 100)[:, None], np.arange(200) % 2
    data = dataset(X, y, weights=np.where(y == X[:, 0], 9, 1))
    assert Forest.fit(data, 0).predict(data.table)[[0, -1], 1] == pytest.approx(
        [0.1, 0.9], abs=0.02
    )
