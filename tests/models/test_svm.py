import msgspec
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.models import balanced_svm, svm
from featsieve.models.balanced_svm import BalancedSVM
from featsieve.models.svm import SVM
from featsieve.runtime.packing import pack, unpack
from featsieve.runtime.parallel import threads


def dataset(X, y, weights=None):
    return prepare_problem(X, y, Rows(groups=False, weights=weights), Declared()).data


def rings(n_rows=400, n_classes=2):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    radius = np.hypot(X[:, 0], X[:, 1])
    y = np.digitize(radius, [1.9, 1.2, 0.7][: n_classes - 1][::-1]) if n_classes else radius
    return X * [1, 100, 0.01], y


def test_two_classes_match_scikit_learn():
    X, y = rings()
    data = dataset(X, y)
    scores = SVM.fit(data, 0).predict(data.table)
    margins = SVC(class_weight="balanced").fit(scale(X), y).decision_function(scale(X))
    np.testing.assert_allclose(np.log(scores[:, 1] / scores[:, 0]) / 2, margins, atol=5e-3)


def test_more_classes_match_scikit_learns_pairwise_margins():
    X, y = rings(n_classes=4)
    data = dataset(X, y)
    peer = SVC(class_weight="balanced", decision_function_shape="ovo").fit(scale(X), y)
    odds_against = np.ones((400, 4))
    pairs = zip(*np.triu_indices(4, 1), peer.decision_function(scale(X)).T, strict=True)
    for first, second, margin in pairs:
        odds_against[:, first] += np.exp(-2 * margin)
        odds_against[:, second] += np.exp(2 * margin)
    expected = 1 / odds_against / (1 / odds_against).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(SVM.fit(data, 0).predict(data.table), expected, atol=5e-3)


def test_a_number_matches_scikit_learn():
    X, y = rings(n_classes=0)
    data = dataset(X, 1e6 * y)
    expected = SVR().fit(scale(X), scale(y)).predict(scale(X)) * y.std() + y.mean()
    np.testing.assert_allclose(
        SVM.fit(data, 0).predict(data.table)[:, 0] / 1e6, expected, atol=5e-3
    )


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_balanced_svm_predicts_new_rows_alike_on_any_threads(n_classes):
    data = dataset(*rings(600, n_classes))
    train, test = data.take(np.arange(300)), data.take(np.arange(300, 600))
    with threads(1):
        scores = BalancedSVM.fit(train, 0).predict(test.table)
    with threads(3):
        np.testing.assert_allclose(BalancedSVM.fit(train, 0).predict(test.table), scores)
    if n_classes:
        assert roc_auc_score(np.eye(n_classes)[test.y], scores) > 0.95
    else:
        assert r2_score(test.y, scores) > 0.9


@pytest.mark.parametrize("kind", [SVM, BalancedSVM])
def test_sparse_matches_dense_and_survives_saving(kind):
    X, y = rings(200)
    X[np.abs(X) < np.abs(X).mean(axis=0)] = 0
    dense, stored_sparse = dataset(X, y), dataset(sparse.csr_array(X), y)
    content = msgspec.json.encode(kind.fit(stored_sparse, 0), enc_hook=pack)
    loaded = msgspec.json.decode(content, type=kind, dec_hook=unpack)
    expected = kind.fit(dense, 0).predict(dense.table)
    for table in (dense.table, stored_sparse.table):
        np.testing.assert_allclose(loaded.predict(table), expected, atol=5e-3)


def test_a_large_sparse_table_is_balanced_by_weights(monkeypatch):
    monkeypatch.setattr(balanced_svm, "MOST_OVERSAMPLED_CELLS", 100)
    X, y = rings(200)
    data = dataset(sparse.csr_array(X), y)
    model = BalancedSVM.fit(data, 0)
    assert len(model.starts) > 1
    assert model.predict(data.table)[y == 1, 1].mean() > 0.7


@pytest.mark.parametrize("kind", [SVM, BalancedSVM])
def test_tall_data_is_subsampled(kind, monkeypatch):
    for module in (svm, balanced_svm):
        monkeypatch.setattr(module, "MOST_ROWS", 200)
    monkeypatch.setattr(balanced_svm, "MOST_TUNING_ROWS", 100)
    data = dataset(*rings(20_000))
    model = kind.fit(data, 0)
    assert len(model.vectors) <= 200
    assert roc_auc_score(data.y, model.predict(data.table)[:, 1]) > 0.95


@pytest.mark.parametrize("kind", [SVM, BalancedSVM])
def test_light_rows_count_little(kind):
    X, y = rings(600)
    light = np.arange(600) >= 200
    data = dataset(X, np.where(light, 1 - y, y), np.where(light, 1e-3, 1.0))
    assert roc_auc_score(y, kind.fit(data, 0).predict(data.table)[:, 1]) > 0.9


def test_classes_of_one_row_and_wild_values_give_valid_scores():
    X, _ = rings(40)
    model = BalancedSVM.fit(dataset(X, np.repeat([0, 1, 2], [35, 4, 1])), 0)
    scores = model.predict(dataset(X * [1, 1e300, 1e305], np.arange(40) % 2).table)
    np.testing.assert_allclose(scores.sum(axis=1), 1)
