from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from benchmarks.noise_quality import SHAPES, TARGETS
from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.methods.auto.chance import FALSE_ALARMS, chance_level, paired_columns
from featsieve.stats.f_p_values import confirmed_q_values, likelihood_ratios
from featsieve.stats.univariate import f_test
from tests.samples import planted


def dataset(X, y, **declared):
    return prepare_problem(X, y, Rows(), Declared(**declared)).data


def passing(data):
    q_values = confirmed_q_values(data, f_test(data).evidence, FALSE_ALARMS)
    return np.flatnonzero(q_values <= FALSE_ALARMS).tolist()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("target", TARGETS)
def test_at_most_one_noise_table_in_twenty_passes(shape, target):
    rng = np.random.default_rng(0)
    data = dataset(pd.DataFrame(SHAPES[shape](rng, (200, 42))), TARGETS[target](rng, 200))
    assert sum(bool(passing(replace(data, y=rng.permutation(data.y)))) for _ in range(100)) <= 5


@pytest.mark.parametrize("shape", [np.asarray, np.exp, lambda X: 1.0 * (X > 1.3)])
def test_a_real_column_of_any_shape_passes(shape):
    X, y = planted(400, 30, 1, shift=1.0)
    assert 0 in passing(dataset(shape(X), y))


def test_a_pair_must_beat_the_best_of_all_pairs():
    level = float(chance_level(2, 30))
    nominations = SimpleNamespace(pairs=[(level + 0.1, 3, 4), (level - 0.1, 5, 6)])
    ranked = SimpleNamespace(order=np.arange(30), nominations=nominations)
    assert paired_columns(ranked).tolist() == [3, 4]
    assert level == pytest.approx(2 * np.log(30) + 4)
    assert chance_level(3, 30) > level + 0.1


@pytest.mark.parametrize("kind", [{}, {"categorical": [0]}])
def test_a_flag_gets_half_the_g_statistic(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    flag = 1.0 * (rng.random(300) < 0.05 + 0.2 * y)
    g = chi2_contingency(pd.crosstab(flag, y), correction=False, lambda_="log-likelihood")[0]
    found = likelihood_ratios(dataset(flag[:, None], y, **kind))
    np.testing.assert_allclose(found[:, 0], [g / 2, 1], rtol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_number_gets_the_ratio_of_a_logistic_regression(n_classes):
    rng = np.random.default_rng(0)
    y = np.arange(2000) % n_classes
    x = np.exp(rng.normal(size=(2000, 1)) + 0.3 * y[:, None])
    scores = np.arcsinh((x - x.mean()) / x.std())
    fitted = LogisticRegression(C=1e6).fit(scores, y).predict_proba(scores)
    expected = [2000 * (np.log(n_classes) - log_loss(y, fitted)), n_classes - 1]
    np.testing.assert_allclose(likelihood_ratios(dataset(x, y))[:, 0], expected, rtol=0.05)


@pytest.mark.parametrize("is_numeric", [False, True])
def test_ratios_ignore_storage_scale_and_rows_that_are_missing(is_numeric):
    X, y = planted(200, 4, 2)
    X, y = X.clip(0), y + is_numeric * np.sin(np.arange(200))
    X[::5, 1] = np.nan
    expected = likelihood_ratios(dataset(X, y))
    for values in (sparse.csr_array(X), X * 1e200):
        np.testing.assert_allclose(likelihood_ratios(dataset(values, y)), expected, rtol=1e-6)
    known = ~np.isnan(X[:, 1])
    without = likelihood_ratios(dataset(X[known], y[known]))
    np.testing.assert_allclose(without[:, 1], expected[:, 1], rtol=0.05)


def test_weights_count():
    X, y = planted(400, 3, 0)
    first_half = np.arange(400) < 200
    X[:, 0] += np.where(first_half, y - 0.5, 0.5 - y) * 1.5
    data = dataset(X, y)
    assert passing(data) == []
    assert passing(replace(data, weights=1.0 + 20 * first_half)) == [0]


def test_a_tall_table_confirms_strong_and_weak_columns_but_no_outlier():
    rng = np.random.default_rng(0)
    y = np.arange(100_000) < 1_000
    X = rng.normal(size=(100_000, 3)) + np.outer(y, [2, 0.2, 0])
    X[0, 2] = 1e4
    data = dataset(X, y)
    evidence = f_test(data).evidence
    assert evidence.min() > 12
    assert (confirmed_q_values(data, evidence, 0.001) <= 0.001).tolist() == [True, True, False]
