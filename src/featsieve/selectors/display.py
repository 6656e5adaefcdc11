"""Plots and a notebook view. The report layer draws them, and is imported only then."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from featsieve.runtime.packing import plain
from featsieve.selectors.saved import Saved
from featsieve.selectors.selection import Selection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from featsieve.report.drawing import Chart

FEWEST_RANKED, MOST_RANKED = 18, 100
RUNNERS_UP = 5
# Of JSON, for each list or mapping in a method's details.
MOST_DETAIL_BYTES = 50_000
MOST_ROUNDS = 120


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
        from featsieve.selectors.foreign import method_name

        selection = self.selection_
        summary = {
            "method": method_name(self),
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


def kept_blocks(selection: Selection) -> list[str] | None:
    """Best first, where the method scored named blocks. A lone column goes by its own name."""
    blocks = selection.inputs.facts.get("block")
    return None if blocks is None else [*filter(None, dict.fromkeys(blocks[selection.required]))]


def selection_charts(saved: Saved) -> dict[str, Any]:
    """What can be drawn from a selection alone, in bounded size."""
    selection = saved.selection
    blocks = kept_blocks(selection)
    n_kept = len(selection.output_names if blocks is None else blocks)
    rows = _features(saved) if blocks is None else _blocks(saved)
    return {
        "unit": "column" if blocks is None else "block",
        "n_kept": n_kept,
        "ranking": list(islice(rows, min(max(n_kept + RUNNERS_UP, FEWEST_RANKED), MOST_RANKED))),
        "inner_curve": selection.curve,
        "details": _bounded(selection.details),
    }


def _features(saved: Saved) -> Iterator[dict[str, Any]]:
    """The outputs, then the best inputs that none of them needs."""
    selection, inputs = saved.selection, saved.selection.inputs
    recipe = selection.recipe
    positions = np.array([column.position for column in selection.columns], np.intp)
    # Folds are counted by input column, which says nothing about one term of a text.
    sources = [[] if column.term else [column.position] for column in selection.columns]
    sources += [positions[e.columns].tolist() for e in recipe.encoders for _ in e.names]
    outputs = zip(selection.output_names, selection.output_scores, recipe.outputs, strict=True)
    for name, score, at in outputs:
        yield _row(saved, name, score, True, sources[at])
    order = np.argsort(inputs.ranks)
    for at in order[~np.isin(order, np.append(selection.required, inputs.unscored))]:
        yield _row(saved, inputs.names[at], inputs.scores[at], False, [at])


def _blocks(saved: Saved) -> Iterator[dict[str, Any]]:
    inputs, required = saved.selection.inputs, set(saved.selection.required.tolist())
    members: dict[str | None, list[int]] = {}
    for position in np.argsort(inputs.ranks).tolist():
        members.setdefault(inputs.facts["block"][position], []).append(position)
    members.pop(None, None)
    for name, own in members.items():
        yield _row(saved, name, inputs.scores[own[0]], own[0] in required, own)


def _row(saved: Saved, name: object, score: float, kept: bool, own: list[int]) -> dict[str, Any]:
    """`own` are the input columns that the feature is made of."""
    shares = saved.fold_shares
    return {
        "name": str(name),
        "score": score,
        "kept": kept,
        "columns": len(own),
        "chosen_in_folds": shares[own].mean() if shares is not None and own else None,
    }


def _bounded(details: dict[str, Any]) -> dict[str, Any]:
    bounded = {key: _leading(value) for key, value in details.items()}
    if "history" in details:
        bounded["history"] = _path(details["history"], details["best_round"])
    return bounded


def _path(history: list[dict[str, Any]], best: int) -> list[dict[str, Any]]:
    """An elimination's rounds, evenly thinned, with the dropped columns counted and not named."""
    shown = {best, *np.linspace(0, len(history) - 1, MOST_ROUNDS).astype(int).tolist()}
    return [
        {key: this[key] for key in ("round", "size", "score", "spread")}
        | {key: len(this[key]) for key in ("dropped_with", "topped_up")}
        | {"dropped": int(this["dropped"] is not None)}
        for this in (history[number] for number in sorted(shown))
    ]


def _leading(value: Any) -> Any:
    """Details list the best first, so a long list or mapping is cut at its end."""
    if not isinstance(value, list | dict):
        return value
    items = list(value.items() if isinstance(value, dict) else value)
    sizes = accumulate(len(msgspec.json.encode(item, enc_hook=plain)) for item in items)
    n_fitting = sum(1 for _ in takewhile(lambda size: size <= MOST_DETAIL_BYTES, sizes))
    return type(value)(items[: max(n_fitting, 1)])
