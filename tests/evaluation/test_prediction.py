import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from featsieve import InputError, ReliefF, evaluate, load
from featsieve.core.drift import DriftWatch
from featsieve.models.catalogue import MODELS
from tests.samples import clinic

KEEP_ALL = ReliefF(n_features_to_select=1.0)


def rare_outcome(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3)) * [10, 0.1, 1] + [50, 0, 0]
    truth = expit(-2.8 + 0.15 * (X[:, 0] - 50) - 8 * X[:, 1])
    return X, rng.random(n_rows) < truth, truth


@pytest.mark.parametrize("model", sorted(MODELS.keys() - {"cox"}))
def test_probabilities_are_calibrated_at_the_real_shares(model):
    X, y, _ = rare_outcome(1200, 0)
    selector = evaluate(KEEP_ALL, X, y, model=model, n_folds=3).selector
    new, _, truth = rare_outcome(3000, 1)
    predicted = selector.predict_proba(new)[:, 1]
    assert predicted.mean() == pytest.approx(truth.mean(), abs=0.02)
    for fifth in np.argsort(predicted).reshape(5, -1):
        assert predicted[fifth].mean() == pytest.approx(truth[fifth].mean(), abs=0.05)


@pytest.mark.parametrize("model", sorted(MODELS.keys() - {"cox"}))
@pytest.mark.parametrize("target", ["two", "three", "number"])
def test_a_loaded_model_predicts_the_same(tmp_path, model, target):
    X, y = clinic(120)
    y = {
        "two": y,
        "three": y.where(X["age"] < 60, "old"),
        "number": X["marker"] * 2.0 + X["age"] / 9,
    }[target]
    X = X.assign(pulse=X["pulse"].mask(X["age"] < 25))
    selector = evaluate(KEEP_ALL, X, y, model=model, n_folds=0).selector
    selector.save(tmp_path / "selection.json")
    loaded, new = load(tmp_path), X.iloc[:, ::-1].assign(extra="unused")
    np.testing.assert_array_equal(loaded.predict(new), selector.predict(X))
    if target == "number":
        assert np.corrcoef(loaded.predict(new), y)[0, 1] > 0.9
    else:
        np.testing.assert_allclose(loaded.predict_proba(new), selector.predict_proba(X), atol=1e-12)
        assert loaded.classes_.tolist() == sorted(set(y))
        assert np.mean(loaded.predict(new) == y) > 0.75


def test_a_stated_sensitivity_holds_on_new_rows():
    X, y, _ = rare_outcome(3000, 0)
    result = evaluate(KEEP_ALL, X, y, model="logistic", sensitivity=0.95)
    new, new_y, _ = rare_outcome(20_000, 1)
    assert result.selector.predict(new)[new_y].mean() == pytest.approx(0.95, abs=0.03)
    point = result.to_dict()["operating_point"]
    assert point["sensitivity"]["low"] < 0.95 < point["sensitivity"]["high"]


def test_coefficients_are_in_the_columns_units_and_reproduce_the_probabilities():
    X, y, _ = rare_outcome(8000, 0)
    X = pd.DataFrame(X, columns=["age", "dose", "noise"]).assign(arm=np.resize(list("abc"), 8000))
    result = evaluate(KEEP_ALL, X, y, model="logistic")
    weights = pd.Series(result.to_dict()["coefficients"]["True"])
    assert weights[["age", "dose"]].tolist() == pytest.approx([0.15, -8], rel=0.15)
    design = pd.get_dummies(X, prefix_sep="=", dtype=float).assign(**{"(intercept)": 1.0})
    np.testing.assert_allclose(expit(design @ weights), result.selector.predict_proba(X)[:, 1])


def test_a_selection_without_a_model_does_not_predict():
    selector = ReliefF(n_features_to_select=2).fit(*clinic())
    assert not hasattr(selector, "predict")
    with pytest.raises(InputError, match="no model"):
        selector.saved_.predict(clinic()[0])


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda X: X, None),
        (lambda X: X.assign(sex=X["sex"].str.lower()), None),
        (
            lambda X: X.assign(sex=X["sex"].replace("F", "Female")),
            "'sex' has the new level 'Female'",
        ),
        (lambda X: X.assign(age=X["age"] * 12), "'age' is outside its training range, 20 to 79"),
        (lambda X: X.assign(pulse=X["pulse"].mask(X["age"] > 60)), "'pulse' has missing values in"),
    ],
)
def test_drift_names_what_changed(change, finding):
    watch = DriftWatch(ReliefF(n_features_to_select=1.0).fit(*clinic()).selection_)
    new = change(clinic(seed=1)[0])
    watch.see(new[:100])
    watch.see(new[100:])
    assert [text[: len(finding or "")] for text in watch.findings()] == [finding] * bool(finding)


def test_predicting_in_python_warns_of_drift_and_names_the_value():
    X, y = clinic()
    selector = evaluate(ReliefF(n_features_to_select=1.0), X, y, model="logistic").selector
    X.loc[X.index[3], "age"] = 560
    for predict in (selector.predict, selector.predict_proba):
        with pytest.warns(UserWarning, match=r"'age' is outside .* in 1 of .* as far as 560\."):
            predict(X)


def test_one_wild_row_does_not_flatten_the_probabilities():
    X = np.random.default_rng(0).normal(size=(300, 1))
    y = X[:, 0] + np.random.default_rng(1).normal(0, 0.5, 300) > 0
    X[np.argmax(y)] = -50
    selector = evaluate(KEEP_ALL, X, y, model="logistic").selector
    low, high = selector.predict_proba([[-2.0], [2.0]])[:, 1]
    assert (low < 0.2, high > 0.8) == (True, True)
