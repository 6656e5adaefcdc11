"""Rows that are not independent are found from the data, and no others."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter
from sklearn.datasets import make_blobs

from featsieve import ReliefF, Univariate, evaluate
from featsieve.data.kinds import Declared
from featsieve.data.problem import prepare_problem
from featsieve.data.rows import Rows
from tests.samples import dataset


def repeated(n_subjects=60, rows_each=5, n_columns=20, noise=0.35, seed=0, shuffled=True):
    """`rows_each` is a count, or the range from which each subject's is drawn."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(*rows_each, n_subjects) if isinstance(rows_each, tuple) else rows_each
    subject = np.repeat(np.arange(n_subjects), sizes)
    subject = rng.permutation(subject) if shuffled else subject
    X = rng.normal(size=(n_subjects, n_columns))[subject]
    X = pd.DataFrame(X + noise * rng.normal(size=X.shape)).add_prefix("f")
    return X, (rng.permutation(n_subjects) % 2)[subject], subject


def share_whole(groups, subject):
    """The share of subjects whose rows are all in one group."""
    return pd.Series(groups).groupby(subject).nunique().eq(1).mean()


def posed(X, y, **declared):
    return prepare_problem(X, y, Rows(), Declared(**declared))


def series(n_rows, n_columns, memory, seed):
    draws = np.random.default_rng(seed).normal(size=(n_rows, n_columns + 1))
    values = lfilter([1], [1, -memory], draws, axis=0)
    return values[:, 1:], values[:, 0]


@pytest.mark.parametrize("kind", ["normal", "flags", "sparse", "categories", "missing"])
@pytest.mark.parametrize("n_copies", [1, 6])
def test_copies_share_a_group(kind, n_copies):
    rng = np.random.default_rng(n_copies)
    X, y = rng.normal(size=(200, 40)), np.arange(200) < 25
    source = rng.permutation(np.append(np.arange(200), np.tile(np.arange(25), n_copies)))
    X = {
        "normal": X[source, :3],
        "flags": X[source] > 0,
        "sparse": sparse.csr_array(X * (X > 0.8))[source],
        "categories": pd.DataFrame(np.array(list("abcde"))[np.argsort(X)[source, :12] % 5]),
        "missing": np.where(X > 1, np.nan, X)[source],
    }[kind]
    groups = dataset(X, y[source]).groups
    assert share_whole(groups, source) == 1
    assert len(np.unique(groups)) == 200


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_subjects": 20, "rows_each": 30},
        {"n_subjects": 150, "rows_each": 2},
        {"n_subjects": 100, "rows_each": (1, 9)},
        {"n_columns": 4, "noise": 0.03},
        {"n_columns": 300, "noise": 1.0},
        {"n_subjects": 24, "rows_each": 3},
        {"n_subjects": 6000, "rows_each": 4, "noise": 0.15},
    ],
    ids=str,
)
def test_near_copies_share_a_group_without_an_id(options):
    X, y, subject = repeated(**options)
    groups = dataset(np.exp(X), y).groups
    assert share_whole(groups, subject) >= 0.95
    assert len(np.unique(groups)) >= 0.75 * (subject.max() + 1)


def test_a_rare_class_that_was_copied_with_jitter_is_found():
    rng = np.random.default_rng(0)
    source = np.append(np.arange(900), np.tile(np.arange(20), 3))
    X = rng.normal(size=(900, 12))[source] + 0.05 * rng.normal(size=(len(source), 12))
    assert share_whole(dataset(X, source < 20).groups, source) == 1


@pytest.mark.parametrize("codes", ["consecutive", "scattered", "text"])
@pytest.mark.parametrize("rows_each", [4, (2, 8)], ids=str)
@pytest.mark.parametrize("noise", [0.3, 1.5])
def test_an_id_of_any_name_is_the_group_and_no_candidate(codes, rows_each, noise):
    X, y, subject = repeated(rows_each=rows_each, noise=noise)
    rng = np.random.default_rng(1)
    X["age"] = rng.integers(20, 80, 60)[subject]
    X["chart"] = {
        "consecutive": subject + 100,
        "scattered": rng.choice(10**6, 60, replace=False)[subject],
        "text": [f"A{at:03}" for at in subject],
    }[codes]
    problem = posed(X, y)
    assert share_whole(problem.data.groups, subject) == 1
    assert len(np.unique(problem.data.groups)) == 60
    assert "chart" not in problem.data.table.names
    assert "age" in problem.data.table.names


def test_a_measurement_that_is_fixed_per_subject_stays_a_candidate():
    X, y, subject = repeated(noise=1.0, rows_each=(3, 7))
    X["age"] = np.random.default_rng(1).integers(20, 95, 60)[subject]
    data = dataset(X, y)
    assert share_whole(data.groups, subject) == 1
    assert "age" in data.table.names


