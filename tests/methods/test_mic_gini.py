import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from featsieve import InputError, MICGini, MICGiniSVM, load, read_table
from featsieve.models import balanced_svm, predictor


def patients(n_rows=400, seed=2):
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.25
    X = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("noise")
    X["marker"] = rng.normal(size=n_rows) + 1.8 * y
    X["spread"] = rng.normal(size=n_rows) * np.where(y, 4, 1)
    X["ward"] = np.where(y & (rng.random(n_rows) < 0.6), "b", rng.choice(list("abc"), n_rows))
    return X, pd.Series(np.where(y, "ill", "well"))


@pytest.fixture
def untuned(monkeypatch):
    monkeypatch.setattr(balanced_svm, "TUNING_FOLDS", 1)
    monkeypatch.setattr(predictor, "N_INNER_FOLDS", 2)


def explained(selector, X, y):
    return selector.fit(X, y).explain().set_index("column")


def test_explain_gives_each_columns_stage_and_replacement():
    X, y = patients()
    X["folded"] = np.abs(X["spread"])
    selector = MICGini(significance=0.01)
    table = explained(selector, X, y)
    assert set(table.filter(like="noise", axis=0)["stage"]) == {"relevance filter"}
    (gone,) = table.index[table["stage"] == "redundancy filter"]
    stays = table.loc[gone, "replaced_by"]
    assert {gone, stays} == {"spread", "folded"}
    assert f"replaced by {stays}" in table.loc[gone, "reason"]
    assert set(selector.selected_) == {"marker", "ward", stays}
    assert [stage["columns"] for stage in selector.details_["stages"]] == [10, 4, 3]
    assert explained(MICGini(force=gone), X, y).loc[stays, "replaced_by"] == gone


def test_twin_rare_flags_are_redundant_but_a_flag_and_a_number_are_not():
    X, y = patients()
    X["flag"] = X["noise0"] > X["noise0"].quantile(0.97)
    X["twin"] = np.where(X["flag"], -1.5, 2.5)
    X["other"] = np.arange(400) % 100 == 0
    table = explained(MICGini(n_features_to_select=3, significance=1.0), X, y)
    (gone,) = table.index[table["stage"] == "redundancy filter"]
    assert {gone, table.loc[gone, "replaced_by"]} == {"flag", "twin"}


@pytest.mark.parametrize("shape", [np.exp, np.square, lambda x: np.sin(20 * x), lambda x: x > 0.45])
def test_a_function_of_a_column_is_redundant_whatever_its_shape_and_missing_values(shape):
    rng = np.random.default_rng(0)
    x = rng.uniform(-0.1, 1, 500)
    X = np.column_stack([x, shape(x), x + rng.normal(0, 0.2, 500)])
    X[rng.random(X.shape) < 0.2] = np.nan
    selector = MICGini(n_features_to_select=2, significance=1.0, force=[0], n_estimators=8)
    assert explained(selector, X, x > 0.8)["replaced_by"].to_dict() == {
        "x0": "",
        "x1": "x0",
        "x2": "",
    }


def test_gini_is_corrected_for_the_number_of_values():
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.5
    X = np.column_stack([y ^ (rng.random(600) < 0.38), rng.normal(size=(600, 5))])
    options = {"n_features_to_select": 1, "significance": 1.0}
    assert MICGini(**options).fit(X, y).ranking_[0] == 1
    assert MICGini(**options, adjust_for_chance=False).fit(X, y).ranking_[0] == 6


def test_only_the_most_relevant_are_candidates():
    table = explained(MICGini(n_features_to_select=1, max_candidates=2), *patients())
    assert (table["stage"] == "Gini ranking").sum() == 2
    assert "not among the 2 candidates" in table.loc["ward", "reason"]
    assert "MIC under 0.9" in explained(MICGini(min_mic=0.9), *patients()).loc["ward", "reason"]


def test_discretising_scores_bins_but_returns_the_values_given():
    X, y = patients()
    selector = MICGini(n_features_to_select=2, n_bins=2)
    halves = X.assign(marker=X["marker"] > X["marker"].median())
    expected = explained(MICGini(n_features_to_select=2), halves, y).loc["marker", "mic"]
    assert explained(selector, X, y).loc["marker", "mic"] == pytest.approx(expected)
    pd.testing.assert_frame_equal(selector.transform(X), X[["marker", "ward"]])


def test_a_numeric_target_is_selected_for_but_not_balanced():
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = X[:, 1] ** 2 + 1.5 * X[:, 4]
    assert MICGini().fit(X, y).get_support(indices=True).tolist() == [1, 4]
    with pytest.raises(InputError, match="no classes to balance"):
        MICGini(balance="first").fit(X, y)
    with pytest.raises(InputError, match="continuous"):
        MICGiniSVM().fit(X, y)


def test_balancing_first_makes_noise_look_relevant():
    X, y = patients()
    passed = {
        order: explained(MICGini(n_features_to_select=3, balance=order), X, y)["gini"].count()
        for order in ("first", "last")
    }
    assert passed["first"] > passed["last"] + 2


@pytest.mark.usefixtures("untuned")
@pytest.mark.parametrize("balance", ["first", "last"])
def test_the_chain_is_at_chance_on_noise(balance):
    X, y = np.random.default_rng(0).normal(size=(600, 15)), np.arange(600) < 120
    chain = MICGiniSVM(n_features_to_select=5, balance=balance, n_estimators=40)
    assert abs(cross_val_score(chain, X, y, scoring="roc_auc", cv=3).mean() - 0.5) < 0.08


def test_the_chain_finds_the_rare_class_and_can_be_saved(tmp_path):
    chain, (X, y) = MICGiniSVM().fit(*patients()), patients(seed=1)
    assert chain.classes_.tolist() == ["ill", "well"]
    assert roc_auc_score(y == "ill", chain.predict_proba(X)[:, 0]) > 0.88
    assert chain.predict_proba(X)[:, 0].mean() == pytest.approx((y == "ill").mean(), abs=0.02)
    assert recall_score(y, chain.predict(X), pos_label="ill") > 0.8
    chain.save(tmp_path / "selection.json")
    assert type(load(tmp_path)) is MICGiniSVM
    np.testing.assert_allclose(load(tmp_path).predict_proba(X), chain.predict_proba(X))


def test_the_chain_on_the_heart_data(data_dir):
    X = read_table(data_dir / "heart" / "z-alizadeh-sani.xlsx")
    y, folds = X.pop("Cath"), StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(MICGiniSVM(), X, y, scoring="roc_auc", cv=folds).mean() > 0.89


def unequal_to_repeating(_):
    reason = "weights are rounded for MIC, and a repeated row changes folds and clusters"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.usefixtures("untuned")
@parametrize_with_checks(
    [MICGiniSVM(n_features_to_select=2, n_estimators=8)],
    expected_failed_checks=unequal_to_repeating,
)
def test_the_chain_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)
