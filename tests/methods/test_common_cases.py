"""Inputs that break other selectors. Every registered method must get them right."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve import InputError
from featsieve.data import table
from tests.samples import clinic, planted, planted_frame


def reasons(selector):
    return selector.explain().set_index("column")["reason"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.int8),
        lambda X: ((X + 127) * 257).astype(np.uint16),
        lambda X: X + 2**62,
        lambda X: X.astype(np.float32),
        lambda X: X + 1e12,
        lambda X: X * 2.0**900,
        lambda X: X * 2.0**-900,
    ],
    ids=["int8", "uint16", "int64", "float32", "shifted", "huge", "tiny"],
)
def test_dtype_shift_and_scale_do_not_matter(make, convert):
    X, y = planted()
    X = (X * 25).round().clip(-127, 127).astype(np.int64)
    expected, found = make(2).fit(X.astype(float), y), make(2).fit(convert(X), y)
    np.testing.assert_allclose(found.scores_, expected.scores_, rtol=1e-4, atol=1e-6)
    assert found.get_support()[:2].all()


def test_useless_columns_are_set_aside_with_a_reason(make):
    X, y = planted_frame()
    order = np.argsort(y)
    X, y = X.iloc[order].reset_index(drop=True), y[order]
    X = X.assign(
        flat=3.0,
        blank=np.nan,
        twin=X["c0"],
        row=np.arange(len(X)),
        code=[f"P{at * 7919 % 1000}" for at in range(len(X))],
    )
    selector = make(2).fit(X, y)
    assert set(selector.selected_) == {"c0", "c1"}
    why = reasons(selector)
    expected = ["constant", "empty", "duplicate of c0", "counter", "identifier"]
    for column, word in zip(X.columns[8:], expected, strict=True):
        assert word in why[column]
    assert selector.scores_[8:].max() < selector.scores_[:2].min()
    assert selector.ranking_[8:].min() > selector.ranking_[:8].max()
    assert len(selector.transform(X)) == len(X)


def test_column_order_and_threads_do_not_matter(make):
    X, y = clinic()
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = make(4, n_jobs=1).fit(X, y), make(4, n_jobs=3).fit(X.iloc[:, ::-1], y)
    assert first.selected_ == second.selected_
    np.testing.assert_array_equal(first.scores_, second.scores_[::-1])
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_copies_of_a_kept_column_are_listed_and_force_picks_the_survivor(make):
    X, y = planted_frame()
    X = X.assign(exact=X["c0"], near=3 - 2 * X["c0"] + 0.01 * X["c5"])
    verdicts = make(1, force=["exact"]).fit(X, y).explain().set_index("column")
    assert list(verdicts.index[verdicts["kept"]]) == ["exact"]
    assert set(verdicts.loc["exact", "interchangeable_with"].split("; ")) == {"c0", "near"}
    assert verdicts.loc["c0", "reason"] == "duplicate of exact"


@pytest.mark.parametrize("labels", [[1, 2, 5], ["a", "None", "NA"], [True, False], list(range(12))])
def test_any_labels_are_classes(make, labels):
    rng = np.random.default_rng(0)
    codes = rng.permutation(144) % len(labels)
    X = rng.normal(size=(144, 5))
    X[:, 3] += 3 * codes
    assert make(1).fit(X, [labels[code] for code in codes]).selected_ == ["x3"]


def test_tiny_classes_work(make):
    y = np.repeat([0, 1, 2], [200, 4, 1])
    X = np.random.default_rng(0).normal(size=(205, 5))
    X[:, 2] += 6 * y
    assert make(1).fit(X, y).selected_ == ["x2"]
    assert np.isfinite(make("auto").fit(X, y).scores_).all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda y: y * 0, "only one class"),
        (lambda y: np.where(np.arange(len(y)) == 7, np.nan, y), "missing .* row 8"),
        (lambda y: y[:-1], "120 rows but y has 119"),
        (lambda y: pd.Series(y).iloc[::-1], "do not line up"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause(make, spoil, cause):
    X, y = planted_frame()
    with pytest.raises(InputError, match=cause):
        make(2).fit(X, spoil(y))


def test_missing_values_and_new_categories_lose_no_rows(make):
    X, y = clinic()
    X = X.astype({"smoker": "boolean"}).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    selector = make(3, force=["ward"]).fit(X, y)
    assert set(selector.selected_) == {"ward", "marker", "smoker"}
    assert selector.transform(X.assign(ward="west"))["ward"].tolist() == ["west"] * len(X)


def test_dtypes_names_and_index_survive(make):
    X, y = clinic()
    kept = make(4, force=["ward", "sex"]).fit(X, y).transform(X)
    pd.testing.assert_frame_equal(kept, X[["marker", "smoker", "ward", "sex"]])


@pytest.mark.parametrize(
    "names", [["a b", "a_b", "x[0]<1", "年龄", "=1+1", "<script>"], [10, 3, 0, 7, 5, 1]]
)
def test_names_are_untouched(make, names):
    X, y = planted(n_columns=6)
    selector = make(1.0).fit(pd.DataFrame(X, columns=names), y)
    assert list(selector.get_feature_names_out()) == names
    assert set(selector.selected_[:2]) == set(names[:2])


def test_a_weak_flag_beats_continuous_noise_and_an_identifier(make):
    rng = np.random.default_rng(0)
    y = np.arange(600) // 300
    X = pd.DataFrame(rng.normal(size=(600, 10))).add_prefix("noise")
    X = X.assign(flag=y ^ (rng.random(600) < 0.3), ID=rng.permutation(600))
    assert make(1).fit(X, y).selected_ == ["flag"]


def test_the_automatic_count_is_close_to_the_truth(make):
    selector = make("auto").fit(*planted(1000, 25, 3, shift=1.0))
    assert selector.get_support()[:3].all()
    assert len(selector.selected_) <= 5


@pytest.mark.parametrize("count", [2, 4, "auto"])
def test_forced_columns_are_kept_and_blocks_stay_whole(make, count):
    X, y = planted_frame(n_columns=4, n_informative=1)
    rng = np.random.default_rng(1)
    site = pd.get_dummies(rng.integers(0, 4, len(y)) + 2 * y, prefix="site", dtype=float)
    X = X.join(site).assign(age=rng.normal(size=len(y)))
    X["age_months"] = 12 * X["age"] + 0.05 * X["c3"]
    selector = make(count, force=["age"], blocks={"site": "site_*"}).fit(X, y)
    assert "age" in selector.selected_
    assert len(set(site) & set(selector.selected_)) in (0, 6)


def test_rank_order_and_mask_agree(make):
    selector = make(3).fit(*planted())
    np.testing.assert_array_equal(np.sort(selector.ranking_), np.arange(1, 9))
    np.testing.assert_array_equal(selector.get_support(), selector.ranking_ <= 3)
    assert selector.selected_ == [f"x{at}" for at in np.argsort(selector.ranking_)[:3]]


def test_sparse_input_selects_like_dense_and_stays_sparse(make):
    X, y = planted(200, shift=2.0)
    X = np.where(X > 1, X, 0)
    selector = make(2).fit(sparse.csr_matrix(X), y)
    assert set(selector.selected_) == set(make(2).fit(X, y).selected_) == {"x0", "x1"}
    kept = selector.transform(sparse.csr_matrix(X))
    assert isinstance(kept, sparse.csr_matrix)
    np.testing.assert_array_equal(kept.toarray(), X[:, :2])


def test_a_large_sparse_table_is_never_made_dense_or_is_refused(method, make, monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 400)
    noise = sparse.random_array((400, 1000), density=0.01, rng=rng)
    X = sparse.hstack([sparse.csr_array((y * rng.uniform(1, 2, 400))[:, None]), noise])
    monkeypatch.setattr(table, "BLOCK_CELLS", 20_000)
    monkeypatch.setattr(table, "require_memory", refuse_whole_table)
    if method.stays_sparse:
        assert make(1).fit(X, y).selected_ == ["x0"]
    else:
        with pytest.raises(InputError, match="dense copy"):
            make(1).fit(X, y)


def refuse_whole_table(n_bytes, what, remedy):
    if n_bytes > 8 * 400 * 500:
        raise InputError(what)


def test_asking_for_too_many_gives_all_usable_columns_and_a_note(make):
    X, y = planted_frame(n_columns=4)
    selector = make(50).fit(X.assign(flat=1), y)
    assert set(selector.selected_) == set(X)
    assert any("not 50" in note for note in selector.notes_)


@pytest.mark.parametrize("count", [2, 0.5, "auto"])
def test_keeping_nothing_is_a_result_with_a_cause(make, count):
    X = np.ones((20, 3))
    selector = make(count).fit(X, np.arange(20) % 2)
    assert selector.transform(X).shape == (20, 0)
    assert any("usable" in note for note in selector.notes_)
