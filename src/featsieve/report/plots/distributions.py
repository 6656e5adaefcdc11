"""How the values of the best columns differ between classes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from featsieve.errors import counted
from featsieve.report import marks
from featsieve.report.drawing import Chart, short
from featsieve.report.marks import Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LETTERS_ACROSS = 36
MOST_LABELLED_LANES = 4


def distribution_charts(summary: Json) -> dict[str, Chart]:
    return {
        f"distribution:{found['name']}": Chart(
            found["name"],
            f"Without {counted(found['gaps'], 'row')} where it is missing."
            if found["gaps"]
            else "",
            partial(_draw_levels if "levels" in found else _draw_histograms, found),
            1.2 + 0.25 * len(found["lanes"]),
        )
        for found in summary["charts"]["distributions"]
    }


def _draw_histograms(found: Json, ax: Axes) -> None:
    marks.lanes(ax, found["lanes"], found["counts"], found["span"])
    ax.locator_params(axis="x", nbins=4)
    ax.ticklabel_format(axis="x", scilimits=(-3, 6))


def _draw_levels(found: Json, ax: Axes) -> None:
    counts, levels = np.array(found["counts"]), found["levels"]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    heights = 0.85 * marks.LANE_FILL * shares / shares.max()
    for lane, own in enumerate(shares):
        ax.bar(range(len(levels)), heights[lane], 0.7, -lane, color=marks.colour(lane))
        for at, share in enumerate(own if len(shares) <= MOST_LABELLED_LANES else ()):
            marks.note(ax, f"{share:.0%}", at, heights[lane, at] - lane, (0, 5), ha="center")
    names = [short(level, LETTERS_ACROSS // len(levels)) for level in levels]
    ax.set_xticks(range(len(levels)), names)
    marks.name_lanes(ax, found["lanes"])
