"""Out-of-fold predictions, their calibration and net benefit, and the same for a test set."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from featsieve import Univariate, evaluate, select_file
from featsieve.validation.calibration import Forecasts
from tests.samples import clinic, planted_frame


def run(X, y, **options):
    return evaluate(Univariate(n_features_to_select=2), X, y, model="logistic", **options)


def textbook_calibration(happened, probability):
    odds = logit(probability)
    return {
        "brier": metrics.brier_score_loss(happened, probability),
        "slope": LogisticRegression(C=1e9, tol=1e-9).fit(odds[:, None], happened).coef_[0, 0],
        "intercept": brentq(lambda shift: expit(odds + shift).sum() - happened.sum(), -9, 9),
    }


def test_the_table_gives_the_estimate_the_calibration_and_the_decision_curve():
    X, y = clinic()
    result = run(X, y)
    table, summary = result.out_of_fold, result.to_dict()
    own = ["row", "repeat", "fold", "actual", "prediction", "probability_ill", "probability_well"]
    assert list(table) == own
    assert table["row"].tolist() == 2 * list(range(1, 301))
    assert table["actual"].tolist() == 2 * y.tolist()
    folds = [part for _, part in table.groupby(["repeat", "fold"])]
    aucs = [metrics.roc_auc_score(f["actual"] == "ill", f["probability_ill"]) for f in folds]
    assert aucs == pytest.approx(summary["validation"]["fold_scores"])
    ill, risk = (table["actual"] == "ill").to_numpy(), table["probability_ill"].to_numpy()
    assert summary["calibration"] == pytest.approx(textbook_calibration(ill, risk), abs=1e-3)
    curve = summary["charts"]["decision_curve"]
    benefits = [
        np.mean((risk >= cut) * np.where(ill, 1, -cut / (1 - cut))) for cut in curve["thresholds"]
    ]
    assert curve["model"] == pytest.approx(benefits, abs=1e-4)
    assert curve["all"][0] == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.2, 0), (3, 0), (1, -4)])
def test_a_known_miscalibration_is_recovered(slope, shift):
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 3, 20_000)
    happened = rng.random(len(odds)) < expit(slope * odds + shift)
    found = Forecasts(expit(odds), happened, np.ones(len(odds))).slope_and_intercept()
    assert found[0] == pytest.approx(slope, rel=0.07)
    assert slope != 1 or found[1] == pytest.approx(shift, abs=0.1)


def test_separable_rows_and_certain_probabilities_stay_finite():
    probability = np.array([0, 0.1, 0.4, 0.6, 1])
    assert np.isfinite(
        Forecasts(probability, probability > 0.5, np.ones(5)).slope_and_intercept()
    ).all()


def test_a_number_and_many_classes():
    X, y = planted_frame()
    result = run(X.drop(columns="c2"), X["c0"] + X["c2"])
    table = result.out_of_fold
    assert list(table)[-2:] == ["actual", "prediction"]
    slope = np.polyfit(table["prediction"], table["actual"], 1)[0]
    bias = (table["actual"] - table["prediction"]).mean()
    assert result.calibration == pytest.approx({"brier": None, "slope": slope, "intercept": bias})
    result = run(X, np.array(list("zam"))[y + (X["c1"] > 2)])
    table = result.out_of_fold
    errors = table.filter(like="probability_").to_numpy() - pd.get_dummies(table["actual"])
    assert result.calibration["brier"] == pytest.approx((errors**2).sum(axis=1).mean())


def test_a_test_set_gets_the_same_figures():
    new, new_y = clinic(seed=1)
    result = run(*clinic(), test=(new, new_y))
    ill, called = (new_y == "ill").to_numpy(), result.selector.predict(new) == "ill"
    assert result.test["sensitivity"]["mean"] == pytest.approx(called[ill].mean())
    assert result.test["specificity"]["mean"] == pytest.approx(1 - called[~ill].mean())
    assert result.test["sensitivity"]["low"] < called[ill].mean() - 0.03
    expected = textbook_calibration(ill, result.selector.predict_proba(new)[:, 0])
    assert result.test["calibration"] == pytest.approx(expected, abs=1e-3)


def test_the_file_names_each_row_though_some_were_left_out(tmp_path):
    X, y = clinic(120)
    table = X.assign(patient_id=[f"=P{at:03}" for at in range(1, 121)], w=1.0, y=y)
    table.iloc[[0, 7], -1], table.iloc[[3, 50], -2] = None, 0
    table.to_csv(tmp_path / "t.csv", index=False)
    options = {"target": "y", "weight": "w", "method": "univariate", "out": tmp_path / "r"}
    select_file(tmp_path / "t.csv", **options)
    written = pd.read_csv(tmp_path / "r/out_of_fold.csv")
    assert set(written["row"]) == set(range(1, 121)) - {1, 8, 4, 51}
    assert written["patient_id"].tolist() == [f"'=P{row:03}" for row in written["row"]]
    assert written["actual"].tolist() == y.iloc[written["row"] - 1].tolist()
    select_file(tmp_path / "t.csv", **options, no_evaluate=True, overwrite=True)
    assert not (tmp_path / "r/out_of_fold.csv").exists()
    assert json.loads((tmp_path / "r/summary.json").read_text())["calibration"] is None
