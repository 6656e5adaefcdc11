"""Open a saved selection as a fitted selector."""

from os import PathLike

from featsieve.selectors.base import Selector
from featsieve.selectors.foreign import Foreign
from featsieve.selectors.registry import METHODS
from featsieve.selectors.saved import read_saved


def load(path: str | PathLike[str]) -> Selector:
    """Read a selection.json, or the one in a result folder.

    A selection made by `featsieve select` or `evaluate` can also `predict`. A parameter that was
    an object, such as an estimator, comes back as its description, so set it again to refit.
    """
    saved = read_saved(path)
    known = (m.selector_class() for m in METHODS.values() if m.class_name == saved.selector)
    selector = next(known, Foreign)()
    names = selector.get_params(deep=False).keys() & saved.parameters.keys()
    selector.set_params(**{name: saved.parameters[name] for name in names})
    return selector.adopt(saved)
