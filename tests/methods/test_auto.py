"""What `AutoSelector` promises beyond the common suite."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.noise_quality import SHAPES, TARGETS
from featsieve import AutoSelector, evaluate, read_table
from featsieve.methods.auto.ranking import SHORTLIST
from tests.samples import clinic, planted, planted_frame, subjects


def kept(X, y, count="auto", **rows):
    return set(AutoSelector(n_features_to_select=count).fit(X, y, **rows).selected_)


@pytest.mark.parametrize(
    "name",
    [
        "2way.tsv.gz",
        "2way-3class.txt",
        "2way-missing.tsv.gz",
        "2way-mixed.tsv.gz",
        "2way-regression.tsv.gz",
        "xor3.txt.gz",
        "2way-1000.txt.gz",
    ],
)
def test_gametes_interactions_are_kept(data_dir, name):
    frame = read_table(data_dir / "gametes" / name, target="last")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    true = {column for column in X if not column.startswith("N")}
    found = kept(X, y, 2 if "1000" in name else "auto")
    assert true <= found
    assert len(found) <= len(true) + 2


def test_a_pair_is_found_among_many_columns_beside_a_main_effect():
    X, _ = planted(500, 600, 0)
    selector = AutoSelector(n_features_to_select=3).fit(X, 2 * X[:, 7] * X[:, 400] + X[:, 90] > 0)
    assert set(selector.selected_) == {"x7", "x90", "x400"}
    assert set(selector.details_["pairs"][0]["columns"]) == {"x7", "x400"}


def test_a_three_way_parity_is_found():
    X = np.random.default_rng(0).integers(0, 2, (400, 15))
    assert kept(X, X[:, [1, 5, 11]].sum(axis=1) % 2) == {"x1", "x5", "x11"}


def test_categories_interact_whatever_the_order_of_their_levels():
    codes = np.random.default_rng(0).integers(0, 6, (500, 8))
    X = pd.DataFrame(np.array(list("abcdef"))[codes]).add_prefix("c")
    assert kept(X, (codes[:, 2] + codes[:, 6]) % 2, 2) == {"c2", "c6"}


def test_a_weaker_column_goes_before_copies_of_a_strong_one():
    rng = np.random.default_rng(0)
    X, y = planted(500, 12, 1)
    X[:, 1:6] = X[:, :1] + 0.1 * rng.normal(size=(500, 5))
    X[:, 6] += y
    assert "x6" in kept(X, y, 2)


def test_a_forced_column_makes_its_copy_redundant():
    X, y = planted_frame(n_rows=500, n_informative=1)
    X = X.assign(copy=X["c0"] + 0.1 * X["c7"], c1=X["c1"] + y)
    assert AutoSelector(n_features_to_select=2, force="copy").fit(X, y).selected_ == ["copy", "c1"]


def test_a_number_with_straight_bent_and_joint_effects():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(400, 30))
    friedman = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    y = friedman + 10 * X[:, 3] + 5 * X[:, 4] + rng.normal(size=400)
    assert kept(X, y) == {"x0", "x1", "x2", "x3", "x4"}


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "target"),
    [
        (100, 5000, lambda at: at % 2),
        (300, 50, lambda at: at % 10 == 0),
        (300, 50, lambda at: at % 12),
        (200, 100, np.sin),
    ],
)
def test_nothing_beats_chance_in_noise(n_rows, n_columns, target):
    X, _ = planted(n_rows, n_columns, 0)
    selector = AutoSelector().fit(X, target(np.arange(n_rows)))
    assert selector.selected_ == []
    assert any("Nothing beats chance" in note for note in selector.notes_)
    assert selector.explain()["reason"].str.contains("chance").all()


@pytest.mark.parametrize("shape", SHAPES)
def test_noise_of_any_shape_is_noise(shape):
    rng = np.random.default_rng(0)
    tables = [(SHAPES[shape](rng, (120, 28)), target(rng, 120)) for target in TARGETS.values()]
    assert sum(bool(kept(pd.DataFrame(X), y)) for X, y in tables) <= 1


def test_a_real_column_is_found_among_skewed_noise():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(300, 100))
    assert kept(np.exp(1.5 * logs), np.exp(logs[:, 7] + rng.normal(size=300))) == {"x7"}


def test_the_shared_skewed_noise_keeps_nothing(data_dir):
    X = read_table(data_dir / "failing" / "skewed-noise.csv")
    assert kept(X.drop(columns="y"), X["y"]) == set()


def test_a_small_class_raises_few_false_alarms():
    y = np.arange(300) < 20
    assert sum(bool(kept(planted(300, 12, 0, seed=seed)[0], y)) for seed in range(20)) <= 1


def test_columns_that_only_identify_subjects_are_noise():
    X, y, groups = subjects()
    assert kept(X, y, groups=groups) == set()
    assert AutoSelector().fit(X, y, groups=False).selected_ != []


def test_time_order_and_mixed_kinds():
    assert kept(*clinic(), time="row") == {"marker", "smoker"}


def test_tall_tables_are_sampled_and_keep_a_rare_class():
    X, _ = planted(25_000, 6, 0)
    assert kept(X, X[:, 1] * X[:, 4] > 5, 2) == {"x1", "x4"}


def test_counts_nest_and_scores_follow_ranks():
    X, y = planted(n_columns=SHORTLIST + 30)
    few, many = (AutoSelector(n_features_to_select=n).fit(X, y) for n in (3, SHORTLIST + 10))
    assert many.selected_[:3] == few.selected_
    assert (np.diff(many.scores_[np.argsort(many.ranking_)]) <= 0).all()
    assert [line["name"] for line in many.details_["shortlist"]] == many.selected_[:SHORTLIST]


def causes_among_echoes(seed):
    """Six causes. Every other column shares a factor with them, and has no effect."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 150)) + 0.8 * rng.normal(size=(300, 1))
    return X, X[:, :6] @ [1, 1, 1, 1, -1, 0.8] + rng.normal(size=300)


