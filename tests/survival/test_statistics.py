"""Against published values, and against the definitions on data with ties and weights."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime, minimize

from featsieve import LassoSelector, Univariate, evaluate
from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.data.survival import censoring_weights, kaplan_meier, survival_array
from featsieve.validation.concordance import concordance
from featsieve.validation.folds import make_folds
from tests.naive import survival as naive
from tests.survival.cohorts import cohort, leukaemia, outcomes


def plain_cox(X, y, **options):
    keep_all = Univariate(n_features_to_select=X.shape[1])
    return evaluate(keep_all, X, y, model="cox", **{"n_folds": 0} | options)


def tied(seed, n_rows=80):
    X, y = cohort(n_rows, 3, seed, tied=True)
    weights = np.random.default_rng(seed).uniform(0.2, 2, n_rows)
    return X, y, y["died"].to_numpy(), y["months"].to_numpy(), weights


def test_the_published_cox_model_of_the_leukaemia_trial():
    X, y = leukaemia()
    result = plain_cox(X, y)
    (ratio,) = result.summary()["hazard_ratios"]
    assert result.summary()["coefficients"]["risk"]["placebo"] == pytest.approx(1.5092, abs=1e-4)
    assert [ratio[key] for key in ("ratio", "low", "high")] == pytest.approx(
        [4.523, 2.027, 10.094], abs=1e-3
    )
    assert result.selector.scores_[0] == pytest.approx(15.93, abs=0.005)
    assert result.explain()["effect"][0] == pytest.approx(4.523, abs=1e-3)


def test_the_published_curve_of_the_leukaemia_trial():
    treated = survival_array(*leukaemia()[1][:21].to_numpy().T)
    survival, variances = kaplan_meier(treated, np.ones(21), [5, 6, 7, 10, 13, 16, 22, 23])
    assert survival == pytest.approx([1, 0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448], abs=1e-3)
    assert (survival * np.sqrt(variances))[[1, -1]] == pytest.approx([0.0764, 0.1346], abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_concordance_under_several_weightings(seed):
    X, _, event, time, _ = tied(seed)
    risk, lines = X["c0"].round().to_numpy(), np.random.default_rng(seed).exponential(size=(3, 80))
    found = concordance(survival_array(event, time), risk[:, None], lines)
    assert found == pytest.approx([naive.concordance(event, time, risk, own) for own in lines])


@pytest.mark.parametrize("seed", range(3))
def test_coefficients_and_curves(seed):
    X, y, event, time, weights = tied(seed)
    result = plain_cox(X, y, sample_weight=weights, horizon=[5, 20])
    best = minimize(
        lambda b: -naive.log_likelihood(event, time, X.to_numpy() @ b, weights), np.zeros(3)
    ).x
    found = result.summary()["coefficients"]["risk"]
    assert [found[name] for name in X] == pytest.approx(best, abs=1e-4)
    risk = X.to_numpy() @ best
    baseline = [naive.cumulative_hazard(event, time, risk, weights, at) for at in (5, 20, 7.5)]
    wanted = np.exp(-np.outer(np.exp(risk), baseline))
    assert result.selector.predict_survival(X) == pytest.approx(wanted[:, :2], abs=1e-4)
    assert result.selector.predict_survival(X, 7.5) == pytest.approx(wanted[:, 2:], abs=1e-4)
    curve = kaplan_meier(survival_array(event, time), weights, [0, 5, 20])[0]
    assert curve == pytest.approx([naive.kaplan_meier(event, time, weights, t) for t in (0, 5, 20)])


def test_score_tests_of_numbers_and_categories_leave_missing_rows_out():
    X, y, event, time, _ = tied(0)
    X["c1"] = pd.cut(X["c1"], [-9, -0.5, 0, 0.5, 9], labels=list("abcd"))
    X.iloc[::7, :2] = np.nan
    scores = Univariate(n_features_to_select=1).fit(X, y).scores_
    for name, found in zip(X, scores, strict=True):
        known = X[name].notna().to_numpy()
        inputs = pd.get_dummies(X.loc[known, [name]], drop_first=True).to_numpy(float)
        assert found == pytest.approx(naive.score_test(event[known], time[known], inputs))


def test_the_lasso_meets_the_conditions_of_its_optimum():
    X, y = cohort(100, 8, tied=True)
    X = (X - X.mean()) / X.std(ddof=0)
    found = LassoSelector(alpha=0.08).fit(X, y).details_["coefficients"]
    best = np.array([found.get(name, [[0.0]])[0][0] for name in X])
    event, time = y["died"].to_numpy(), y["months"].to_numpy()
    slopes = approx_fprime(
        best, lambda b: naive.log_likelihood(event, time, X.to_numpy() @ b, np.ones(100)) / 100
    )
    assert 2 <= np.count_nonzero(best) < 8
    assert slopes[best != 0] == pytest.approx(0.08 * np.sign(best[best != 0]), abs=1e-4)
    assert np.abs(slopes[best == 0]).max() < 0.08


def test_censoring_weights_give_kaplan_and_meiers_share():
    _, _, event, time, weights = tied(1)
    known = weights * censoring_weights(survival_array(event, time), weights, 20)
    share = np.average(event & (time <= 20), weights=known)
    assert 1 - share == pytest.approx(naive.kaplan_meier(event, time, weights, 20))


def test_a_folds_residuals_owe_nothing_to_its_test_rows():
    X, y = cohort(60)
    data = prepare_problem(X, y, Rows(), Declared()).data
    train, test = data.split(np.arange(40), np.arange(40, 60))
    event, time = y["died"].to_numpy(), y["months"].to_numpy()
    expected = [
        naive.cumulative_hazard(event[:40], time[:40], np.zeros(40), np.ones(40), at) for at in time
    ]
    assert np.append(train.y, test.y) == pytest.approx(event - np.array(expected))


@pytest.mark.parametrize("groups", [False, np.arange(200) // 2])
def test_folds_share_out_rare_events(groups):
    X, y = cohort(200)
    y["died"] = np.arange(200) % 20 == 0
    data = prepare_problem(X, y, Rows(groups), Declared()).data
    assert [y["died"][fold.test].sum() for fold in make_folds(data)] == [2] * 5


def test_the_estimate_and_the_curves_follow_from_the_out_of_fold_predictions():
    result = plain_cox(*cohort(150, 3, tied=True), n_folds=5, repeats=1)
    frame = result.out_of_fold.assign(actual=lambda own: own["actual"] == 1)
    scores = [
        naive.concordance(*(own[c].to_numpy() for c in ("actual", "duration", "risk")), [1] * 150)
        for _, own in frame.groupby("fold")
    ]
    assert result.estimate["selected"]["mean"] == pytest.approx(np.mean(scores))
    found = result.to_dict()["charts"]["kaplan_meier"]
    high, rows = found["groups"][2], frame.nlargest(50, "risk")
    event, time = rows["actual"].to_numpy(), rows["duration"].to_numpy()
    wanted = [naive.kaplan_meier(event, time, np.ones(50), at) for at in high["times"]]
    assert high["survival"] == pytest.approx(wanted, abs=1e-5)
    assert high["at_risk"] == [(time >= tick).sum() for tick in found["ticks"]]


@pytest.mark.parametrize("model", ["auto", "forest", "xgboost", "svm"])
def test_every_model_predicts_about_the_true_chance_of_survival(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 2))).add_prefix("c")
    y = outcomes(X["c0"], rng)
    result = evaluate(
        Univariate(n_features_to_select=2), X[:800], y[:800], model=model, horizon=15, n_folds=0
    )
    truth = np.exp(-15 / 20 * np.exp(X["c0"][800:]))
    errors = result.selector.predict_survival(X[800:])[:, 0] - truth
    assert abs(errors.mean()) < 0.04
    assert errors.var() < 0.4 * truth.var()
