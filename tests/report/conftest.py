import matplotlib
import pytest

from featsieve import Univariate, compare
from tests.report.pages import QUICK, odd_table, quickly
from tests.samples import clinic, planted_frame

matplotlib.use("agg")


@pytest.fixture(scope="session")
def two_classes():
    return quickly(*clinic())


@pytest.fixture(scope="session")
def numeric():
    X, _ = planted_frame()
    return quickly(X.drop(columns="c7"), 3 * X["c0"] + X["c7"])


@pytest.fixture(scope="session")
def odd():
    return quickly(*odd_table(), n=7)


@pytest.fixture(scope="session")
def comparison():
    methods = {f"<i>best {n}": Univariate(n_features_to_select=n) for n in (1, 4)}
    return compare(methods, *odd_table(), **QUICK)
