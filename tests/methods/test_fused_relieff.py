import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from featsieve import FusedReliefF, InputError, ReliefF, load

FUSIONS = ["multi-task", "undercomplete", "pca", "keep-one"]
A, B = "fused(a0 + a1 + 2 more)", "fused(b0 + b1 + 1 more)"


def families(n=300, seed=0):
    """Four views of a factor that decides the class, three of an idle one, and five loners."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    columns = {f"a{j}": a + 0.2 * rng.normal(size=n) for j in range(4)}
    columns |= {f"b{j}": 50 * j + b + 0.2 * rng.normal(size=n) for j in range(3)}
    columns |= {f"lone{j}": rng.normal(size=n) for j in range(5)}
    return pd.DataFrame(columns), a + 0.3 * rng.normal(size=n) > 0, a


def everything(**options):
    return FusedReliefF(n_features_to_select=1.0, **options)


@pytest.mark.parametrize("fusion", FUSIONS[:3])
def test_each_family_becomes_one_column_and_70_percent_are_kept(fusion):
    X, y, factor = families()
    selector = FusedReliefF(fusion=fusion).fit(X, y)
    assert len(selector.selected_) == 5
    assert selector.selected_[0] == A
    assert selector.required_[:4] == ["a0", "a1", "a2", "a3"]
    assert selector.explain().set_index("column").loc["a2", "reason"] == f"fused into {A}"
    fused = selector.transform(X)[A]
    assert np.corrcoef(fused, factor)[0, 1] > 0.9
    assert (len(selector.details_["groups"][0]["losses"]) > 3) == (fusion != "pca")
    assert (fused.mean(), fused.std(ddof=0)) == pytest.approx((0, 1))
    assert json.dumps(selector.details_["groups"][0]["members"]) == '["a0", "a1", "a2", "a3"]'


def test_pca_is_the_first_principal_component_and_relieff_scores_it():
    X, y, _ = families()
    selector = everything(fusion="pca").fit(X, y)
    made = selector.transform(X)
    expected = scale(PCA(1).fit_transform(scale(X.iloc[:, :4])))[:, 0]
    np.testing.assert_allclose(made[A], expected, atol=1e-9)
    plain = ReliefF(n_features_to_select=1).fit(made, y)
    np.testing.assert_allclose(selector.output_scores_, plain.scores_, atol=1e-9)


def test_keep_one_keeps_the_best_member_and_says_who_replaced_whom():
    X, y, _ = families()
    best = ReliefF(n_features_to_select=1).fit(X, y).selected_[0]
    selector = everything(fusion="keep-one").fit(X, y)
    assert selector.selected_[0] == best
    assert len(selector.selected_) == len(selector.required_) == 7
    reasons = selector.explain().set_index("column")["reason"][X.columns[:4].drop(best)]
    assert reasons.str.endswith(f"replaced by {best}").all()


def test_labels_teach_the_code_what_sets_near_copies_apart():
    rng = np.random.default_rng(0)
    y, shared = rng.integers(2, size=2000), rng.normal(size=2000)
    X = np.column_stack([shared + 0.3 * y, shared - 0.3 * y]) + 0.1 * rng.normal(size=(2000, 2))

    def auc(**options):
        code = everything(**options).fit(X[:1000], y[:1000]).transform(X[1000:])[:, 0]
        return 0.5 + abs(roc_auc_score(y[1000:], code) - 0.5)

    assert auc(fusion="undercomplete") < 0.7
    assert auc() > 0.9


def test_on_shuffled_labels_fused_columns_do_not_outrank_untouched_ones():
    shares = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        copies = np.repeat(rng.normal(size=(100, 16)), 5, axis=1) + rng.normal(size=(100, 80)) / 4
        selector = everything().fit(
            np.hstack([copies, rng.normal(size=(100, 32))]), np.arange(100) % 2
        )
        is_fused = np.array(["fused" in name for name in selector.get_feature_names_out()])
        assert is_fused.sum() == 16
        scores = selector.output_scores_
        shares.append(np.mean(scores[is_fused, None] > scores[~is_fused]))
    assert np.mean(shares) < 0.58  # 0.5 and two standard errors


def test_skewed_columns_and_unequal_classes_do_not_favour_fused_ones():
    rng = np.random.default_rng(0)
    copies = np.repeat(rng.normal(size=(400, 16)), 3, axis=1) + rng.normal(size=(400, 48)) / 8
    X = np.exp(np.hstack([copies, rng.normal(size=(400, 32))]))
    selector, shares = everything(), []
    for _ in range(4):
        scores = selector.fit(X, rng.random(400) < 0.1).output_scores_
        is_fused = np.array(["fused" in name for name in selector.get_feature_names_out()])
        shares.append(np.mean(scores[is_fused, None] > scores[~is_fused]))
    assert np.mean(shares) < 0.62  # 0.5 and two standard errors


def test_without_redundancy_it_is_relieff():
    X, y, _ = families()
    X = X[["a0", "b0", "lone0", "lone1"]]
    selector = FusedReliefF().fit(X, y)
    np.testing.assert_array_equal(
        selector.scores_, ReliefF(n_features_to_select=1).fit(X, y).scores_
    )
    assert len(selector.selected_) == 3
    assert "Nothing was fused" in " ".join(selector.notes_)


@pytest.mark.parametrize("fusion", FUSIONS)
def test_one_giant_group_wider_than_it_is_tall(fusion):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=60)
    X = factor[:, None] + 0.1 * rng.normal(size=(60, 150))
    made = FusedReliefF(fusion=fusion).fit_transform(X, factor > 0)
    assert made.shape == (60, 1)
    assert roc_auc_score(factor > 0, made[:, 0]) > 0.97


def test_a_group_with_missing_values_and_a_category():
    X, y, factor = families()
    X["a4"] = np.where(factor > 0, "high", "low")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    X.iloc[0] = np.nan
    selector = everything(redundancy_threshold=0.7).fit(X, y)
    assert selector.selected_[0] == "fused(a0 + a1 + 3 more)"
    made = selector.transform(X.replace("low", "never seen"))[selector.selected_[0]]
    assert roc_auc_score(y, made) > 0.9


def test_a_code_is_always_narrower_than_its_group():
    X, y, _ = families()
    names = everything(fusion="pca", code_size=3).fit(X, y).selected_
    expected = [f"{A} 1", f"{A} 2", f"{A} 3", f"{B} 1", f"{B} 2"]
    assert sorted(name for name in names if "fused" in name) == expected


def test_code_size_and_depth_shape_the_network():
    X, y, _ = families()
    selector = everything(code_size=2, depth=1).fit(X, y)
    shapes = [layer.weights.shape for layer in selector.selection_.recipe.encoders[0].layers]
    assert shapes == [(4, 8), (8, 2)]


def test_forced_and_blocked_columns_stay_as_they_are():
    X, y, _ = families()
    selector = everything(fusion="pca", force=["a0"], blocks={"b": ["b0", "b1"]}).fit(X, y)
    assert {"a0", "b0", "b1", "b2", "fused(a1 + a2 + 1 more)"} <= set(selector.selected_)


def test_the_variance_filter_comes_first():
    X, y, _ = families()
    X["a0"] /= 100
    selector = everything(fusion="pca", variance_threshold=0.01).fit(X, y)
    assert "a0" not in selector.required_
    assert "variance" in selector.explain().set_index("column").loc["a0", "reason"]
    nothing = everything(variance_threshold=10).fit(X, y)
    assert nothing.selected_ == []
    assert "Dropped 12 columns" in " ".join(nothing.notes_)


def test_a_fused_name_never_takes_that_of_a_column():
    X, y, _ = families()
    names = everything(fusion="pca").fit(X.rename(columns={"lone0": A}), y).selected_
    assert names[0] == f"{A}'"
    assert A in names


def test_a_numeric_target_and_very_few_rows():
    X, _, factor = families()
    assert FusedReliefF().fit(X, factor).selected_[0] == A
    for n in (2, 3, 5):
        assert np.isfinite(FusedReliefF().fit_transform(X[:n], np.arange(n) > 0)).all(axis=None)


def test_units_column_order_and_threads_do_not_matter():
    X, y, _ = families()
    first = everything(n_jobs=1).fit(X, y).transform(X)
    second = everything(n_jobs=3).fit(X.iloc[:, ::-1], y).transform(X)
    np.testing.assert_array_equal(first[[A, B]], second[[A, B]])
    rescaled = everything().fit_transform(X * 1e200 + 1e203, y)
    np.testing.assert_allclose(first[[A, B]], rescaled[[A, B]], atol=1e-3)


def test_a_new_process_gives_the_same_values_without_jax(tmp_path):
    X, y, _ = families()
    selector = FusedReliefF(n_features_to_select=2).fit(X, y)
    selector.save(tmp_path / "selection.json")
    X[selector.required_].to_pickle(tmp_path / "X.pickle")
    code = (
        "import sys, featsieve, pandas as pd\n"
        "made = featsieve.load('selection.json').transform(pd.read_pickle('X.pickle'))\n"
        "assert 'jax' not in sys.modules\n"
        "made.to_pickle('made.pickle')"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "made.pickle"), selector.transform(X))
    assert load(tmp_path / "selection.json").required_ == selector.required_


@pytest.mark.parametrize(
    "options", [{"fusion": "mean"}, {"sparsity": 0}, {"redundancy_threshold": 80}, {"depth": 0}]
)
def test_bad_parameters_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        FusedReliefF(**options).fit(*families()[:2])


def test_a_sparse_table_too_large_to_make_dense_is_fused_among_its_commonest_columns(monkeypatch):
    monkeypatch.setattr("featsieve.methods.fused_relieff.selector.MOST_CELLS_TO_GROUP", 400 * 20)
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    common = (rng.random(400) < 0.1 + 0.5 * y)[:, None] * rng.uniform(1, 1.2, (400, 3))
    rare = (np.arange(400) < 3)[:, None] * rng.uniform(1, 1.2, (400, 2))
    noise = (rng.random((400, 300)) < 0.03) * 1.0
    selector = FusedReliefF(n_features_to_select=1.0, fusion="pca")
    selector.fit(sparse.csr_array(np.hstack([common, rare, noise])), y)
    assert [group["members"] for group in selector.details_["groups"]] == [["x0", "x1", "x2"]]
    assert selector.selected_[0].startswith("fused(")
    assert {"x3", "x4"} <= set(selector.selected_)
