"""Approximate distances between rows, from 16-bit codes, with a bound on each one's error."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Ints32
from featsieve.methods.relief.kernels import manhattan
from featsieve.methods.relief.kernels.manhattan import PANEL, SPAN, Codes
from featsieve.methods.relief.space import Space
from featsieve.runtime.parallel import map_ranges

RUNS = (128, 64, 32, 16, 8, 4, 2, 1)
# Up to here, a table twice as wide as it is long has distances no larger than its codes.
MOST_TABULATED_ROWS = 2048


class Coded(NamedTuple):
    """The dense columns in steps of 1 / `levels`; `run` codes can be summed in 16 bits.

    A short, wide table keeps its distances in `tabulated` instead of its codes in `panels`.
    """

    panels: Codes
    totals: Ints32
    errors: Floats
    levels: int
    run: int
    tabulated: Ints32 | None = None

    @classmethod
    def of(cls, space: Space, n_sought: int) -> Coded:
        n_rows, width = len(space.rows), len(space.low)
        is_short = n_rows <= min(MOST_TABULATED_ROWS, width // 2)
        run = _cheapest_run(space, n_sought, 0.6 if is_short else 1.0)
        levels = min(0xFFFF // run, 2**29 // space.n_columns)
        if not is_short:
            return cls(*_code(space, levels, 0, width), levels, run)
        seconds = n_rows * (n_rows + 100) * 1e-11
        # Each range returns a table of its own, so there are only a few.
        least = SPAN * math.ceil(max(n_rows, width / 16, 1024) / SPAN)
        parts = map_ranges(
            _tabulate, width, space, levels, run, seconds_per_item=seconds, multiple=least
        )
        upper, totals, errors = (sum(part[1:], part[0]) for part in zip(*parts, strict=True))
        nothing = np.empty((0, 0, PANEL), np.uint16)
        return cls(nothing, totals, errors, levels, run, np.maximum(upper, upper.T))

    def distances(self, queries: Ints, strip: Ints32) -> None:
        if self.tabulated is None:
            manhattan.coded_distances(self.panels, self.totals, queries, self.run, strip)
        else:
            strip[: len(queries)] = self.tabulated[queries]


def _code(space: Space, levels: int, start: int, stop: int) -> tuple[Codes, Ints32, Floats]:
    values, rows, scale = space.dense
    panels = np.empty((math.ceil(len(rows) / PANEL), stop - start, PANEL), np.uint16)
    totals, errors = np.zeros(len(panels) * PANEL, np.int32), np.zeros(len(rows))
    low, steps = space.low[start:stop], scale[start:stop] * levels
    manhattan.round_rows(values, rows, start, low, steps, panels, totals, errors)
    return panels, totals, errors


def _tabulate(
    space: Space, levels: int, run: int, start: int, stop: int
) -> tuple[Ints32, Ints32, Floats]:
    """Distances over some columns, each pair once, while their codes are still in the cache."""
    panels, totals, errors = _code(space, levels, start, stop)
    upper = np.zeros((len(totals), len(totals)), np.int32)
    for panel, first in enumerate(range(0, len(totals), PANEL)):
        queries = np.arange(min(PANEL, len(errors) - first))
        strip = np.empty((manhattan.lines_for(len(queries)), len(totals) - first), np.int32)
        manhattan.coded_distances(panels[panel:], totals[first:], queries, run, strip)
        upper[first : first + len(queries), first:] = strip[: len(queries)]
    return upper, totals, errors


def _cheapest_run(space: Space, n_sought: int, share: float) -> int:
    """Longer runs sum faster but need coarser codes, which leave more rows to measure exactly.

    Heavy tails squeeze most values into a sliver of the range, and so call for finer codes.
    `share` is how much of all pairs of rows is compared.
    """
    values, rows, scale = space.dense
    if not len(scale):
        return 1
    step = max(1, len(scale) // 64)
    sample = values[:: max(1, len(rows) // 32), ::step]
    typical = np.median((np.abs(sample[1:] - sample[:-1]) * scale[::step]).mean(axis=1))
    in_doubt = 6 * n_sought * math.sqrt(len(scale)) / (0xFFFF * max(typical, 1e-6))
    return min(RUNS, key=lambda run: share * len(rows) / 28 * 5 / run + 1.3 * in_doubt * run)
