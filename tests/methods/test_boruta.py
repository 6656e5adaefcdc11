import numpy as np

from featsieve import Boruta
from featsieve.data.rows import Rows
from featsieve.methods.boruta import shadow_rows
from tests.samples import planted, subjects


def test_all_relevant_columns_are_confirmed_and_noise_is_rejected():
    X, y = planted(200, 20, 3)
    X[:, 3] = X[:, 0] + 0.3 * X[:, 3]
    selector = Boruta().fit(X, y)
    verdicts = selector.explain().set_index("column")["verdict"]
    assert set(selector.selected_) == set(verdicts.index[verdicts == "confirmed"])
    assert selector.get_support()[:4].all()
    assert selector.details_["counts"]["rejected"] == (verdicts == "rejected").sum() > 16 / 2


def test_columns_are_tentative_until_the_rounds_can_decide():
    X, y = planted()
    hasty = Boruta(max_iter=3).fit(X, y)
    assert (hasty.n_iter_, hasty.selected_, hasty.details_["counts"]["tentative"]) == (3, [], 8)
    assert len(Boruta(max_iter=3, keep_tentative=True).fit(X, y).selected_) == 8


def test_columns_that_only_identify_subjects_fool_it_only_without_groups():
    X, y, groups = subjects(30, 8)
    assert len(Boruta(max_iter=20).fit(X, y, groups=False).selected_) == 8
    assert len(Boruta(max_iter=20, shadows="all").fit(X, y, groups).selected_) <= 1


def test_each_group_gets_its_shadow_from_one_group():
    X, y = planted(60)
    groups = np.random.default_rng(0).integers(0, 12, 60)
    rng = np.random.default_rng(0)
    donors = groups[shadow_rows(Boruta()._prepare_data(X, y, Rows(groups)).data, rng)]
    assert len(set(zip(groups, donors, strict=True))) == len(set(groups)) == len(set(donors))
    assert sorted(shadow_rows(Boruta()._prepare_data(X, y, Rows()).data, rng)) == list(range(60))
