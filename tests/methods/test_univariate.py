import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import feature_selection as reference

from featsieve import InputError, Univariate
from featsieve.stats.discovery import q_values
from tests.naive.information import information
from tests.samples import clinic, planted, subjects

STATISTICS = ["f", "chi2", "mutual-information", "mic", "distance-correlation"]


def scores(statistic, X, y, sample_weight=None, **parameters):
    selector = Univariate(n_features_to_select=1, statistic=statistic, **parameters)
    return selector.fit(X, y, None, sample_weight).scores_


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_f_and_chi_square_match_scikit_learn(container):
    X, y = planted(150, 6)
    X, y, number = X.clip(0), y + (X[:, 2] > 1), X[:, 0] + X[:, 3]
    np.testing.assert_allclose(scores("f", container(X), y), reference.f_classif(X, y)[0])
    np.testing.assert_allclose(scores("chi2", container(X), y), reference.chi2(X, y)[0])
    expected = reference.f_regression(X, number)[0]
    np.testing.assert_allclose(scores("f", container(X), number), expected)


@pytest.mark.parametrize("k", [1, 3, 8])
def test_neighbour_information_matches_scikit_learn(k):
    X, y = planted(200, 5)
    X[:, 4] = np.exp(2 * X[:, 4])
    y[0], number = 2, X[:, 2] ** 2 + X[:, 4]
    for target, estimate in (
        (y, reference.mutual_info_classif),
        (number, reference.mutual_info_regression),
    ):
        expected = estimate(X, target, n_neighbors=k, random_state=0)
        found = scores("mutual-information", X, target, n_neighbors=k)
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_categories_match_the_textbook():
    X, y = clinic()
    ward, pulse = X[["ward"]], X["pulse"]
    assert scores("mutual-information", ward, y)[0] == pytest.approx(information(X["ward"], y))
    pearson = stats.chi2_contingency(pd.crosstab(X["ward"], y)).statistic
    assert scores("chi2", ward, y)[0] == pytest.approx(pearson)
    anova = stats.f_oneway(*(part for _, part in pulse.groupby(X["ward"], observed=True)))
    assert scores("f", ward, pulse)[0] == pytest.approx(anova.statistic)


@pytest.mark.parametrize(
    ("statistic", "numeric"),
    [("f", False), ("f", True), ("chi2", False), *(("mutual-information", n) for n in (0, 1))],
)
def test_a_missing_value_leaves_its_row_out_of_that_column_alone(statistic, numeric):
    X, y = planted(200, 3)
    X, y = X + 9, X[:, 0] + X[:, 2] if numeric else y
    X[:40, 0] = np.nan
    expected = [scores(statistic, X[40:], y[40:])[0], *scores(statistic, X[:, 1:], y)]
    # A numeric target is standardised over all rows, which moves its neighbours a little.
    tolerance = 0.02 if numeric and statistic != "f" else 1e-9
    np.testing.assert_allclose(scores(statistic, X, y), expected, atol=tolerance)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_each_statistic_keeps_the_linked_columns_of_a_mixed_table(statistic):
    X, y = clinic()
    X = X.assign(marker=X["marker"] + 4).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    selector = Univariate(statistic=statistic, fdr=0.02).fit(X, y)
    assert set(selector.selected_) == {"marker", "smoker"}
    verdicts = selector.explain()
    np.testing.assert_array_equal(verdicts["kept"], verdicts["q_value"] <= 0.02)


@pytest.mark.parametrize("statistic", STATISTICS[2:])
def test_nonlinear_statistics_see_a_parabola(statistic):
    X, _ = planted(200, 10, 0)
    assert np.argmax(scores(statistic, X, X[:, 6] ** 2)) == 6


def test_q_values_match_scipy():
    p_values = np.random.default_rng(0).random(50).round(2) ** 3
    np.testing.assert_allclose(q_values(p_values), stats.false_discovery_control(p_values))


def test_repeated_rows_do_not_raise_the_false_discovery_rate():
    draws = [subjects(30, 6, seed) for seed in range(40)]
    with_groups = [bool(Univariate(fdr=0.1).fit(*draw).selected_) for draw in draws]
    without = [bool(Univariate(fdr=0.1).fit(*draw[:2], False).selected_) for draw in draws[:10]]
    assert sum(with_groups) <= stats.binom.isf(0.01, 40, 0.1)
    assert sum(without) >= 8


def test_noise_gives_nothing_and_says_so():
    selector = Univariate().fit(*planted(100, 1000, 0))
    assert selector.selected_ == []
    assert any("beats chance" in note for note in selector.notes_)


@pytest.mark.parametrize(
    ("statistic", "options", "cause"),
    [
        ("chi2", {}, "negative values in 'x0'"),
        ("chi2", {"task": "regression"}, "needs classes"),
        ("f", {"n_neighbors": 5}, "n_neighbors applies only"),
        ("distance-correlation", {"sample_weight": 1 + np.arange(120)}, "no sample weights"),
    ],
)
def test_what_a_statistic_cannot_honour_is_refused(statistic, options, cause):
    with pytest.raises(InputError, match=cause):
        scores(statistic, *planted(), **options)


def test_skewed_noise_does_not_hide_a_real_column():
    y, n_found, n_false = np.arange(300) < 20, 0, 0
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(300, 100))
        X[:, 0] += 1.1 * y
        X[:, 1:] = np.exp(2 * X[:, 1:])
        kept = set(Univariate().fit(X, y).selected_)
        n_found, n_false = n_found + ("x0" in kept), n_false + len(kept - {"x0"})
    assert n_found >= 8
    assert n_false <= 2
