import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_selection import f_classif

from featsieve import MRMR, InputError
from tests.naive.information import greedy, information
from tests.samples import planted


def picks(X, y, n_picks=6, sample_weight=None, **parameters):
    selector = MRMR(n_features_to_select=n_picks, **parameters).fit(X, y, None, sample_weight)
    return np.argsort(selector.ranking_)[:n_picks].tolist()


@pytest.fixture
def levels():
    X, y = planted(200, 15, 6, shift=0.8)
    return np.digitize(X, [-0.5, 0.3, 1.2]), y


def test_the_published_quotient():
    X, y = planted(200, 15, 6, shift=0.8)
    f, r = f_classif(X, y)[0], np.abs(np.corrcoef(X.T)).clip(0.001)
    expected = greedy(f, lambda j, before: f[j] / r[j, before].mean(), 10)
    assert picks(X, y, 10, relevant_first=False) == expected


def test_the_difference_of_correlations():
    X, y = planted(200, 15, 6, shift=0.8)
    r = np.abs(np.corrcoef(X.T, y)).clip(0.001)
    expected = greedy(r[-1, :-1], lambda j, before: r[-1, j] - r[j, before].mean(), 6)
    assert picks(X, y, form="difference", measure="correlation") == expected


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("form", ["quotient", "difference", "jmi"])
def test_the_information_forms(levels, form, container):
    X, y = levels
    relevance = [information(column, y) for column in X.T]

    def merit(j, before):
        if form == "jmi":
            return sum(information(4 * X[:, j] + X[:, other], y) for other in before)
        redundancy = np.mean([information(X[:, j], X[:, other]) for other in before])
        return relevance[j] / redundancy if form == "quotient" else relevance[j] - redundancy

    assert picks(container(X), y, form=form, measure="information") == greedy(relevance, merit, 6)


def test_whole_weights_equal_repeated_rows(levels):
    X, y = levels
    times = 1 + np.arange(200) % 4
    repeated = picks(X.repeat(times, axis=0), y.repeat(times), form="jmi")
    assert picks(X, y, sample_weight=times, form="jmi") == repeated


@pytest.mark.parametrize("form", ["quotient", "difference", "jmi"])
def test_a_category_that_repeats_a_number_is_passed_over(form):
    X, _ = planted(600, 6, 0)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    frame["band"] = pd.qcut(frame["a"], 4, labels=list("wzxy")).astype(str)
    frame.loc[::20, ["a", "band"]] = np.nan
    chosen = MRMR(n_features_to_select=2, form=form).fit(frame, 1.5 * X[:, 0] + X[:, 1]).selected_
    assert chosen[0] in ("a", "band")
    assert chosen[1] == "b"


def test_uncorrelated_noise_does_not_get_ahead_of_signal():
    X, y = planted(200, 400, 5, shift=1.2)
    assert set(picks(X, y, 5)) == set(range(5)) != set(picks(X, y, 5, relevant_first=False))


@pytest.mark.parametrize("parameters", [{"n_bins": 4}, {"form": "jmi", "measure": "correlation"}])
def test_settings_that_need_information_are_refused(parameters):
    with pytest.raises(InputError, match="measure='information'"):
        picks(*planted(), **parameters)
