"""The classes and their clusters along each direction of a Local LDA block."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Json = Mapping[str, Any]

# Okabe and Ito's colours. Each class also has a labelled lane, so colour is never the only cue.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK = "#333333"
PANELS_ACROSS = 3
LONGEST_NAME = 22
# Inches, for a new figure.
PANEL_WIDTH, LANE_HEIGHT, MARGIN_HEIGHT = 4.6, 0.42, 1.2
KIND_TITLES = {
    "discriminant": "Fisher direction",
    "column": "Column",
    "folded": "Distance from the mean",
    "principal": "Principal component",
    "spread": "Direction of unequal spread",
}


def plot_block(block: Json, ax: Axes | None = None) -> Axes:
    """Draw one entry of the details' "blocks", and return the axes that hold it.

    Each class has a lane with its histogram, and under that a bar for each cluster with a dot at
    its mean. Several directions become panels inside `ax`, found in its `child_axes`.
    """
    directions = block["directions"]
    across = min(len(directions), PANELS_ACROSS)
    down = -(-len(directions) // across)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=figure_size(block), layout="constrained")[1]
    title = f"{_short(block['name'])}: score {block['score']:.3g}"
    ax.set_title(title, loc="left", fontweight="bold", parse_math=False)
    if len(directions) == 1:
        _draw_direction(ax, directions[0], block["classes"])
        return ax
    ax.set_axis_off()
    margin = MARGIN_HEIGHT / _panel_height(block)
    for at, direction in enumerate(directions):
        row, column = divmod(at, across)
        left, bottom = (column + 0.14) / across, (down - row - 1 + 0.7 * margin) / down
        panel = ax.inset_axes((left, bottom, 0.62 / across, (1 - 0.8 * margin) / down))
        _draw_direction(panel, direction, block["classes"])
    return ax


def figure_size(block: Json) -> tuple[float, float]:
    """The width and height in inches at which `plot_block` reads well."""
    n_directions = len(block["directions"])
    across = min(n_directions, PANELS_ACROSS)
    return PANEL_WIDTH * max(across, 1.5), _panel_height(block) * -(-n_directions // across) + 0.4


def _panel_height(block: Json) -> float:
    return MARGIN_HEIGHT + max(LANE_HEIGHT * len(block["classes"]), 1.4)


def _draw_direction(ax: Axes, direction: Json, classes: list[str]) -> None:
    low, high = direction["span"]
    for lane, label in enumerate(classes):
        colour, counts = COLOURS[lane % len(COLOURS)], np.array(direction["histograms"][lane])
        edges = np.linspace(low, high, len(counts) + 1)
        heights = 0.65 * counts / max(counts.max(), 1)
        ax.stairs(heights - lane, edges, baseline=-lane, fill=True, color=colour, linewidth=0)
        clusters = [cluster for cluster in direction["clusters"] if cluster["class"] == label]
        starts, means, ends = ([c[key] for c in clusters] for key in ("low", "mean", "high"))
        below = [-lane - 0.12] * len(clusters)
        ax.hlines(below, starts, ends, color=INK, linewidth=1.5)
        ax.plot(means, below, "o", color=INK, markersize=3.5)
        score, noise = direction["class_scores"][lane], direction["noise_shares"][lane]
        ax.text(
            1.01,
            0.25 - lane,
            f"score {score:z.2f}\nnoise {noise:.0%}",
            transform=ax.get_yaxis_transform(),
            verticalalignment="center",
            fontsize="x-small",
            color=INK,
        )
    ax.set_yticks(0.25 - np.arange(len(classes)), map(_short, classes), parse_math=False)
    ax.set_ylim(0.7 - len(classes), 0.8)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right", "top"]].set_visible(False)
    ax.set_xlabel(_caption(direction), fontsize="small", parse_math=False)


def _caption(direction: Json) -> str:
    """The direction's kind and score, over its heaviest columns."""
    weights = sorted(direction["weights"].items(), key=lambda item: -abs(item[1]))
    terms = [
        _short(name) if len(weights) == 1 else f"{weight:+.2f} {_short(name)}"
        for name, weight in weights[:2]
    ]
    rest = f" and {len(weights) - 2:,} more" if len(weights) > 2 else ""
    heading = f"{KIND_TITLES[direction['kind']]}, score {direction['score']:z.2f}"
    return f"{heading}\n{' '.join(terms)}{rest}"


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
