import jax
import numpy as np
import pytest
from scipy.special import expit, log_softmax

from featsieve.methods.fused_relieff import networks, training
from featsieve.methods.fused_relieff.examples import HELD_OUT_ROWS
from featsieve.methods.fused_relieff.networks import Batch, Objective
from featsieve.methods.fused_relieff.pretraining import pretrained_network
from featsieve.methods.fused_relieff.settings import Settings

SETTINGS = Settings(1, 2, 0.2, 0.01, 0.55, True, True, 0)
GROUPS, EVEN = training.GROUPS_PER_STACK, np.log(np.float32([0.5, 0.5]))
IMPORTANCE = np.full((GROUPS, 8), 0.25, np.float32)


def stack(rng):
    spreads = np.float32([1, 0.4, 0.3, 0.2, 0, 0, 0, 0])
    return rng.standard_normal((GROUPS, HELD_OUT_ROWS, 8), np.float32) * spreads


def pretrained(inputs, objective, rng):
    rows = rng.integers(HELD_OUT_ROWS, size=(2, training.PRETRAINING_STEPS, training.BATCH_ROWS))
    return pretrained_network(inputs, IMPORTANCE, rows, SETTINGS, objective, rng)


def test_the_joint_loss_is_the_formula():
    rng = np.random.default_rng(0)
    inputs, objective = stack(rng), Objective(0.1, 0.3, 0.6, 0.02, EVEN)
    network = pretrained(inputs, objective, rng)
    labels = np.eye(2, dtype=np.float32)[rng.integers(2, size=HELD_OUT_ROWS)]
    rows = rng.integers(HELD_OUT_ROWS, size=(training.STEPS_PER_ROUND, training.BATCH_ROWS))
    batches = Batch(inputs[:, rows], labels[rows], np.full(rows.shape, 1 / 64, np.float32))
    held_out = Batch(inputs, labels, np.full(HELD_OUT_ROWS, 1 / HELD_OUT_ROWS, np.float32))
    state = networks.fresh_state(network)
    network, _, losses = jax.device_get(
        networks.tune(network, state, IMPORTANCE, batches, held_out, objective)
    )

    (e1, e2, e3), (d1, d2, d3), (entry, inner, outer, scores) = network
    first = expit(e1(inputs))
    second = expit(e2(first))
    code = e3(second)
    error = 0.25 * ((d3(expit(d2(expit(d1(code))))) - inputs) ** 2).sum(axis=2).mean(axis=1)
    means = np.concatenate([first, second], axis=2).mean(axis=1)
    kl = (0.1 * np.log(0.1 / means) + 0.9 * np.log(0.9 / (1 - means))).sum(axis=1)
    unit = np.maximum(entry(code) + outer(np.maximum(inner(entry(code)), 0)), 0)
    entropy = -(labels * log_softmax(scores(unit), axis=2)).sum(axis=2).mean(axis=1)
    expected = 0.6 * (error + 0.3 * kl) + 0.4 * entropy / np.log(2)
    np.testing.assert_allclose(losses.joint, expected, rtol=1e-4)


@pytest.mark.parametrize("rho", [0.05, 0.5])
def test_pretraining_gives_sparse_layers_and_a_code_of_the_main_axis(rho):
    rng = np.random.default_rng(1)
    inputs = stack(rng)
    first, second, last = pretrained(inputs, Objective(rho, 1.0, 1.0, 0.02, EVEN), rng).encoder
    hidden = expit(first(inputs))
    # The layers start at 0.2, so only the penalty can have moved them.
    assert abs(hidden.mean() - rho) < abs(0.2 - rho) * 0.75
    code = last(expit(second(hidden)))
    assert np.corrcoef(code.ravel(), inputs[:, :, 0].ravel())[0, 1] > 0.9


def test_rows_of_one_subject_are_one_piece_of_evidence():
    gains, weights = np.repeat([[0.5, -0.3]], 50, axis=1), np.full(100, 0.01)
    assert training._beats_chance(gains, weights, np.arange(100)).all()
    assert not training._beats_chance(gains, weights, np.arange(100) // 50).any()
