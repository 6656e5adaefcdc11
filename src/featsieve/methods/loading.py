"""Open a saved selection as a fitted selector."""

from os import PathLike

import featsieve
from featsieve.core.base import Selector
from featsieve.core.saved import read_saved
from featsieve.core.sklearn_adapter import SklearnSelectorAdapter
from featsieve.methods.registry import method_with_class


def load(path: str | PathLike[str]) -> Selector:
    """Read a selection.json, or the one in a result folder.

    A selection made by `featsieve select` or `evaluate` can also `predict`. A parameter that was
    an object, such as an estimator, comes back as its description, so set it again to refit.
    """
    saved = read_saved(path)
    method = method_with_class(saved.selector)
    kind = method.selector_class() if method else getattr(featsieve, saved.selector, None)
    selector = (
        kind()
        if isinstance(kind, type) and issubclass(kind, Selector)
        else SklearnSelectorAdapter()
    )
    names = selector.get_params(deep=False).keys() & saved.parameters.keys() - {"client"}
    selector.set_params(**{name: saved.parameters[name] for name in names})
    return selector._set_fitted(saved)
