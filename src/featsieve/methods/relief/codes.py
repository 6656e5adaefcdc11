"""Approximate distances between rows, from 16-bit codes, with a bound on each one's error."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Ints32
from featsieve.methods.relief.kernels import manhattan
from featsieve.methods.relief.kernels.manhattan import MOST_LEVELS, PANEL, SPAN
from featsieve.methods.relief.space import Space
from featsieve.runtime.memory import aligned_zeros
from featsieve.runtime.parallel import map_ranges

# Up to here, a table twice as wide as it is long has distances no larger than its codes.
MOST_TABULATED_ROWS = 2048


class Coded(NamedTuple):
    """The dense columns in steps of 1 / `levels`.

    A short, wide table keeps its distances in `tabulated` instead of its codes in `panels`.
    """

    panels: Ints32
    totals: Ints32
    errors: Floats
    levels: int
    tabulated: Ints32 | None = None

    @classmethod
    def of(cls, space: Space) -> Coded:
        n_rows, width = len(space.rows), len(space.low)
        levels = min(MOST_LEVELS, 2**30 // space.n_columns)
        if n_rows > min(MOST_TABULATED_ROWS, width // 2):
            return cls(*_code(space, levels, 0, width), levels)
        seconds = n_rows * (n_rows + 100) * 1e-11
        # Each range returns a table of its own, so there are only a few.
        least = 2 * SPAN * math.ceil(max(n_rows, width / 16, 1024) / (2 * SPAN))
        parts = map_ranges(
            _tabulate, width, space, levels, seconds_per_item=seconds, multiple=least
        )
        upper, totals, errors = (sum(part[1:], part[0]) for part in zip(*parts, strict=True))
        nothing = np.empty((0, 0, PANEL), np.int32)
        return cls(nothing, totals, errors, levels, np.maximum(upper, upper.T))

    def distances(self, queries: Ints, strip: Ints32) -> None:
        if self.tabulated is None:
            every = np.arange(len(self.panels))
            manhattan.coded_distances(self.panels, self.totals, queries, every, strip)
        else:
            strip[: len(queries)] = self.tabulated[queries]


def _code(space: Space, levels: int, start: int, stop: int) -> tuple[Ints32, Ints32, Floats]:
    values, rows, scale = space.dense
    shape = (math.ceil(len(rows) / PANEL), math.ceil((stop - start) / 2), PANEL)
    panels = aligned_zeros(shape, np.int32)
    totals, errors = np.zeros(len(panels) * PANEL, np.int32), np.zeros(len(rows))
    low, steps = space.low[start:stop], scale[start:stop] * levels
    manhattan.round_rows(values, rows, start, low, steps, panels, totals, errors)
    return panels, totals, errors


def _tabulate(space: Space, levels: int, start: int, stop: int) -> tuple[Ints32, Ints32, Floats]:
    """Distances over some columns, each pair once, while their codes are still in the cache."""
    panels, totals, errors = _code(space, levels, start, stop)
    upper = np.zeros((len(totals), len(totals)), np.int32)
    manhattan.tabulate(panels, totals, upper)
    return upper, totals, errors
