"""Plots and a notebook view. The report layer draws them, and is imported only then."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from featsieve.core.chart_data import kept_blocks, selection_charts
from featsieve.runtime.packing import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from featsieve.report.drawing import Chart


class Plots:
    """The charts of the report, one at a time, as matplotlib axes."""

    def _charts(self) -> dict[str, Chart]:
        raise NotImplementedError

    def available_plots(self) -> list[str]:
        """The names that `plot` takes. They depend on the target and the method."""
        return list(self._charts())

    def plot(self, name: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw one of `available_plots()`, by default the first, into `ax` or a new figure."""
        from featsieve.report.drawing import plot_named

        return plot_named(self._charts(), name, ax)


class SelectorDisplay(Plots):
    """Comes before scikit-learn's classes, whose diagram an unfitted selector keeps."""

    def _overview(self: Any) -> dict[str, Any]:
        selection = self.selection_
        summary = {
            "method": self._method_name,
            "columns": len(selection.inputs.names),
            "selected": self.selected_,
            "selected_blocks": kept_blocks(selection),
            "required": self.required_,
            "notes": self.notes_,
            "charts": selection_charts(self.saved_),
        }
        return dict(plain(summary))

    def _charts(self) -> dict[str, Chart]:
        from featsieve.report.plots import selector_charts

        return selector_charts(self._overview())

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not hasattr(self, "saved_"):
            return super()._repr_mimebundle_(**options)  # type: ignore[misc]
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> Any:
        if not hasattr(self, "saved_"):
            return super()._repr_html_()  # type: ignore[misc]
        from featsieve.report.page import selector_card

        return selector_card(self._overview())
