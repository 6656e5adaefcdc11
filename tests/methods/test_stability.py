import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest

from featsieve import InputError, ReliefF, StabilitySelection, Univariate
from tests.samples import planted, subjects


def test_a_foreign_selector_gives_the_same_shares_as_ours():
    X, y = planted(100, 30, 3, shift=0.7)
    ours, theirs = (
        StabilitySelection(selector=inner, n_splits=10).fit(X, y)
        for inner in (Univariate(n_features_to_select=4), SelectKBest(k=4))
    )
    np.testing.assert_array_equal(ours.scores_, theirs.scores_)
    np.testing.assert_array_equal(ours.get_support(), ours.scores_ >= 0.75)
    assert ours.scores_.sum() == pytest.approx(4)
    assert ours.details_["expected_false"] == pytest.approx(4**2 / (0.5 * 30))


def test_it_finds_what_the_inner_selector_can():
    X, _ = planted(400, 10, 0)
    selector = StabilitySelection(selector=ReliefF(n_features_to_select=3), n_splits=10)
    assert set(selector.fit(X, X[:, 2] * X[:, 5] > 0).selected_) == {"x2", "x5"}


def test_noise_stays_within_the_bound():
    selector = StabilitySelection(n_splits=20).fit(*planted(100, 500, 0))
    assert len(selector.selected_) <= selector.details_["expected_false"]


def test_halves_are_complementary_and_keep_groups_whole():
    X, y, groups = subjects(20, 4)
    seen = []

    def record(X, y):
        seen.append(X[:, 0].astype(int))
        return np.arange(X.shape[1])

    selector = StabilitySelection(selector=SelectKBest(record, k=1), n_splits=3, n_jobs=1)
    selector.fit(np.column_stack([groups + 0.5, X]), y, groups)
    assert len(seen) == 6
    for first, second in zip(seen[::2], seen[1::2], strict=True):
        assert not set(first) & set(second)
        assert len(first) == len(second) == 40


def test_table_settings_on_the_inner_selector_are_refused():
    with pytest.raises(InputError, match=r"force is set on the inner .* StabilitySelection"):
        StabilitySelection(selector=ReliefF(force=[0])).fit(*planted())
