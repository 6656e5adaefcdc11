import numpy as np
import pytest

from featsieve.data.problem import Declared, prepare_problem
from featsieve.data.rows import Rows
from featsieve.methods.fused_relieff.examples import (
    HELD_OUT_ROWS,
    MOST_TRAINING_ROWS,
    choose_examples,
)
from featsieve.methods.fused_relieff.settings import Settings

SETTINGS = Settings(1, 2, 0.2, 0.01, 0.55, True, True, 0)


def examples_of(y, **rows):
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    examples = choose_examples(prepare_problem(X, y, Rows(**rows), Declared()).data, SETTINGS)
    return examples, *np.split(examples.rows, [examples.n_training])


def test_no_subject_is_on_both_sides():
    subjects = np.arange(200) // 5
    _, train, held_out = examples_of(subjects % 2, groups=subjects)
    assert len(held_out) == 40
    assert not set(subjects[train]) & set(subjects[held_out])


def test_with_time_the_latest_rows_are_held_out():
    _, train, held_out = examples_of(np.arange(90) % 2, time="row")
    assert train.max() < held_out.min()


def test_thinning_keeps_the_rare_class_and_the_class_shares():
    y = (np.arange(20_000) % 100 == 0).astype(int)
    examples, train, held_out = examples_of(y)
    assert (len(train), len(held_out)) == (MOST_TRAINING_ROWS, HELD_OUT_ROWS)
    assert y[examples.rows].sum() == 200
    assert np.average(y[examples.rows], weights=examples.weights) == pytest.approx(0.01)
    assert np.average(y[examples.rows], weights=examples.joint_weights) == pytest.approx(0.5)


def test_a_mostly_constant_numeric_target_has_two_bands():
    y = np.where(np.arange(100) < 90, 0.0, np.linspace(0.1, 1, 100))
    examples, *_ = examples_of(y)
    assert (examples.labels == (y[examples.rows] > 0)).all()
