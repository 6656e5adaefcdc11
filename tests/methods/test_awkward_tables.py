"""Sparsely measured columns, long-tailed targets and empty selections."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from featsieve import MRMR, AutoSelector, InputError, Univariate, evaluate


def sparsely_measured():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 4)), columns=["rare", "usual", "always", "noise"])
    y = X.iloc[:, :3].sum(axis=1)
    X.loc[:99, "rare"], X.loc[140:, "usual"] = np.nan, np.nan
    return X, y


def test_max_missing_leaves_out_columns_and_counts_complete_rows():
    X, y = sparsely_measured()
    selector = Univariate(max_missing=0.3).fit(X, y)
    assert set(selector.selected_) == {"usual", "always"}
    assert selector.explain().set_index("column").loc["rare", "reason_code"] == "too_many_missing"
    assert "140 of 200 rows have a value in every kept column." in selector.notes_
    assert Univariate(max_missing=0).fit(X, y).selected_ == ["always"]


def test_a_forced_column_may_be_sparsely_measured():
    selector = Univariate(max_missing=0.3, force="rare").fit(*sparsely_measured())
    assert "40 of 200 rows have a value in every kept column." in selector.notes_


def test_max_missing_is_a_share():
    with pytest.raises(InputError, match="max_missing cannot be 30"):
        Univariate(max_missing=30).fit(*sparsely_measured())


def long_tailed(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 40))
    return X, 1000 * np.exp(X[:, :3].sum(axis=1) + 1.5 * rng.normal(size=300))


@pytest.mark.parametrize("make", [AutoSelector, Univariate, MRMR])
def test_a_few_rows_do_not_decide_the_selection(make):
    for seed in range(3):
        selector = make(n_features_to_select=3).fit(*long_tailed(seed))
        assert set(selector.selected_) == {"x0", "x1", "x2"}
        assert any("long-tailed" in note for note in selector.notes_)


def test_ranking_the_target_can_be_turned_off_and_is_refused_for_classes():
    X, y = long_tailed(0)
    scores = Univariate(rank_target=False).fit(X, y).scores_
    r = np.corrcoef(X[:, 0], y)[0, 1]
    assert scores[0] == pytest.approx(298 * r**2 / (1 - r**2))
    with pytest.raises(InputError, match="numeric target"):
        Univariate(rank_target=True).fit(X, y > 1000)


def test_predictions_stay_in_the_units_of_the_target():
    X, y = long_tailed(0)
    predicted = evaluate(Univariate(), X, y, n_folds=0).selector.predict(X)
    assert predicted.mean() == pytest.approx(y.mean(), rel=0.3)


def test_an_empty_selection_in_a_pipeline_explains_itself():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 5)), rng.normal(size=100)
    explained = "no column shows a link to the target.*a number for n_features_to_select"
    with pytest.warns(UserWarning, match=explained), pytest.raises(ValueError, match="0 feature"):
        make_pipeline(Univariate(), LinearRegression()).fit(X, y)
