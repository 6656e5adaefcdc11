import pytest

from featsieve.selectors.registry import METHODS


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


@pytest.fixture
def make(method):
    """Build the method's selector, keeping `n` features."""
    return lambda n, **parameters: method.selector_class()(n_features_to_select=n, **parameters)
