"""What is printed describes the saved model, whatever the input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from featsieve import InputError, MICGiniSVM, ReliefF, Univariate, compare, evaluate
from featsieve.data.levels import with_training_levels
from tests.samples import dataset, planted, subjects


def ordered_codes(n_rows, rng):
    """Most codes occur once, and their sort order follows the class."""
    y = rng.integers(0, 2, n_rows)
    codes = [f"K{code:05}" for code in (3000 * y + rng.integers(0, 4000, n_rows))]
    return pd.DataFrame({"code": codes, "x": rng.normal(size=n_rows) + 0.5 * y}), y


def test_a_fold_knows_no_more_of_unseen_levels_than_the_saved_model():
    rng = np.random.default_rng(0)
    selector = Univariate(n_features_to_select=2, force="code")
    result = evaluate(selector, *ordered_codes(400, rng), test=ordered_codes(2000, rng))
    assert result.estimate["selected"]["low"] < result.test["score"]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_encoded_as_its_training_rows_alone_would_be(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.choice([*"abcdefgh", None], (24, 3)), columns=list("pqr"))
    frame["x"], y = rng.normal(size=24), np.arange(24) % 2
    whole = dataset(frame, y, categorical=list("pqr"), groups=False).table
    train, test = with_training_levels(whole.take(np.arange(12)), whole.take(np.arange(12, 24)))
    alone = Univariate(force=list("pqrx"), categorical=list("pqr")).fit(frame[:12], y[:12], False)
    for table, rows in ((train, frame[:12]), (test, frame[12:])):
        expected = alone.selection_.features(rows)
        np.testing.assert_array_equal(table.values, expected.values[:, np.argsort(expected.names)])


@pytest.mark.parametrize("n_folds", [0, 5])
@pytest.mark.parametrize("model", ["forest", "logistic"])
def test_probabilities_on_wide_noise_are_not_sure(model, n_folds):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3000)), np.arange(80) % 2
    result = evaluate(Univariate(n_features_to_select=15), X, y, model=model, n_folds=n_folds)
    probabilities = result.selector.predict_proba(rng.normal(size=(500, 3000)))
    assert np.quantile(probabilities.max(axis=1), 0.95) < 0.8


@pytest.mark.parametrize("sensitivity", [None, 0.9])
def test_the_intervals_hold_the_saved_models_scores_on_new_rows(sensitivity):
    def draw(n_rows, seed):
        rng = np.random.default_rng(seed)
        y = (rng.random(n_rows) < 0.3) * 1
        return rng.normal(size=(n_rows, 8)) + np.outer(y, [0.8, 0.6, *[0] * 6]), y

    (new, truth), held, widths = draw(5000, 99), [], []
    for seed in range(12):
        selector = Univariate(n_features_to_select=2)
        result = evaluate(selector, *draw(400, seed), model="logistic", sensitivity=sensitivity)
        called, point = result.selector.predict(new), result.summary()["operating_point"]
        auc = roc_auc_score(truth, result.selector.predict_proba(new)[:, 1])
        for real, interval in (
            (auc, result.estimate["selected"]),
            (recall_score(truth, called), point["sensitivity"]),
            (recall_score(truth, called, pos_label=0), point["specificity"]),
        ):
            held.append(interval["low"] <= real <= interval["high"])
        widths.append(result.estimate["selected"]["high"] - result.estimate["selected"]["low"])
    assert np.mean(held) >= 0.85
    assert np.median(widths) < 1.3 * 3.92 * 0.027  # DeLong's standard error here


def test_compare_keeps_together_what_any_selector_does():
    X, y, groups = subjects(40, 5)
    frame = pd.DataFrame(X + np.random.default_rng(0).normal(0, 9, X.shape)).add_prefix("f")
    frame["chart"] = np.where(groups < 20, groups, np.arange(200) + 100)
    plain, told = Univariate(n_features_to_select=2), ReliefF(identifier="chart")
    for selectors in ([plain, told], [told, plain]):
        for evaluation in compare(selectors, frame, y, repeats=1).evaluations.values():
            assert evaluation.summary()["groups"] == 120


@pytest.mark.parametrize("n_columns", [2, 12])
def test_training_rows_are_refused_as_a_test_set_of_categories(n_columns):
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.choice(list("abc"), (200, n_columns))) for _ in range(2)]
    y, selector = np.arange(200) % 2, Univariate(n_features_to_select=1)
    assert evaluate(selector, frames[0], y, test=(frames[1], y), n_folds=0).test["low"] < 0.6
    with pytest.raises(InputError, match="are training rows"):
        evaluate(selector, frames[0], y, test=(frames[0], y), n_folds=0)


def test_a_generator_as_seed_repeats_under_threads():
    X, y = planted(200, 30, shift=0.5)

    def run(n_jobs):
        selector = MICGiniSVM(n_features_to_select=4, random_state=np.random.RandomState(1))
        result = evaluate(selector, X, y, model="forest", repeats=1, n_jobs=n_jobs)
        return result.estimate, list(result.selector.scores_)

    assert run(1) == run(4)


def test_the_chain_is_evaluated_with_its_own_model():
    result = evaluate(MICGiniSVM(n_features_to_select=2), *planted(), n_folds=2, repeats=1)
    assert result.estimate["model"] == "balanced-svm"


@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy"])
def test_a_few_mistyped_labels_hardly_move_the_score(metric):
    X, y = planted(500)
    labels = np.array(["ill", "well", "wel", "illl"])
    typed = labels[np.where(np.arange(500) < 6, 2 + np.arange(500) % 2, y)]
    clean, result = (
        evaluate(Univariate(n_features_to_select=2), X, own, metric=metric)
        for own in (labels[y], typed)
    )
    assert result.estimate["selected"]["mean"] > clean.estimate["selected"]["mean"] - 0.04
    assert any("mistyped" in note for note in result.notes)
