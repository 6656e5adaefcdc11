"""What a user's own subclass can rely on."""

import pickle
from dataclasses import asdict
from importlib.metadata import version

import numpy as np
import pytest
from sklearn.base import clone

import featsieve
from featsieve import InputError, MICGini, Ranking, Selector, Traits, Univariate, evaluate, load
from tests.samples import clinic, planted_frame


class Spread(Selector):
    def __init__(self, power, **parameters):
        super().__init__(**parameters)
        self.power = power

    def _rank(self, data, count):
        values = data.table.dense()
        return Ranking(abs(values[data.y == 1].mean(0) - values[data.y == 0].mean(0)) ** self.power)


class TopTwo(Univariate):
    def __init__(self, label="mine"):
        super().__init__(n_features_to_select=2)
        self.label = label


class Grandchild(TopTwo):
    pass


def test_the_registry_reads_what_the_class_declares(method):
    assert asdict(method.selector_class().traits).items() <= asdict(method).items()


def test_a_subclass_inherits_the_traits_and_has_its_own_name():
    class Mine(MICGini):
        pass

    assert (Mine.traits.model, Mine()._method_name) == ("balanced-svm", "Mine")


@pytest.mark.parametrize("selector", [Spread(2, n_features_to_select=2), TopTwo(), Grandchild("x")])
def test_a_subclass_with_its_own_init_clones_evaluates_and_saves(selector, tmp_path):
    X, y = planted_frame()
    assert vars(clone(selector)) == vars(selector)
    result = evaluate(selector, X, y, task="classification", model="logistic", n_folds=0)
    result.selector.save(tmp_path / "selection.json")
    assert set(load(tmp_path).selected_) == {"c0", "c1"}


def test_columns_can_be_named_by_the_keys_of_a_dict(tmp_path):
    columns = {"ward": 1}.keys()
    selector = Univariate(categorical=columns, blocks={"place": columns})
    assert clone(selector).categorical == ["ward"]
    assert pickle.loads(pickle.dumps(selector)).blocks == {"place": ["ward"]}
    selector.fit(*clinic()).save(tmp_path / "selection.json")
    assert load(tmp_path).categorical == ["ward"]


def test_the_version_is_that_of_the_distribution():
    assert featsieve.__version__ == version("featsieve")


def test_a_method_that_declares_classes_only_refuses_a_number():
    class ForClasses(Selector):
        traits = Traits(numeric_target=False)

        def _rank(self, data, count):
            return Ranking(np.ones(data.n_columns))

    X = np.random.default_rng(0).normal(size=(50, 3))
    with pytest.raises(InputError, match="needs classes"):
        ForClasses().fit(X, X[:, 0])
