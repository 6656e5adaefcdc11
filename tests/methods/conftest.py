import pytest


@pytest.fixture
def make(method):
    """Build the method's selector, keeping `n` features."""
    return lambda n, **parameters: method.selector_class()(n_features_to_select=n, **parameters)