@pytest.mark.parametrize("count", ["auto", 15])
def test_causes_are_confirmed_and_their_echoes_are_not(count):
    selector = AutoSelector(n_features_to_select=count).fit(*causes_among_echoes(0))
    assert set(selector.confirmed_) == {f"x{at}" for at in range(6)}
    table = selector.explain()
    assert set(table["column"][table["confirmed"]]) == set(selector.confirmed_)
    assert count != "auto" or len(selector.selected_) <= 8


def test_columns_that_show_nothing_alone_are_found():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    X = 40 * rng.normal(size=(120, 1)) + rng.normal(size=(120, 80))
    X[:, 30] += 4 * y
    assert "x30" in kept(X, y)


def test_a_column_that_predicts_only_by_being_missing_is_found():
    X, y = planted(400, 20, 0)
    X[np.random.default_rng(1).random(400) < np.where(y, 0.6, 0.1), 4] = np.nan
    assert kept(X, y) == {"x4"}


def test_neither_seed_nor_row_order_decides_the_answer():
    X, y = planted(90, 600, 40, shift=0.8)
    sets = []
    for seed in range(3):
        rows = np.random.default_rng(seed).permutation(90)
        sets.append(set(AutoSelector(random_state=seed).fit(X[rows], y[rows]).selected_))
    assert max(map(len, sets)) <= 1.5 * min(map(len, sets))
    assert len(set.intersection(*sets)) >= 0.6 * len(set.union(*sets))


def test_dearer_columns_are_fewer():
    X, y = planted(300, 80, 40, shift=0.6)
    sizes = [len(AutoSelector(column_cost=c).fit(X, y).selected_) for c in (0.003, 0.05, 0.3)]
    assert sizes[0] > sizes[1] > sizes[2] > 0


@pytest.mark.parametrize(
    ("name", "target", "least"), [("meats", "fat", 0.94), ("coffee", "Coffee Type", 0.95)]
)
def test_spectra(data_dir, name, target, least):
    X = read_table(data_dir / "spectra" / f"{name}.csv", target=target)
    y = X.pop(target)
    assert evaluate(AutoSelector(), X, y, repeats=1).estimate["selected"]["mean"] >= least


def test_many_weak_columns_pass_together():
    assert len(kept(*planted(200, 1500, 400, shift=0.12))) > 5
