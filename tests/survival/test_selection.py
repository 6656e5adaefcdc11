import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve import AutoSelector, BestSubset, InputError, Univariate, compare, evaluate
from featsieve.methods.registry import METHODS
from tests.survival.cohorts import cohort, outcomes

COX_METHODS = [name for name, method in METHODS.items() if method.fits_cox]


@pytest.mark.parametrize("name", METHODS)
def test_every_method_that_takes_a_number_finds_the_causes(name):
    selector = METHODS[name].selector_class()(n_features_to_select=2)
    if METHODS[name].numeric_target:
        assert set(selector.fit(*cohort(n_columns=6)).required_) >= {"c0", "c1"}
    else:
        with pytest.raises(InputError, match="needs classes"):
            selector.fit(*cohort())


@pytest.mark.parametrize("name", COX_METHODS)
def test_with_ties_weights_groups_categories_and_missing_values(name):
    X, y = cohort(tied=True)
    X["c1"] = pd.cut(X["c1"], [-9, -0.5, 0.5, 9], labels=["b", "c", "a"])
    X.iloc[::9, :3] = np.nan
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    selector = METHODS[name].selector_class()().fit(X, y, np.arange(300) // 2, weights)
    assert set(selector.selected_[:2]) == {"c0", "c1"}


@pytest.mark.parametrize("name", [*COX_METHODS, "mrmr"])
def test_a_stand_in_for_a_covariate_adds_nothing(name):
    rng = np.random.default_rng(1)
    X = cohort(400, 6)[0].assign(age=rng.normal(size=400))
    X["c3"] = X["age"] + 0.3 * X["c3"]
    y = outcomes(1.5 * X["age"] + 0.6 * X["c0"], rng)
    selector = METHODS[name].selector_class()(n_features_to_select=1, adjust="age")
    assert selector.fit(X, y).selected_ == ["age", "c0"]


def test_the_default_keeps_nothing_of_noise():
    for seed in range(4):
        X, y = cohort(100, 200, seed)
        assert AutoSelector().fit(X.drop(columns=["c0", "c1"]), y).selected_ == []


def test_a_model_of_no_column_scores_a_half_and_gives_everyone_the_same_curve():
    X, y = cohort(100, 6)
    result = evaluate(Univariate(fdr=0.001), X.iloc[:, 2:], y, repeats=1)
    assert result.estimate["selected"]["mean"] == 0.5
    assert not result.selector.predict(X.iloc[:, 2:]).any()
    assert [own["name"] for own in result.to_dict()["charts"]["kaplan_meier"]["groups"]] == ["all"]


def test_columns_too_weak_to_pass_alone_pass_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 60))
    y = outcomes(X @ np.full(60, 0.11), rng)
    assert len(Univariate(fdr=0.01).fit(X, y).selected_) <= 1
    assert len(AutoSelector().fit(X, y).selected_) >= 8


def test_the_best_subset_has_a_column_that_matters_only_given_another_and_a_curved_one():
    rng = np.random.default_rng(0)
    X = cohort(400, 30)[0]
    y = outcomes(X["c0"] + np.abs(X["c2"]), rng)
    X["c0"] += 2 * X["c1"]
    assert set(BestSubset().fit(X, y).selected_) == {"c0", "c1", "c2"}


def test_a_sparse_table_gives_the_scores_of_the_dense_one():
    X, y = cohort()
    X = X.to_numpy().clip(0.5) - 0.5
    scores = [Univariate().fit(own, y).scores_ for own in (X, sparse.csr_array(X))]
    assert scores[0] == pytest.approx(scores[1])


def test_methods_are_compared_by_concordance(tmp_path):
    methods = {"one": Univariate(n_features_to_select=1), "lasso": "lasso"}
    result = compare(methods, *cohort(), model="cox", repeats=1, horizon=10)
    assert (result.best, result.to_dict()["metric"]) == ("lasso", "c_index")
    result.to_html(tmp_path / "report.html")


def test_rare_events_are_not_taken_for_a_long_tail():
    X, y = cohort(600)
    y["died"] &= y["months"] < 0.4
    assert "long-tailed" not in " ".join(Univariate().fit(X, y).notes_)


def test_with_more_columns_than_events_the_default_model_is_a_cox_model():
    X, y = cohort(60, 80)
    result = evaluate(Univariate(n_features_to_select=80), X, y, n_folds=0)
    ratios = {own["term"]: own["ratio"] for own in result.summary()["hazard_ratios"]}
    assert ratios["c0"] > 1 > ratios["c1"]


def test_a_copy_of_the_event_flag_is_reported_as_a_leak():
    X, y = cohort()
    assert evaluate(Univariate(), X.assign(x=y["died"] * 3), y, n_folds=0).leaks == ["x"]


@pytest.mark.parametrize("base_rate", [-2.5, 1.0])
def test_the_default_model_predicts_the_true_risks_of_new_rows(base_rate):
    rng = np.random.default_rng(1)
    X, new = cohort(1500, 2)[0], cohort(1000, 2, seed=2)[0]
    y = outcomes(base_rate + X["c0"] - X["c1"], rng)
    fitted = evaluate(Univariate(), X, y, horizon=10, n_folds=0).selector
    risks = new["c0"] - new["c1"]
    textbook = evaluate(Univariate(), X, y, model="cox", n_folds=0).selector.predict(new)
    assert np.polyfit(textbook, fitted.predict(new), 1) == pytest.approx([1, 0], abs=0.06)
    survival = np.exp(-np.exp(base_rate + risks) * 10 / 20)
    assert np.abs(np.ravel(fitted.predict_survival(new, [10])) - survival).mean() < 0.02


@pytest.mark.parametrize("is_linear", [True, False])
def test_the_default_model_is_a_cox_model_only_where_that_is_true(is_linear):
    X = cohort(800, 2)[0]
    y = outcomes(1 + (X["c0"] if is_linear else X["c0"].abs()) - X["c1"], np.random.default_rng(1))
    result = evaluate(Univariate(n_features_to_select=2), X, y, n_folds=0)
    assert bool(result.summary()["hazard_ratios"]) == is_linear


def test_calibration_is_not_checked_after_the_test_sets_follow_up_ends(tmp_path):
    X, y = cohort(seed=1)
    y = y.assign(died=y["died"] & (y["months"] < 15), months=y["months"].clip(upper=15))
    result = evaluate(Univariate(), *cohort(), test=(X, y), horizon=[30, 10], n_folds=0)
    summary = result.to_dict()
    assert summary["test"]["calibration"] is None
    assert list(summary["charts"]["test"]["calibration_by_horizon"]) == ["10"]
    assert "decision_curve" not in summary["charts"]["test"]
    assert "follow-up ends at 15" in " ".join(summary["notes"])
    result.save(tmp_path / "study")
