"""What every registered method promises as a scikit-learn transformer."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from featsieve import InputError, load
from tests.samples import clinic, planted, planted_frame, subjects

REPEATS_DIFFER = "A repeated row is its own neighbour and can be split across folds or trees."


def test_estimator_checks(make):
    check_estimator(
        make(1),
        expected_failed_checks={
            "check_sample_weight_equivalence_on_dense_data": REPEATS_DIFFER,
            "check_sample_weight_equivalence_on_sparse_data": REPEATS_DIFFER,
        },
        on_skip=None,
    )


def test_grid_search_routes_groups_and_weights(make):
    X, y = planted_frame()
    extras = {"groups": np.arange(120) // 4, "sample_weight": 1.0 + np.arange(120) % 3}
    with sklearn.config_context(enable_metadata_routing=True):
        selector = make(1).set_fit_request(groups=True, sample_weight=True)
        model = LogisticRegression().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(selector, model)
        scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
        grid = {f"{pipeline.steps[0][0]}__n_features_to_select": [1, 2]}
        search = GridSearchCV(pipeline, grid, scoring=scorer, cv=GroupKFold(2), error_score="raise")
        best = search.fit(X, y, **extras).best_estimator_[0]
    direct = make(best.n_features_to_select).fit(X, y, **extras)
    np.testing.assert_array_equal(best.scores_, direct.scores_)
    assert search.best_score_ > 0.7


def test_output_containers(make):
    X, y = clinic()
    frame = pl.from_pandas(X)
    kept = make(2, force="ward").fit_transform(frame, pl.from_pandas(y))
    assert kept.equals(frame["smoker", "ward"]) or kept.equals(frame["marker", "ward"])
    assert make(2).set_output(transform="pandas").fit_transform(*planted()).columns.tolist() == [
        "x0",
        "x1",
    ]


def test_weights_count_and_zero_removes_a_row(make):
    X, y = planted(200, 4, 0)
    first_half = np.arange(200) < 100
    X[:, 0] += 2 * y * first_half
    X[:, 1] += 2 * y * ~first_half
    assert make(1).fit(X, y, sample_weight=np.where(first_half, 10, 1)).selected_ == ["x0"]
    assert make(1).fit(X, y, sample_weight=np.where(first_half, 1, 10)).selected_ == ["x1"]
    np.testing.assert_allclose(
        make(1).fit(X, y, sample_weight=first_half * 1.0).scores_,
        make(1).fit(X[:100], y[:100]).scores_,
    )


@pytest.mark.parametrize("light", ["all rows but one", "a class"])
def test_vanishing_weights_give_finite_scores(make, light):
    X, y = planted(200, 4, 0)
    X[np.random.default_rng(0).random(X.shape) < 0.9] = 0
    weights = np.where(y, 5e-324, 1) if light == "a class" else np.r_[1, np.full(199, 1e-17)]
    assert np.isfinite(make(2).fit(X, y, sample_weight=weights).scores_).all()


def test_a_repeating_identifier_is_the_group(make):
    X, y, groups = subjects(20, 4)
    frame = pd.DataFrame(X).add_prefix("c")
    guessed = make(2).fit(frame.assign(patient=groups), y)
    np.testing.assert_array_equal(guessed.scores_[:-1], make(2).fit(frame, y, groups).scores_)


def test_a_numeric_target_works_or_is_refused_as_recorded(method, make):
    X, _ = planted(200, 6, 0)
    y = X[:, 1] - X[:, 4] + 0.2 * np.random.default_rng(1).normal(size=200)
    if method.numeric_target:
        assert set(make(2).fit(X, y).selected_) == {"x1", "x4"}
        assert make("auto").fit(X, y).get_support()[[1, 4]].all()
    else:
        with pytest.raises(InputError, match="relieff"):
            make(2).fit(X, y)


def test_a_pure_interaction_is_found_where_recorded(method, make):
    if not method.finds_interactions:
        pytest.skip("the method does not claim it")
    X, _ = planted(500, 8, 0)
    assert set(make(2).fit(X, X[:, 2] * X[:, 5] > 0).selected_) == {"x2", "x5"}


def test_text_becomes_terms_with_a_saved_vocabulary(make, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.permutation(100) % 2
    filler = ["plot", "actor", "scene", "music", "电影", "演员"]
    reviews = [" ".join([*rng.choice(filler, 4), "Superb!" * label]) for label in y]
    X = pd.DataFrame({"review": reviews, "length": rng.normal(size=100)})
    make(1, text="review").fit(X, y).save(tmp_path / "selection.json")
    loaded = load(tmp_path / "selection.json")
    assert (loaded.selected_, loaded.required_) == (["review:superb"], ["review"])
    new = pd.DataFrame({"review": ["superb, SUPERB unheard", None]})
    assert loaded.transform(new).to_dict("list") == {"review:superb": [2, 0]}


def test_a_saved_selection_opens_whole(make, tmp_path):
    X, y = clinic()
    X = X.assign(marker_again=X["marker"] + 0.1 * np.sin(X["pulse"]), flat=0)
    selector = make("auto").fit(X, y)
    selector.save(tmp_path / "selection.json")
    loaded = load(tmp_path / "selection.json")
    assert type(loaded) is type(selector)
    assert loaded.details_ == json.loads(json.dumps(selector.details_, allow_nan=False))
    pd.testing.assert_frame_equal(loaded.explain(), selector.explain())
    pd.testing.assert_frame_equal(loaded.transform(X[selector.required_]), selector.transform(X))


@pytest.mark.parametrize("count", [0, -1, 1.5, "best", None, True])
def test_a_bad_count_is_refused(make, count):
    with pytest.raises(InputError, match=r"n_features_to_select cannot be .* 'auto'"):
        make(count).fit(*planted())
