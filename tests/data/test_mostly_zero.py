"""Short lines for mostly-zero columns must give what the full columns give."""

import numpy as np
import pytest
from scipy import sparse

from featsieve import LocalLDA
from featsieve.data import mostly_zero
from featsieve.stats import mic, mic_scores
from featsieve.stats.maximal_information.null import mic_against_target
from featsieve.stats.maximal_information.ties import tie_patterns
from tests.samples import dataset


def sparse_table(n_classes, seed=0):
    """Flags, counts and signed values of many densities, some linked to the class."""
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, 400, p=rng.dirichlet(np.full(n_classes, 6.0)))
    values = [np.ones((400, 8)), rng.integers(1, 5, (400, 8)), rng.normal(size=(400, 8))]
    shares = rng.uniform(0.01, 0.15, 24) * (1 + (y[:, None] == 0) * (np.arange(24) % 2))
    return np.hstack(values) * (rng.random((400, 24)) < shares), y, rng


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_mic_of_mostly_zero_columns_is_that_of_each_pair(n_classes, container):
    X, y, _ = sparse_table(n_classes)
    assert mostly_zero.is_mostly_zero(dataset(X, y).table).sum() > 15
    np.testing.assert_allclose(mic_scores(container(X), y), [mic(x, y) for x in X.T], atol=1e-11)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_mic_null_is_the_same_with_weights_and_groups(n_classes, monkeypatch):
    X, y, rng = sparse_table(n_classes)
    data = dataset(X, y, weights=rng.uniform(0.2, 2, 400), groups=np.arange(400) // 2)
    short = mic_against_target(data)
    monkeypatch.setattr(mostly_zero, "LEAST_ZEROS", 2)
    np.testing.assert_allclose(short, mic_against_target(data), atol=1e-8)


def test_columns_share_a_tie_pattern_only_if_their_runs_are_alike():
    runs = [[90, 6, 4], [90, 6, 4], [90, 4, 6], [90, 10], [4, 90, 6], [90, 6, 4], [90, 6]]
    starts = [0, 0, 0, 0, -1, 7, 0]
    X = np.full((100, 7), np.nan)
    for column, (sizes, start) in enumerate(zip(runs, starts, strict=True)):
        X[: sum(sizes), column] = np.repeat(start + np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).permuted(X, axis=0)
    patterns = tie_patterns(dataset(X, np.arange(100) % 2).table, roughly=False)
    assert patterns[0] == patterns[1] == patterns[5]
    assert len(set(patterns)) == 5


@pytest.mark.parametrize("criterion", ["adjusted", "bounded"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_local_lda_finds_the_same_scores_and_clusters(n_classes, criterion, monkeypatch):
    X, y, rng = sparse_table(n_classes)
    selector = LocalLDA(n_features_to_select=3, criterion=criterion)
    weights = rng.uniform(0.2, 2, 400)

    def findings():
        selector.fit(X, y, sample_weight=weights)
        lines = [selector.block_details(f"x{at}")["directions"][0] for at in range(24)]
        sizes = [[cluster["rows"] for cluster in line["clusters"]] for line in lines]
        return selector.scores_, sizes, [np.sum(line["histograms"], 1).tolist() for line in lines]

    scores, *shapes = findings()
    monkeypatch.setattr(mostly_zero, "LEAST_ZEROS", 2)
    full_scores, *full_shapes = findings()
    np.testing.assert_allclose(scores, full_scores, atol=1e-7)
    assert shapes == full_shapes
