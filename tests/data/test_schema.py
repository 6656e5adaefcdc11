import numpy as np
import pandas as pd
import pytest

from featsieve import GuessWarning, Univariate, load


def test_each_reason_has_its_code_and_keeps_it_when_saved(tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    signal = y + rng.normal(0, 0.3, 100)
    columns = {
        "among_the_best": signal,
        "duplicate": signal,
        "ranked_below_the_cut": rng.normal(size=100),
        "forced": rng.normal(size=100),
        "constant": 3.0,
        "empty": np.nan,
        "identifier": [f"p{at}" for at in rng.permutation(100)],
        "date": pd.date_range("2020-01-01", periods=100),
        "group_column": np.arange(100) // 4,
        "weight_column": rng.uniform(1, 2, 100),
    }
    selector = Univariate(n_features_to_select=2, force="forced")
    with pytest.warns(GuessWarning):
        selector.fit(pd.DataFrame(columns), y, groups="group_column", sample_weight="weight_column")
    selector.save(tmp_path / "selection.json")
    for explained in (selector.explain(), load(tmp_path).explain()):
        assert explained["reason_code"].tolist() == explained["column"].tolist()


def test_rows_of_weight_zero_leave_no_trace_in_a_saved_column():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), np.arange(60) % 2
    X[:10], weights = 3 * X[:10], np.arange(60) >= 10
    weighted = Univariate(n_features_to_select=2).fit(X, y, sample_weight=weights * 1.0)
    without = Univariate(n_features_to_select=2).fit(X[weights], y[weights])
    assert weighted.selection_.columns == without.selection_.columns
