"""The GPU code, run on JAX's CPU back end."""

import numpy as np
import pytest
import xgboost
from click.testing import CliRunner
from scipy import sparse

from featsieve import (
    FusedReliefF,
    InputError,
    ReliefF,
    Univariate,
    XGBoostElimination,
    compare,
    evaluate,
)
from featsieve.cli.main import main
from featsieve.methods.relief import gpu as relief_gpu
from featsieve.methods.relief.search import nearest_by_class
from featsieve.methods.relief.space import Space
from featsieve.runtime import device
from featsieve.runtime.resources import resources
from featsieve.stats import distance_correlation_matrix, redundancy_groups
from featsieve.stats.distance import gpu as distance_gpu
from tests.samples import clinic, dataset, planted, subjects

RNG = np.random.default_rng(0)
KEEP_TWO = {"n_features_to_select": 2}


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(device, "GPU_PLATFORM", "cpu")


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(device, "GPU_PLATFORM", "absent")


def with_missing(X, y):
    return np.where(RNG.random(X.shape) < 0.1, np.nan, X), y


def half_sparse(X, y):
    return sparse.csr_array(np.hstack([X, RNG.random((len(X), 30)) < 0.05])), y


TABLES = {
    "numbers": planted(120, 20),
    "far from zero": (planted()[0] + 1e9, planted()[1]),
    "thirds that tie": (RNG.integers(0, 4, (120, 12)) / 3, planted()[1]),
    "mostly ties": (RNG.integers(0, 2, (250, 2)), planted(250)[1]),
    "a tiny class": (planted()[0], np.where(np.arange(120) < 3, 2, planted()[1])),
    "a number": (planted()[0], planted()[0][:, 0] ** 2),
    "categories": clinic(120),
    "missing": with_missing(*planted()),
    "half sparse": half_sparse(*planted()),
    "groups": subjects(12),
}


@pytest.mark.parametrize("name", TABLES)
def test_relieff_gives_the_weights_of_the_cpu(stand_in, name):
    on_gpu, on_cpu = (ReliefF(device=d, **KEEP_TWO).fit(*TABLES[name]) for d in ("gpu", "cpu"))
    np.testing.assert_allclose(on_gpu.scores_, on_cpu.scores_, rtol=0, atol=1e-12)


@pytest.mark.parametrize("card_bytes", [1 << 30, 1 << 17])
def test_the_search_settles_all_rows_itself_in_blocks_of_any_size(
    stand_in, monkeypatch, card_bytes
):
    monkeypatch.setattr(relief_gpu, "array_bytes", lambda: card_bytes)
    data = dataset(*planted(3000, 40))
    space, queries = Space.of(data), np.arange(0, 3000, 23)
    expected = nearest_by_class(space, data.y[space.rows], np.arange(3000), queries, 3)
    with resources(None, device="gpu"):
        starts = np.array([0, 1500, 3000])
        found, unsettled = relief_gpu.nearest_on_gpu(space, starts, np.arange(3000), queries, 3)
    assert not unsettled.any()
    np.testing.assert_array_equal(np.sort(found), np.sort(expected))


def copied_columns():
    X, y = planted(150, 6)
    return np.hstack([X, X**3 + 0.3 * np.random.default_rng(1).normal(size=X.shape)]), y


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("card_bytes", [1 << 30, 1 << 19])
def test_distance_correlation_is_the_cpus(stand_in, monkeypatch, corrected, card_bytes):
    asked = []
    monkeypatch.setattr(distance_gpu, "array_bytes", lambda: asked.append(1) or card_bytes)
    monkeypatch.setattr("featsieve.stats.distance.correlation.TILE_WIDTH", 8)
    X = copied_columns()[0]
    X[:, 3], X[:, 4], X[:9, 5] = 1.0, np.arange(150) % 3, np.nan
    options = {"bias_corrected": corrected, "categorical": [4]}
    on_gpu = distance_correlation_matrix(X, device="gpu", **options)
    assert len(asked) == 3
    np.testing.assert_allclose(on_gpu, distance_correlation_matrix(X, **options), atol=1e-5)


def test_groups_and_fusion_are_the_cpus(stand_in):
    X, y = copied_columns()
    assert redundancy_groups(X, device="gpu").tolist() == [*range(6)] * 2
    on_gpu, on_cpu = (FusedReliefF(device=device).fit(X, y) for device in ("gpu", "cpu"))
    assert on_gpu.selected_ == on_cpu.selected_
    np.testing.assert_allclose(on_gpu.transform(X), on_cpu.transform(X), atol=1e-4)


def test_the_device_reaches_every_fold(stand_in, monkeypatch):
    sizes, search = [], relief_gpu.nearest_on_gpu

    def recording(space, *arguments):
        sizes.append(len(space.rows))
        return search(space, *arguments)

    monkeypatch.setattr(relief_gpu, "nearest_on_gpu", recording)
    evaluate(ReliefF(**KEEP_TWO), *planted(), n_folds=2, repeats=1, device="gpu")
    assert sorted(sizes) == [60, 60, 120]


def test_a_method_without_a_gpu_path_says_so(stand_in):
    with pytest.raises(InputError, match="no GPU path for 'univariate'"):
        Univariate(device="gpu").fit(*planted())
    with pytest.raises(InputError, match="no GPU path for 'univariate'"):
        evaluate(Univariate(), *planted(), device="gpu")


def test_a_comparison_names_the_methods_that_stayed_on_the_cpu(stand_in):
    selectors = [ReliefF(**KEEP_TWO), Univariate(**KEEP_TWO)]
    notes = compare(selectors, *planted(), n_folds=2, repeats=1, device="gpu").to_dict()["notes"]
    assert "There is no GPU path for 'univariate', which selected on the CPU." in notes


def test_xgboost_is_given_the_device_and_must_be_built_for_it(stand_in, monkeypatch):
    devices, booster = [], xgboost.Booster

    def recording(parameters, *arguments):
        devices.append(parameters["device"])
        return booster(parameters | {"device": "cpu"}, *arguments)

    monkeypatch.setattr(xgboost, "Booster", recording)
    selector = XGBoostElimination(device="gpu", **KEEP_TWO)
    monkeypatch.setattr(xgboost, "build_info", lambda: {"USE_CUDA": False})
    with pytest.raises(InputError, match="This build of XGBoost cannot use a GPU"):
        selector.fit(*planted())
    monkeypatch.setattr(xgboost, "build_info", lambda: {"USE_CUDA": True})
    assert sorted(selector.fit(*planted()).selected_) == ["x0", "x1"]
    assert set(devices) == {"cuda"}


def test_a_gpu_and_a_cluster_are_refused_together(stand_in):
    with pytest.raises(InputError, match="cannot be used together"):
        ReliefF(device="gpu", client=object()).fit(*planted())


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="There is no device 'cuda'"):
        ReliefF(device="cuda").fit(*planted())


def test_asking_for_a_gpu_where_there_is_none_is_a_clear_error(no_gpu, tmp_path):
    with pytest.raises(InputError, match=r"featsieve\[gpu\]"):
        ReliefF(device="gpu").fit(*planted())
    clinic()[0].to_csv(tmp_path / "clinic.csv")
    options = ["--target=smoker", "--device=gpu", f"--out={tmp_path / 'out'}"]
    result = CliRunner().invoke(main, ["select", str(tmp_path / "clinic.csv"), *options])
    assert result.exit_code == 2
    assert "JAX finds none" in result.stderr
