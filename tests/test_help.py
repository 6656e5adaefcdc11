"""`help()` on any public name gives its parameters, its attributes and an example that runs."""

import doctest
import inspect
import re
import warnings

import pytest

import featsieve
from featsieve import Selector, stats
from featsieve.docstrings import entries, sections, shares_parameters
from featsieve.io.layout import Layout

PUBLIC = {
    name: found
    for module in (featsieve, stats)
    for name in module.__all__
    if callable(found := getattr(module, name))
}
# Users receive these, and never call them.
RESULTS = (Exception, featsieve.Evaluation, featsieve.Comparison)
CALLED = [
    name
    for name, found in PUBLIC.items()
    if not (isinstance(found, type) and issubclass(found, RESULTS))
]


def described(documented, section="Parameters"):
    return {name: text for name, text in entries(documented, section).items() if "\n " in text}


@pytest.mark.parametrize("name", CALLED)
def test_each_parameter_is_described_with_its_true_default(name):
    texts = described(PUBLIC[name])
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    named = {each.name: each.default for each in parameters if each.kind != each.VAR_KEYWORD}
    assert named.keys() - texts.keys() == set()
    if len(named) == len(parameters):
        assert texts.keys() - named.keys() == set()
    for parameter, default in named.items():
        if stated := re.search(r"default=(.*)", texts[parameter].splitlines()[0]):
            assert eval(stated[1]) == default, parameter


def test_read_table_describes_each_reading_option():
    assert set(Layout.__struct_fields__) - described(featsieve.read_table).keys() == {"seen"}


@pytest.mark.parametrize("name", CALLED)
def test_the_signature_is_readable(name):
    assert not re.search(r"Annotated|Meta\(", str(inspect.signature(PUBLIC[name])))


@pytest.mark.parametrize("name", CALLED)
def test_each_fitted_attribute_is_described(name):
    fitted = set(filter(re.compile(r"[a-z]\w*_").fullmatch, dir(PUBLIC[name])))
    # The first is internal, and `fit` alone makes no model to have classes.
    assert fitted - described(PUBLIC[name], "Attributes").keys() <= {"selection_", "classes_"}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = sections(PUBLIC[name]).get("Examples", "")
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, name, None, None)
    with warnings.catch_warnings():
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted, "The docstring needs an Examples section."
    assert not failed


def test_a_subclass_has_its_own_parameters_first_and_can_redescribe_a_shared_one():
    class Mine(Selector):
        """Mine.

        Parameters
        ----------
        depth : int
            How deep.
        n_jobs : int
            Two by default.

        Examples
        --------
        >>> Mine()
        """

        depth: int = 3
        n_jobs: int = 2

    assert list(sections(Mine)) == ["", "Parameters", "Attributes", "Examples"]
    assert str(inspect.signature(Mine)).startswith("(*, depth=3, n_jobs=2, n_features_to_select=")
    assert Mine.__doc__.count("n_jobs :") == 1
    assert described(Mine)["n_jobs"].endswith("Two by default.")
    assert described(Mine)["force"] == described(Selector)["force"]


def test_a_function_shares_only_the_parameters_that_it_takes():
    @shares_parameters(Selector.fit, Selector)
    def study(X, n_jobs=None):
        """A study."""

    assert list(described(study)) == ["X", "n_jobs"]