@pytest.mark.parametrize("index", ["repeating", "two levels", "visit first", "restarting"])
def test_an_index_that_tells_subjects_apart_is_the_group(index):
    X, y, subject = repeated(noise=5.0, shuffled=False)
    visit = np.arange(len(y)) % 5
    X.index = {
        "repeating": subject,
        "two levels": pd.MultiIndex.from_arrays([subject, visit]),
        "visit first": pd.MultiIndex.from_arrays([visit, [f"s{at}" for at in subject]]),
        "restarting": visit,
    }[index]
    groups = dataset(X, y).groups
    assert (share_whole(groups, subject), len(np.unique(groups))) == (1, 60)


@pytest.mark.parametrize(("n_subjects", "rows_each"), [(70, (2, 7)), (12, (65, 90))])
def test_the_runs_of_a_restarting_counter_are_groups(n_subjects, rows_each):
    X, y, subject = repeated(n_subjects, rows_each, noise=1.6, shuffled=False)
    X["step"] = X.groupby(subject).cumcount() + 1
    groups = dataset(X, y).groups
    assert (share_whole(groups, subject), len(np.unique(groups))) == (1, n_subjects)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("memory", [0.9, 1.0])
def test_unrelated_series_show_no_skill(memory, seed):
    X, y = series(500, 10, memory, seed)
    result = evaluate(ReliefF(n_features_to_select=5), X, y)
    assert result.estimate["selected"]["mean"] < 0.05
    assert any("as in a series" in note for note in result.notes)


def test_a_shuffled_series_is_found_by_its_dates():
    X, y = series(400, 6, 0.8, 0)
    frame = pd.DataFrame(X).assign(day=pd.date_range("2020-01-01", periods=400))
    order = np.random.default_rng(0).permutation(400)
    groups = dataset(frame.iloc[order], y[order]).groups
    assert np.count_nonzero(np.diff(groups[np.argsort(order)])) < 50


def independent_tables(seed):
    rng = np.random.default_rng(seed)
    common = rng.normal(size=(600, 1))
    X = common + rng.normal(size=(600, 12))
    number = X[:, :3].sum(axis=1) + rng.normal(size=600)
    y, level = number > 0, np.digitize(common[:, 0], [-1, -0.3, 0.3, 1])
    yield "plain", X, y
    for name, order in {
        "class": np.argsort(y, kind="stable"),
        "number": np.argsort(number),
        "column": np.argsort(X[:, 0]),
        "class, then column": np.lexsort((X[:, 0], y)),
        "level": np.argsort(-level, kind="stable"),
    }.items():
        target = y if "class" in name else number
        yield f"sorted by {name}", np.column_stack([X, level])[order], target[order]
    for n_columns in (2, 5, 9, 14):
        yield f"{n_columns} flags", rng.random((600, n_columns)) < 0.3, y
    yield "related flags", X > 0.5, y
    yield "whole numbers", (X * 8 + 50).round(), y
    yield "few whole numbers", (X[:, :3] * 3).round(), y
    yield "skewed", np.exp(2 * X), number
    yield "a curve", np.hstack([np.sin(common * k) for k in range(1, 6)]), y
    yield "mostly missing", np.where(rng.random(X.shape) < 0.6, np.nan, X), y
    yield "many levels", pd.DataFrame(X).assign(town=rng.integers(0, 80, 600).astype(str)), y
    yield "hours", pd.DataFrame(X).assign(hour=np.arange(600) % 24), y
    for n_clusters, n_classes in [(2, 2), (10, 2), (40, 40), (60, 20)]:
        blobs, cluster = make_blobs(600, 10, centers=n_clusters, shuffle=False, random_state=seed)
        order = np.argsort(cluster % n_classes + rng.random(600))
        yield f"{n_clusters} clusters", blobs[order], (cluster % n_classes)[order].astype(str)


@pytest.mark.parametrize("seed", range(4))
def test_independent_rows_are_left_alone(seed):
    grouped = [name for name, X, y in independent_tables(seed) if dataset(X, y).groups is not None]
    assert grouped == []


def test_the_finding_is_noted_and_can_be_turned_off():
    X, y, _ = repeated()
    selector = Univariate(n_features_to_select=10)
    honest, inflated = evaluate(selector, X, y), evaluate(selector, X, y, groups=False)
    assert honest.estimate["selected"]["low"] < 0.5 < 0.9 < inflated.estimate["selected"]["mean"]
    assert any("60 sets" in note and "groups=False" in note for note in honest.notes)


def test_found_groups_ask_nothing_of_a_test_set():
    X, y, _ = repeated()
    new, new_y, _ = repeated(seed=1)
    result = evaluate(Univariate(n_features_to_select=3), X, y, test=(new, new_y), n_folds=0)
    assert result.test["low"] < 0.5
