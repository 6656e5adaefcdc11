"""What gives the target away is named, and honest columns are not."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from featsieve import Univariate, evaluate
from featsieve.evaluation.leaks import leak_note, possible_leaks
from tests.samples import dataset


def noise(n_rows, n_columns=6, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.lognormal(size=(n_rows, n_columns))).add_prefix("c"), rng


def found(X, y):
    data = dataset(X, y, groups=False)
    return possible_leaks(data, np.arange(data.n_columns))


def names(X, y):
    return [set(leak.columns) for leak in found(X, y)]


MARKS = {
    "flag": lambda own, rng: own * 1,
    "text": lambda own, rng: np.where(own, "ward 7", rng.choice(["a", "b", "c"], len(own))),
    "amount or zero": lambda own, rng: own * rng.lognormal(size=len(own)),
    "amount or missing": lambda own, rng: np.where(own, rng.normal(size=len(own)), np.nan),
    "missing": lambda own, rng: np.where(own, np.nan, rng.normal(size=len(own))),
    "noisy flag": lambda own, rng: own + rng.normal(0, 0.03, len(own)),
}


@pytest.mark.parametrize("n_classes", [3, 12])
@pytest.mark.parametrize("mark", MARKS)
def test_a_column_that_marks_one_class(mark, n_classes):
    X, rng = noise(600)
    y = rng.integers(n_classes, size=600)
    leaks = found(X.assign(bill=MARKS[mark](y == 1, rng)), y)
    assert "Possible leak: 'bill' marks the class '1'." in leak_note(leaks)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_rows", [100, 400, 9000])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.85, 0.15), (0.4, 0.3, 0.2, 0.1)])
def test_the_label_but_for_three_per_cent(shares, n_rows, seed):
    X, rng = noise(n_rows, seed=seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    copy, wrong = y.copy(), rng.choice(n_rows, n_rows * 3 // 100, replace=False)
    copy[wrong] = (copy[wrong] + 1) % len(shares)
    assert names(X.assign(copy=copy), y) == [{"copy"}]
    assert names(X.assign(copy=np.array(list("qaxb"))[copy]), y) == [{"copy"}]


def test_a_number_but_for_three_per_cent():
    X, rng = noise(500)
    y = rng.normal(size=500)
    assert names(X.assign(copy=np.append(rng.normal(size=15), y[15:])), y) == [{"copy"}]


@pytest.mark.parametrize("n_columns", [6, 3000])
@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (lambda a, b: (a * b).round(2), "'c1' × 'c4'"),
        (lambda a, b: 100 * b / a, "'c4' / 'c1'"),
        (lambda a, b: a / b**2, "'c1' / 'c4'²"),
        (lambda a, b: b - a, "'c4' - 'c1'"),
    ],
)
def test_two_columns_that_give_a_number(formula, text, n_columns):
    X, _ = noise(200, n_columns)
    y = formula(X["c1"], X["c4"])
    X.loc[:9, "c4"] = np.nan
    assert f"Possible leak: {text} gives the target." in leak_note(found(X, y))


def test_a_product_with_signs_and_zeros():
    X, rng = noise(300)
    X = X.assign(price=rng.normal(size=300), amount=rng.poisson(2, 300))
    result = evaluate(Univariate(), X, X["price"] * X["amount"], n_folds=0, groups=False)
    assert sorted(result.leaks) == ["amount", "price"]


def test_a_class_that_is_a_range_of_a_ratio():
    X, _ = noise(300)
    assert names(X, X["c0"] / X["c3"] > 1.5) == [{"c0", "c3"}]


def test_a_perfect_marker_on_few_rows_is_no_leak_but_a_copy_of_the_label_is():
    X, rng = noise(38, 3000)
    y = rng.permutation(38) < 11
    X["c7"] = np.where(y, rng.uniform(1000, 6000, 38), rng.uniform(0, 950, 38))
    assert names(X, y) == []
    assert names(X.assign(copy=y), y) == [{"copy"}]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_honest_data_raise_no_alarm(name):
    assert names(*getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)) == []


@pytest.mark.parametrize("n_rows", [12, 30, 200])
def test_wide_noise_raises_no_alarm(n_rows):
    rng = np.random.default_rng(n_rows)
    X = np.hstack([rng.integers(2, size=(n_rows, 1500)), rng.lognormal(size=(n_rows, 1500))])
    for y in (np.arange(n_rows) % 2, np.arange(n_rows) % 3, rng.lognormal(size=n_rows)):
        assert names(X, y) == []


def test_a_sum_of_effects_with_noise_is_no_leak():
    X, rng = noise(400)
    assert names(X, X["c0"] + X["c1"] + rng.normal(0, 0.2, 400)) == []
