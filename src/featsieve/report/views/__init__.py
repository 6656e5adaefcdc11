"""The charts that belong to one method each, drawn from its `details_`."""

from importlib import import_module

from featsieve.methods.registry import METHODS
from featsieve.report.views.view import View
from featsieve.runtime.packing import Json


def method_view(summary: Json) -> View | None:
    """None for a method without a view, or one that had no usable column to work on."""
    method, details = METHODS.get(summary["method"]), summary["charts"]["details"]
    if not (method and method.view and details):
        return None
    view: View = import_module(f"{__name__}.{method.view}").view(details, summary)
    return view
