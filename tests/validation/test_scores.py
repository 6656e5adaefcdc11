import numpy as np
import pytest
from sklearn import metrics

from featsieve.core.count import within_one_error
from featsieve.evaluation.stability import stability_index
from featsieve.validation.held_out import HeldOut
from featsieve.validation.intervals import Estimate, share_interval
from featsieve.validation.metrics import METRICS
from tests.samples import dataset


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_metrics_match_scikit_learn(n_classes):
    rng = np.random.default_rng(n_classes)
    y, weights = rng.integers(0, n_classes, 200), rng.uniform(0.2, 2, 200)
    votes = rng.multinomial(7, np.ones(n_classes) / n_classes, 200) + np.eye(n_classes)[y] * 2
    columns = slice(1, None) if n_classes == 2 else slice(None)
    truth = np.eye(n_classes)[y][:, columns]
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, votes[:, columns], sample_weight=weights),
        "average_precision": metrics.average_precision_score(
            truth, votes[:, columns], sample_weight=weights
        ),
        "accuracy": metrics.accuracy_score(y, votes.argmax(1), sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(
            y, votes.argmax(1), sample_weight=weights
        ),
    }
    for name, value in expected.items():
        assert METRICS[name].score(y, votes, weights) == pytest.approx(value)


def test_numeric_metrics_match_scikit_learn():
    y, noise, weights = np.random.default_rng(0).random((3, 50))
    arguments = (y, (y + noise)[:, None], weights)
    assert METRICS["r2"].score(*arguments) == pytest.approx(
        metrics.r2_score(y, y + noise, sample_weight=weights)
    )
    assert METRICS["neg_mean_absolute_error"].score(*arguments) == pytest.approx(
        -np.average(noise, weights=weights)
    )


def test_the_bootstrap_of_an_auc_has_delongs_variance():
    rng = np.random.default_rng(0)
    y = (np.arange(600) < 200) * 1
    scores = rng.normal(size=600) + y
    wins = scores[y == 1, None] > scores[y == 0]
    expected = wins.mean(axis=1).var(ddof=1) / 200 + wins.mean(axis=0).var(ddof=1) / 400
    held_out = HeldOut(np.arange(600), np.column_stack([-scores, scores]), y)
    estimate = Estimate.of([held_out], METRICS["roc_auc"], dataset(scores[:, None], y))
    assert estimate.scores == pytest.approx([wins.mean()])
    assert estimate.draws.var() == pytest.approx(expected, rel=0.25)


def test_wilsons_interval_matches_newcombes_example():
    assert share_interval(81 / 263, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_stability_equals_kunchevas_index_for_sets_of_one_size():
    rng = np.random.default_rng(0)
    sets = [np.append([0, 1], 2 + rng.permutation(18)[:3]) for _ in range(6)]
    shared = [len(set(a) & set(b)) for at, a in enumerate(sets) for b in sets[:at]]
    assert stability_index(sets, 20) == pytest.approx((np.mean(shared) * 20 - 25) / (5 * 15))
    assert stability_index([sets[0]] * 3, 20) == 1
    assert stability_index([np.arange(20)] * 3, 20) is None


def test_a_size_that_fails_in_one_fold_is_no_tie():
    scores = np.array([[1, 1, 0.5, 1, 1], [1] * 5, [1] * 5])
    assert within_one_error(scores).tolist() == [False, True, True]


def test_the_sizes_within_one_standard_error():
    luck = np.array([-0.1, 0.0, 0.1, 0.05])
    scores = luck + np.array(
        [[0.7] * 4, [0.78] * 4, [0.83, 0.76, 0.82, 0.77], [0.8] * 4, [0.79] * 4]
    )
    assert within_one_error(scores).tolist() == [False, False, True, True, False]
