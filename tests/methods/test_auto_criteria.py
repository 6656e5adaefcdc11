"""The classifier, the ridge, the search for pairs and the count of effective rows."""

import math

import numpy as np
import pandas as pd
import pytest

from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from featsieve.methods.auto import kernel_classifier, ridge_gains
from featsieve.methods.auto.pairs import interacting_pairs
from featsieve.stats.effective_rows import design_effect, effective_rows, evened_weights
from featsieve.stats.ranks import unit_ranks
from tests.naive.auto import ridge_loss, vote_nats
from tests.samples import planted, subjects


def dataset(X, y, **rows):
    return prepare_problem(X, y, Rows(**rows), Declared()).data


def mixed_frame(rng, n_rows):
    frame = pd.DataFrame(rng.uniform(size=(n_rows, 3)), columns=["a", "b", "c"])
    return frame.assign(d=rng.choice(list("wxyz"), n_rows))


def pairs_of(data):
    found = interacting_pairs(data, np.arange(data.n_columns), np.random.default_rng(0))
    return [{data.table.names[column] for column in pair[1:]} for pair in found]


def test_positions_are_ranks_that_ties_share():
    data = dataset(np.array([[0.0], [1.5], [1.5], [6.0]]), [0, 1, 0, 1])
    np.testing.assert_allclose(unit_ranks(data.table), [[0.125, 0.5, 0.5, 0.875]])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_classifier_matches_its_slow_twin(n_classes):
    rng = np.random.default_rng(n_classes)
    X = mixed_frame(rng, 90)
    y = (X["a"] * n_classes + (X["d"] == "w")).astype(int) % n_classes
    data = dataset(X, y, groups=np.arange(90) // 2, weights=rng.uniform(0.5, 2, 90))
    places, per_row = unit_ranks(data.table).T, evened_weights(data) * effective_rows(data)

    def slow(columns, halvings, sharpness):
        width = kernel_classifier.WIDEST * math.sqrt(4) / 2**halvings
        rows = (data.y, data.weights, data.units, per_row)
        return vote_nats(
            places[:, columns], data.table.categorical[columns], *rows, width, sharpness
        )

    classifier, columns = kernel_classifier.KernelClassifier.of(data, rng), np.arange(4)
    fit = classifier.fit(columns)
    settings = [
        (at, power)
        for at in range(kernel_classifier.N_WIDTHS)
        for power in kernel_classifier.SHARPNESSES[::2]
    ]
    assert fit.nats == pytest.approx(slow(columns, *fit[:2]), abs=1e-3)
    assert fit.nats > max(slow(columns, *setting) for setting in settings) - 1e-3
    without = [slow(np.delete(columns, column), *fit[:2]) for column in columns]
    np.testing.assert_allclose(fit.nats - classifier.gains(columns, fit), without, atol=1e-3)


def test_a_lone_column_gains_all_that_the_classifier_knows():
    x = np.random.default_rng(0).normal(size=300)
    classifier, column = (
        kernel_classifier.KernelClassifier.of(dataset(x[:, None], x), np.random.default_rng(0)),
        np.arange(1),
    )
    fit = classifier.fit(column)._replace(halvings=kernel_classifier.N_WIDTHS - 1)
    assert classifier.gains(column, fit) == pytest.approx([fit.nats])


def test_a_sample_of_references_scores_all_rows_much_alike(monkeypatch):
    data, columns = dataset(*planted(900, 3)), np.arange(3)
    by_all = kernel_classifier.KernelClassifier.of(data, np.random.default_rng(0)).fit(columns)
    monkeypatch.setattr(kernel_classifier, "MOST_PAIRS", 0)
    monkeypatch.setattr(kernel_classifier, "FEWEST_REFERENCES", 400)
    by_some = kernel_classifier.KernelClassifier.of(data, np.random.default_rng(0)).fit(columns)
    assert by_some.nats == pytest.approx(by_all.nats, rel=0.05)


def test_ridge_gains_match_refitting_without_each_column():
    rng = np.random.default_rng(0)
    X = mixed_frame(rng, 200)
    y = (X["a"] - 0.3 * X["b"] + 0.4 * (X["d"] == "x") + 0.2 * rng.normal(size=200)).to_numpy()
    terms, owners = pd.get_dummies(X, dtype=float).to_numpy(), np.array([0, 1, 2, 3, 3, 3, 3])
    losses = [ridge_loss(terms[:, owners != j], y, ridge_gains.PENALTY_ROWS) for j in range(5)]
    expected = (200 * np.log(np.divide(losses[:4], losses[4])) - np.bincount(owners)) / 2
    found = ridge_gains.Ridge.of(dataset(X, y)).gains(np.arange(4))
    np.testing.assert_allclose(found, expected)


def test_groups_count_as_one_row_only_if_they_share_their_target():
    X, y, groups = subjects(40, 5)
    assert effective_rows(dataset(X, y, groups=False)) == pytest.approx(200)
    assert effective_rows(dataset(X, y, groups=groups)) == pytest.approx(40)
    assert design_effect(dataset(X, np.arange(200) % 2, groups=groups)) == 1


@pytest.mark.parametrize("numeric", [False, True])
def test_pairs_are_found_across_strips(numeric):
    X, _ = planted(600, 300, 0)
    y = X[:, 3] * X[:, 290] + np.sign(X[:, 40]) * (X[:, 41] ** 2 - 1)
    found = pairs_of(dataset(X, y if numeric else y > 0))
    assert {"x3", "x290"} in found[:2]
    assert {"x40", "x41"} in found[:2]


def test_main_effects_of_correlated_columns_are_no_interaction():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(1000, 1)) + rng.uniform(size=(1000, 12))
    assert pairs_of(dataset(X, X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=1000))) == []
