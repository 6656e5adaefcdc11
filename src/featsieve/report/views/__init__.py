"""The charts that belong to one method each, drawn from its `details_`."""

from featsieve.report.views import elimination, fused_relieff, local_lda, mic_gini
from featsieve.report.views.view import View
from featsieve.runtime.packing import Json

VIEWS = {
    "fused-relieff": fused_relieff.view,
    "local-lda": local_lda.view,
    "mic-gini": mic_gini.view,
    "recursive": elimination.view,
    "xgboost": elimination.view,
}


def method_view(summary: Json) -> View | None:
    """None for a method without a view, or one that had no usable column to work on."""
    view, details = VIEWS.get(summary["method"]), summary["charts"]["details"]
    return view(details, summary) if view and details else None
