"""Every method judges columns by what they add to the covariates."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.feature_selection import SelectKBest

from featsieve import AutoSelector, InputError, StabilitySelection, Univariate, load
from featsieve.data.table import Table
from featsieve.stats.adjustment.basis import Basis
from featsieve.stats.adjustment.residuals import residual_table
from tests.samples import confounded

REAL = {"real0", "real1", "real2"}
CASES = [(z, task) for z in ("batch", "line", "curve") for task in ("classes", "number")]


def test_every_method_passes_over_the_confounded_columns(method):
    X, y = confounded("batch", "classes", n_rows=400, n_bystanders=8, n_noise=4, effect=1.5)
    make = method.selector_class()
    options = {"fusion": "pca"} if method.name == "fused-relieff" else {}
    selector = make(n_features_to_select=3, adjust="z", **options).fit(X, y)
    assert selector.selected_[0] == "z"
    assert set(selector.selected_[1:]) == REAL
    pd.testing.assert_frame_equal(selector.transform(X), X[["z", "real0", "real1", "real2"]])


@pytest.mark.parametrize(("confounder", "task"), CASES)
def test_the_false_discovery_rate_holds_and_real_columns_are_found(confounder, task):
    shares, n_found = [], 0
    for seed in range(15):
        X, y = confounded(confounder, task, seed=seed)
        kept = set(Univariate(adjust="z", fdr=0.1).fit(X, y).selected_) - {"z"}
        shares.append(len(kept - REAL) / max(len(kept), 1))
        n_found += len(kept & REAL)
    assert np.mean(shares) < 0.18  # 0.1, and two standard errors
    assert n_found >= 0.85 * 45
    assert len(Univariate(force="z", fdr=0.1).fit(X, y).selected_) > 20


@pytest.mark.parametrize("task", ["classes", "number"])
def test_only_real_columns_are_confirmed(task):
    X, y = confounded("curve", task, n_rows=400, effect=1.0)
    assert set(AutoSelector(adjust="z").fit(X, y).confirmed_) == REAL


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_p_values_stay_uniform_when_batches_use_up_many_degrees_of_freedom(task):
    rng = np.random.default_rng(0)
    batch = np.repeat(np.arange(30), 4)
    X = pd.DataFrame(rng.normal(size=(120, 2000)) + rng.normal(size=(30, 2000))[batch])
    X = X.add_prefix("g").assign(batch=batch.astype(str))
    y = rng.normal(size=120) + rng.normal(size=30)[batch]
    y = y > 0 if task == "classification" else y
    selector = Univariate(adjust="batch", categorical="batch").fit(X, y, groups=False)
    assert 0.02 < (selector.explain()["p_value"].dropna() < 0.05).mean() < 0.065


def test_a_noisy_batch_does_not_make_findings():
    rng = np.random.default_rng(0)
    is_noisy = np.arange(300) < 50
    values = rng.normal(size=(300, 1001)) * np.where(is_noisy, 4, 1)[:, None]
    selector = Univariate(adjust=1000).fit(np.c_[values[:, 1:], is_noisy], values[:, 0])
    assert (selector.explain()["p_value"].dropna() < 0.05).mean() < 0.07


def test_the_real_genes_of_the_batch_effect_table_are_found(data_dir):
    table = pd.read_csv(data_dir / "failing/batch-effect.csv")
    selector = Univariate(adjust="batch").fit(table.drop(columns="y"), table["y"])
    assert set(selector.selected_) == {"batch", "f30", "f31", "f32"}


def test_categories_and_sparse_columns_are_adjusted_through_the_target():
    rng = np.random.default_rng(0)
    z = rng.normal(size=600)
    flags = rng.random((600, 21)) < expit(2 * z[:, None] - 1.5)
    flags[:, 20] = rng.random(600) < 0.3
    y = rng.random(600) < expit(2 * z + 2 * flags[:, 20])
    values = np.column_stack([flags, z])
    for X, kinds in ((values, range(21)), (sparse.csr_array(values), None)):
        selector = Univariate(adjust=21, categorical=kinds and list(kinds)).fit(X, y)
        assert selector.selected_ == ["x21", "x20"]


def test_residuals_are_those_of_least_squares_on_the_known_rows():
    rng = np.random.default_rng(0)
    batch = rng.integers(3, size=200)
    x = 5.0 * batch + rng.normal(size=200)
    x[rng.random(200) < 0.2] = np.nan
    weights = rng.uniform(0.5, 2, 200)
    covariates = Table(batch[:, None] * 1.0, np.ones(1, np.int8), np.array(["batch"], object))
    table = Table(x[:, None], np.zeros(1, np.int8), np.array(["x"], object))
    found = residual_table(table, Basis.of(covariates, weights), np.arange(200))[0].column(0)
    known = ~np.isnan(x)
    means = np.bincount(batch[known], (weights * x)[known]) / np.bincount(
        batch[known], weights[known]
    )
    np.testing.assert_allclose(found, x - means[batch] + np.nanmean(x), atol=1e-6)


def test_a_function_of_the_covariates_adds_nothing():
    X, y = confounded("line", "number")
    X["months"] = 12 * X["z"] + 3
    explained = Univariate(adjust="z").fit(X, y).explain().set_index("column")
    assert explained.loc["months", "reason_code"] == "explained_by_covariates"
    assert explained.loc["z", "reason_code"] == "covariate"


def test_a_batch_that_is_the_class_leaves_nothing_to_judge():
    X, y = confounded("batch", "classes")
    selector = AutoSelector(adjust="z").fit(X.assign(z=np.where(y, "a", "b")), y)
    assert selector.selected_ == ["z"]
    assert any("determine the target" in note for note in selector.notes_)


@pytest.mark.parametrize(
    "selector",
    [
        Univariate(statistic="distance-correlation", n_features_to_select=3, adjust="z"),
        StabilitySelection(selector=SelectKBest(k=3), n_splits=5, adjust="z"),
    ],
)
def test_settings_that_take_no_weights_are_adjusted_too(selector):
    X, y = confounded("line", "classes", n_rows=400, n_bystanders=8, n_noise=4, effect=1.5)
    assert set(selector.fit(X, y).selected_) == REAL | {"z"}


def test_an_adjusted_selection_is_saved(tmp_path):
    X, y = confounded("batch", "number")
    selector = Univariate(adjust=["z"]).fit(X, y)
    selector.save(tmp_path / "selection.json")
    loaded = load(tmp_path / "selection.json")
    assert (loaded.adjust, loaded.selected_) == (["z"], selector.selected_)


def test_the_group_column_cannot_be_a_covariate():
    X, y = confounded("batch", "number")
    with pytest.raises(InputError, match=r"cannot be adjusted for \(the group column\)"):
        Univariate(adjust="z").fit(X, y, groups="z")
