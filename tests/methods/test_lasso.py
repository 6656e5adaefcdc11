import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, LassoLars, LogisticRegression, lars_path
from sklearn.preprocessing import StandardScaler, scale

from featsieve import InputError, LassoSelector
from featsieve.data.rows import Rows
from featsieve.methods.lasso import selector as selector_module
from featsieve.methods.lasso import tuning
from featsieve.methods.lasso.losses import LogisticLoss, MultinomialLoss, SquaredLoss
from featsieve.methods.lasso.path import entry_scores
from featsieve.methods.lasso.support import minimise_within_signs

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.GuessWarning")


def simulate(n_rows, n_columns, n_classes=0, seed=0):
    """Correlated columns in mixed units, of which the first four are causes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)) + 0.5 * rng.normal(size=(n_rows, 1))
    weights = np.array([np.roll([2.0, -1.5, 1.0, -1.0], k) for k in range(max(n_classes, 1))])
    linear = X[:, :4] @ weights.T + rng.normal(size=(n_rows, len(weights)))
    y = linear.argmax(axis=1) if n_classes else 7 * linear[:, 0] + 100
    return X * rng.uniform(0.1, 50, n_columns) + 20, y


def coefficients(selector, n_outputs=1):
    found = np.zeros((selector.n_features_in_, n_outputs))
    for name, terms in selector.details_["coefficients"].items():
        found[int(name[1:])] = terms[0]
    return found.T


def dataset(X, y, **parameters):
    return LassoSelector(**parameters)._prepare_data(X, y, Rows(None, None, None)).data


def test_the_docstring_example_runs():
    assert doctest.testmod(selector_module)[:2] == (0, 4)


@pytest.mark.parametrize("shape", [(200, 15), (40, 120)])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
@pytest.mark.parametrize("weighted", [False, True])
def test_least_squares_agrees_with_scikit_learn(shape, l1_ratio, weighted):
    X, y = simulate(*shape)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y)) if weighted else None
    standard = StandardScaler().fit(X, sample_weight=weights).transform(X)
    peer = ElasticNet(0.8, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**5).fit(standard, y, weights)
    ours = LassoSelector(alpha=0.8, l1_ratio=l1_ratio).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(coefficients(ours)[0], peer.coef_, atol=1e-4)
    np.testing.assert_array_equal(ours.get_support(), peer.coef_ != 0)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
@pytest.mark.parametrize("balanced", [False, True])
def test_logistic_regression_agrees_with_scikit_learn(n_classes, l1_ratio, balanced):
    X, y = simulate(150, 20, n_classes)
    weights = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
    standard = StandardScaler().fit(X, sample_weight=weights).transform(X)
    peer = LogisticRegression(C=1 / (0.02 * weights.sum()), solver="saga", tol=1e-9, max_iter=9999)
    peer.set_params(l1_ratio=l1_ratio, random_state=0)
    if peer.get_params().get("penalty") == "l2":  # before scikit-learn 1.8
        peer.set_params(penalty="elasticnet")
    peer.fit(standard, y, weights)
    ours = LassoSelector(alpha=0.02, l1_ratio=l1_ratio).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(coefficients(ours, len(peer.coef_)), peer.coef_, atol=1e-4)
    np.testing.assert_array_equal(ours.get_support(), peer.coef_.any(axis=0))


def spectra(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    amounts = rng.normal(size=(n_rows, 6))
    peaks = np.exp(-(((np.linspace(0, 1, 60) - np.linspace(0, 1, 6)[:, None]) / 0.4) ** 2))
    return amounts @ peaks + 1e-3 * rng.normal(size=(n_rows, 60)), amounts


def test_nearly_collinear_columns_agree_with_least_angle_regression():
    X, amounts = spectra(80)
    ours = LassoSelector(alpha=1e-3).fit(X, amounts[:, 2])
    peer = LassoLars(1e-3).fit(scale(X), amounts[:, 2])
    np.testing.assert_allclose(coefficients(ours)[0], peer.coef_, atol=1e-2)
    assert not any("converge" in note for note in ours.notes_)


def test_classes_among_nearly_collinear_columns_converge():
    X, amounts = spectra(90)
    ours = LassoSelector(alpha=1e-4).fit(X, amounts[:, :5].argmax(axis=1))
    assert ours.selected_
    assert not any("converge" in note for note in ours.notes_)


@pytest.mark.parametrize("seed", range(5))
def test_an_exact_step_is_optimal_on_what_it_leaves_nonzero(seed):
    rng = np.random.default_rng(seed)
    lines, slopes, start = rng.normal(size=(12, 30)), 5 * rng.normal(size=12), rng.normal(size=12)
    hessian, penalised = lines @ lines.T, np.arange(12) > 1
    new = minimise_within_signs(hessian, slopes, start, penalised, 8.0, 0.5)
    left = slopes + hessian @ (new - start) + (8.0 * np.sign(new) + 0.5 * new) * penalised
    assert (new == 0).any()
    assert (new * start >= 0)[penalised].all()
    np.testing.assert_allclose(left[new != 0], 0, atol=1e-7)


@pytest.mark.parametrize("kind", ["squared", "logistic", "multinomial"])
def test_derivatives_match_finite_differences(kind):
    rng = np.random.default_rng(0)
    weights, y = rng.uniform(size=6), np.arange(6) % 3
    loss = {
        "squared": SquaredLoss(rng.normal(size=(2, 6)), weights),
        "logistic": LogisticLoss(y % 2, weights),
        "multinomial": MultinomialLoss(y, 3, weights),
    }[kind]
    linear = rng.normal(size=(loss.n_outputs, 6))
    nudge = np.zeros_like(linear)
    nudge[0, 4] = 1e-5
    here, up, down = loss(linear), loss(linear + nudge), loss(linear - nudge)
    second = (up.gradient - down.gradient)[:, 4] / 2e-5
    assert here.gradient[0, 4] == pytest.approx((up.value - down.value) / 2e-5, abs=1e-6)
    assert here.curvature[0, 4] == pytest.approx(second[0], abs=1e-6)
    if here.coupling is not None:
        np.testing.assert_allclose(-here.coupling[0, 4] * here.coupling[1:, 4], second[1:])


@pytest.mark.parametrize("seed", range(3))
def test_a_fixed_count_follows_the_order_of_entry(seed):
    X, y = simulate(300, 30, seed=seed)
    alphas, order, _ = lars_path(scale(X), y - y.mean(), method="lasso", max_iter=4)
    ours = LassoSelector(n_features_to_select=4).fit(X, y)
    assert set(ours.get_support(indices=True)) == set(order)
    np.testing.assert_allclose(ours.scores_[order], alphas[:4] / alphas[0], rtol=0.08)


def test_a_forced_column_is_not_penalised():
    X, y = simulate(200, 10)
    ours = LassoSelector(alpha=1000, force=[7]).fit(X, y)
    assert ours.selected_ == ["x7"]
    assert coefficients(ours)[0, 7] == pytest.approx(np.polyfit(scale(X[:, 7]), y, 1)[0], abs=1e-4)


def test_a_forced_column_that_separates_the_classes_leaves_nothing_to_add():
    X, y = simulate(100, 10, 2)
    X[:, 9] = y + np.linspace(0, 0.5, 100)
    assert LassoSelector(force=[9]).fit(X, y).selected_ == ["x9"]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_sparse_and_dense_tables_give_the_same_model(n_classes):
    X, y = simulate(200, 25, n_classes)
    X[:, 1:] = np.where(X[:, 1:] > np.quantile(X[:, 1:], 0.8, axis=0), X[:, 1:], 0)
    X[:, 0] += 1e6
    X[::9, 2] = np.nan
    one, other = (LassoSelector(alpha=0.03).fit(table, y) for table in (X, sparse.csr_array(X)))
    n_outputs = 3 if n_classes == 3 else 1
    np.testing.assert_allclose(
        coefficients(one, n_outputs), coefficients(other, n_outputs), 0, 1e-4
    )


def test_a_category_is_kept_for_one_of_its_levels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=list("abcde"))
    frame["site"], frame["other"] = rng.choice(list("pqrstu"), (2, 400))
    y = 3 * (frame["site"] == "s") + frame["a"] + rng.normal(size=400)
    frame.loc[::10, ["a", "other"]] = np.nan
    selector = LassoSelector().fit(frame, y)
    assert set(selector.selected_[:2]) == {"site", "a"}
    assert "other" not in selector.selected_
    assert np.max(selector.details_["coefficients"]["site"]) > 0.8


def test_the_tuned_penalty_can_be_passed_back_and_ignores_the_targets_unit():
    X, y = simulate(120, 40)
    tuned = LassoSelector(l1_ratio=0.5).fit(X, y)
    again = LassoSelector(**{key: tuned.details_[key] for key in ("alpha", "l1_ratio")}).fit(X, y)
    np.testing.assert_allclose(coefficients(again), coefficients(tuned), atol=0.02)
    assert LassoSelector(l1_ratio=0.5).fit(X, 1e6 * y).selected_ == tuned.selected_


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_most_noise_tables_keep_nothing(n_classes):
    kept = []
    for seed in range(20):
        X, y = simulate(80, 100, n_classes, seed)
        kept.append(len(LassoSelector().fit(X[:, 4:], y[::-1]).selected_))
    assert kept.count(0) >= 14


def test_grouped_folds_give_no_credit_for_identifying_the_group():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 8)
    X = rng.normal(size=(40, 60))[groups] + 0.1 * rng.normal(size=(320, 60))
    y = rng.normal(size=40)[groups]
    assert min(LassoSelector().fit(X, y, groups).details_["losses"]) > 0.8
    assert min(LassoSelector().fit(X, y, groups=False).details_["losses"]) < 0.1


def test_folds_of_unequal_difficulty_do_not_widen_the_error():
    difficulty = np.array([1.0, 10.0, 100.0])
    assert tuning.within_one_error(np.outer([1.0, 0.8, 0.7, 0.75], difficulty)) == 2


def test_a_class_of_one_row_does_not_disturb_the_penalty():
    X, y = simulate(200, 20, 2)
    y[0] = 2
    assert LassoSelector().fit(X, y).get_support()[:2].all()


@pytest.mark.parametrize("parameters", [{"l1_ratio": 0.0}, {"alpha": 0.0}, {"alpha": np.inf}])
def test_a_penalty_that_cannot_select_is_refused(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        LassoSelector(**parameters).fit(*simulate(30, 5))


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_entry_scores_rank_the_causes_first(n_classes):
    data = dataset(*simulate(400, 300, n_classes))
    scores = entry_scores(data, 20)
    assert set(np.argsort(-scores)[:4]) == {0, 1, 2, 3}
    assert scores.max() == pytest.approx(1)
    assert scores.min() >= 0
    np.testing.assert_array_equal(scores, entry_scores(data, 20))


def test_entry_scores_find_a_column_that_matters_only_given_another():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 200)), rng.normal(size=300)
    X[:, 0] = y + X[:, 1]
    assert set(np.argsort(-entry_scores(dataset(X, y), 20))[:2]) == {0, 1}
