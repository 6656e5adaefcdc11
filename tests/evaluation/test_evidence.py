"""Effect sizes and q-values, against their textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from featsieve import MRMR, Univariate, evaluate
from featsieve.evaluation.evidence import column_evidence
from tests.samples import clinic, dataset, planted, subjects


def explained(X, y, selector=None, **options):
    selector = selector or MRMR(n_features_to_select=1)
    result = evaluate(selector, X, y, n_folds=0, model="logistic", **options)
    return result.explain().set_index("column")


def cohens_d(values, is_second):
    one, other = (values[side].dropna().astype(float) for side in (is_second, ~is_second))
    squares = one.var() * (len(one) - 1) + other.var() * (len(other) - 1)
    return (one.mean() - other.mean()) / np.sqrt(squares / (len(one) + len(other) - 2))


def test_effects_on_two_classes():
    X, y = clinic()
    X = X.assign(pulse=X["pulse"].mask(X["age"] < 30), far=1e9 - X["marker"].astype(float), same=1)
    table, ill = explained(X, y), y == "ill"
    for name in ("marker", "pulse", "far"):
        assert table.loc[name, "effect"] == pytest.approx(cohens_d(X[name], ill))
        assert table.loc[name, "effect_measure"] == "standardised difference"
    for name in ("smoker", "sex"):
        odds_ratio = stats.contingency.odds_ratio(pd.crosstab(X[name], ill), kind="sample")
        assert table.loc[name, "effect"] == pytest.approx(odds_ratio.statistic)
    assert table.loc["sex", "effect_measure"] == "odds ratio, M against F"
    cramers_v = stats.contingency.association(pd.crosstab(X["ward"], ill).to_numpy())
    assert table.loc["ward", "effect"] == pytest.approx(cramers_v)
    assert table.loc["same", ["effect", "q_value"]].isna().all()


def test_effects_on_a_number_and_on_many_classes():
    X, _ = clinic()
    X, y, ward = X.drop(columns="marker"), -X["marker"].astype(float), X["ward"]
    table = explained(X, y)
    assert table.loc["age", "effect"] == pytest.approx(X["age"].corr(y))
    assert table.loc["smoker", "effect"] == pytest.approx(cohens_d(y, X["smoker"]))
    eta_squared = y.groupby(ward, observed=True).transform("mean").var() / y.var()
    assert table.loc["ward", "effect"] == pytest.approx(eta_squared)
    by_ward = explained(X.drop(columns="ward").assign(y=y), ward)
    assert by_ward.loc["y", "effect"] == pytest.approx(eta_squared)


def test_sparse_columns_have_the_effects_of_dense_ones():
    X, y = planted()
    X = np.column_stack([X * (np.abs(X) > 1), X[:, 0] > 1, -1.0 * (X[:, 1] > 1)])
    dense, kept_sparse = (column_evidence(dataset(own, y)) for own in (X, sparse.csc_array(X)))
    np.testing.assert_allclose(kept_sparse[0], dense[0])
    assert kept_sparse[1].tolist() == dense[1].tolist()
    assert dense[1][-1] == "odds ratio"


def test_q_values_are_benjamini_hochberg_of_t_tests_or_more_cautious():
    X, y = planted(n_columns=400, n_informative=10, shift=1.0)
    textbook = stats.false_discovery_control(stats.ttest_ind(X[y == 0], X[y == 1]).pvalue)
    ours = explained(X, y, groups=False).sort_values("q_value")["q_value"].to_numpy()
    textbook = np.sort(textbook)
    assert (ours >= textbook * (1 - 1e-9)).all()
    np.testing.assert_allclose(ours[textbook > 0.3], textbook[textbook > 0.3])
    assert 9 <= (ours <= 0.05).sum() <= 12


def test_repeated_rows_and_random_walks_are_no_evidence():
    X, y, groups = subjects()
    assert explained(X, y, groups=groups)["q_value"].min() > 0.05
    walks = np.random.default_rng(0).normal(size=(600, 9)).cumsum(axis=0)
    timed, as_independent = (
        explained(walks[:, 1:], walks[:, 0], **rows)["q_value"]
        for rows in ({"time": "row", "groups": False}, {"groups": False})
    )
    assert timed.median() > 0.05 > 1e-6 > as_independent.median()


def test_columns_that_were_screened_out_count_as_tests():
    data = dataset(*planted())
    np.testing.assert_allclose(column_evidence(data, 72)[2][:2], 10 * column_evidence(data)[2][:2])


def test_a_method_keeps_the_q_values_that_it_selected_by():
    table = explained(*clinic(), Univariate())
    assert (table["kept"] == (table["q_value"] <= 0.05)).all()
    assert table.columns.is_unique
