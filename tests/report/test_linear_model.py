"""A reader who has only the printed model gets the predictions of `predict`."""

import re
from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from featsieve import Univariate, evaluate
from featsieve.report.linear_model import describe_linear_model

NAME = r"""('[^']*'|"[^"]*")"""


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n_rows).round(),
            "seen at": 1.7e9 + rng.normal(0, 50, n_rows),
            "crp": rng.lognormal(size=n_rows),
            "arm": rng.choice(["drug", "placebo", "low 'dose'"], n_rows, p=[0.2, 0.5, 0.3]),
            "sex": rng.choice(["F", "M"], n_rows),
            "site": rng.choice([f"site {letter}" for letter in map(chr, range(200, 240))], n_rows),
        }
    )
    signal = X["age"] / 10 + (X["seen at"] - 1.7e9) / 50 + (X["arm"] == "drug") + (X["sex"] == "F")
    X["crp"] = X["crp"].mask(rng.random(n_rows) < 0.1, -999)
    for name, share in {"age": 0.1, "arm": 0.1, "sex": 0.003}.items():
        X[name] = X[name].mask(rng.random(n_rows) < share)
    return X, signal + 2 * X["age"].isna() - X["arm"].isna() + rng.normal(size=n_rows)


def sums_by_hand(text, X):
    X = X.copy()
    for name, code in re.findall(rf"In {NAME}, (\S+) counts as missing", text):
        X[literal_eval(name)] = X[literal_eval(name)].replace(literal_eval(code), np.nan)
    assert "A level that is not listed counts as missing." in text
    listed = {}
    for name, level in re.findall(rf"if {NAME} is {NAME}", text):
        listed.setdefault(literal_eval(name), []).append(literal_eval(level))
    for name, levels in listed.items():
        X[name] = X[name].where(X[name].isin(levels))
    total = 0
    for numbers, term in re.findall(r"^((?: +[+-][\d.e+-]+)+)  (.*)$", text, re.MULTILINE):
        if term == "intercept":
            values = np.ones(len(X))
        elif found := re.fullmatch(rf"× {NAME} \(imputed if missing: (\S+)\)", term):
            values = X[literal_eval(found[1])].fillna(float(found[2]))
        elif found := re.fullmatch(rf"if {NAME} is missing", term):
            values = X[literal_eval(found[1])].isna()
        else:
            name, level, remark = re.fullmatch(rf"if {NAME} is {NAME}(.*)", term).groups()
            cells = X[literal_eval(name)]
            values = (cells == literal_eval(level)) | (cells.isna() & ("imputed" in remark))
        total = total + np.outer(values, np.array(numbers.split(), float))
    return total


def printed(y_of, model, **options):
    X, signal = patients(900, 0)
    selector = Univariate(n_features_to_select=1.0, categorical="site", **options)
    result = evaluate(selector, X, y_of(signal), groups=False, model=model, n_folds=2)
    new = patients(400, 1)[0]
    new.loc[:4, "arm"], new.loc[5:9, "crp"], new.loc[10, "age"] = "unheard of", np.nan, 900
    text = "\n".join(describe_linear_model(result.summary()))
    return text, sums_by_hand(text, new), result.selector, new


pytestmark = [
    pytest.mark.filterwarnings("ignore::featsieve.errors.DriftWarning"),
    pytest.mark.filterwarnings("ignore::featsieve.errors.GuessWarning"),
]


@pytest.mark.parametrize("model", ["logistic", "auto"])
def test_two_classes(model):
    text, sums, selector, new = printed(lambda s: np.where(s > 8, "ill", "well"), model)
    assert "log-odds of 'ill'" in text
    assert "+0  if 'arm' is 'placebo' (the reference level" in text
    risk, threshold = expit(sums[:, 0]), float(re.search(r"is 'ill' from (\S+) on", text)[1])
    np.testing.assert_allclose(risk, selector.predict_proba(new)[:, 0], atol=1e-4)
    assert ((risk >= threshold) == (selector.predict(new) == "ill")).all()


def test_many_classes():
    text, sums, selector, new = printed(lambda s: np.digitize(s, [6, 9]), "logistic")
    probabilities = softmax(sums, axis=1)
    np.testing.assert_allclose(probabilities, selector.predict_proba(new), atol=1e-4)
    divisors = np.array(re.findall(r"'\d' (0\.\d+)", text.split("divided by:")[1]), float)
    assert ((probabilities / divisors).argmax(axis=1) == selector.predict(new)).all()


@pytest.mark.parametrize("model", ["logistic", "auto"])
def test_a_number(model):
    text, sums, selector, new = printed(lambda signal: signal, model)
    limits = re.search(r"held within (\S+) to (\S+)\.$", text)
    assert bool(limits) == (model == "auto")
    by_hand = sums[:, 0].clip(*map(float, limits.groups())) if limits else sums[:, 0]
    np.testing.assert_allclose(by_hand, selector.predict(new), atol=1e-3)


def test_a_time_to_an_event():
    def follow_up(signal):
        return pd.DataFrame({"event": signal.index % 4 > 0, "time": np.exp(8 - signal)})

    text, sums, selector, new = printed(follow_up, "logistic")
    time, baseline = re.search(r"Survival at (\S+) is (\S+) to the power", text).groups()
    predicted = selector.saved_.predictions(new)
    np.testing.assert_allclose(sums[:, 0], predicted["risk"], atol=1e-3)
    survival = float(baseline) ** np.exp(sums[:, 0])
    np.testing.assert_allclose(survival, predicted[f"survival_at_{time}"], atol=1e-3)
