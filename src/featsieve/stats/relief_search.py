"""Find each row's nearest rows in every class: screen with 16-bit codes, settle in float64."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints
from featsieve.kernels import manhattan, neighbours
from featsieve.kernels.manhattan import PANEL, QUERIES
from featsieve.kernels.neighbours import Search
from featsieve.runtime.device import wants_gpu
from featsieve.runtime.parallel import map_ranges
from featsieve.stats.relief_space import Space

STRIP_LINES = 32
RUNS = (128, 64, 32, 16, 8, 4, 2, 1)


class Coded(NamedTuple):
    """The dense columns in steps of 1 / `levels`; `run` codes can be summed in 16 bits."""

    panels: NDArray[np.uint16]
    totals: NDArray[np.int32]
    errors: Floats
    levels: int
    run: int

    @classmethod
    def of(cls, space: Space, n_sought: int) -> Coded:
        run = _cheapest_run(space, n_sought)
        levels, width = min(0xFFFF // run, 2**29 // space.n_columns), len(space.low)
        n_panels = math.ceil(len(space.rows) / PANEL)
        parts = map_ranges(
            _code_range, n_panels, space, levels, seconds_per_item=PANEL * (width + 1) * 1e-9
        )
        panels, totals, errors = map(np.concatenate, zip(*parts, strict=True))
        return cls(panels, totals, errors[: len(space.rows)], levels, run)

    def distances(self, queries: Ints, strip: NDArray[np.int32]) -> None:
        manhattan.coded_distances(self.panels, self.totals, queries, self.run, strip)


def nearest_by_class(
    space: Space, classes: Ints, units: Ints, queries: Ints, k: int
) -> NDArray[np.int32]:
    """For each query and class the k nearest rows outside the query's unit, padded with -1.

    All rows are numbered as in `space`. Ties go to the lower number.
    """
    class_starts = np.append(0, np.cumsum(np.bincount(classes)))
    if not (wants_gpu() and len(space.low)):
        return _nearest_on_cpu(space, class_starts, units, queries, k)
    from featsieve.stats.relief_gpu import nearest_on_gpu

    found, unsettled = nearest_on_gpu(space, class_starts, units, queries, k)
    if unsettled.any():
        found[unsettled] = _nearest_on_cpu(space, class_starts, units, queries[unsettled], k)
    return found


def _nearest_on_cpu(
    space: Space, class_starts: Ints, units: Ints, queries: Ints, k: int
) -> NDArray[np.int32]:
    coded = Coded.of(space, k * (len(class_starts) - 1))
    # Each of two distances is off by the rounding of both its rows, and of what is added to it.
    slack = np.ceil(2 * (coded.errors + coded.errors.max())).astype(np.intp) + 3
    unit_starts = np.append(0, np.cumsum(np.bincount(units)))
    search = Search(class_starts, units, unit_starts, np.argsort(units), slack)
    irregular = len(space.by_row.values) + (space.gaps.slots.nnz if space.gaps else 0)
    seconds = len(units) * (len(space.low) + 30) * 1.3e-11 + irregular * 3e-10
    parts = map_ranges(
        _search_range,
        len(queries),
        space,
        coded,
        search,
        queries,
        k,
        seconds_per_item=seconds + len(class_starts) * 1e-6,
        multiple=STRIP_LINES,
        label="Finding neighbours",
    )
    return np.concatenate(parts)


def _search_range(
    space: Space, coded: Coded, search: Search, queries: Ints, k: int, start: int, stop: int
) -> NDArray[np.int32]:
    found = np.empty((stop - start, len(search.class_starts) - 1, k), np.int32)
    strip = np.empty((STRIP_LINES, len(coded.totals)), np.int32)
    for at in range(start, stop, STRIP_LINES):
        some = queries[at : min(at + STRIP_LINES, stop)]
        coded.distances(some, strip[: QUERIES * math.ceil(len(some) / QUERIES)])
        rest = space.other_distances(some)
        if len(rest):
            manhattan.add_coded(rest, float(coded.levels), strip)
        neighbours.settle(strip, rest, some, space.dense, search, found[at - start :])
    return found


def _code_range(
    space: Space, levels: int, start: int, stop: int
) -> tuple[NDArray[np.uint16], NDArray[np.int32], Floats]:
    panels = np.empty((stop - start, len(space.low), PANEL), np.uint16)
    totals, errors = np.zeros(len(panels) * PANEL, np.int32), np.zeros(len(panels) * PANEL)
    values, rows, scale = space.dense
    some = rows[start * PANEL : stop * PANEL]
    manhattan.round_rows(values, some, space.low, scale * levels, panels, totals, errors)
    return panels, totals, errors


def _cheapest_run(space: Space, n_sought: int) -> int:
    """Longer runs sum faster but need coarser codes, which leave more rows to measure exactly.

    Heavy tails squeeze most values into a sliver of the range, and so call for finer codes.
    """
    values, rows, scale = space.dense
    if not len(scale):
        return 1
    step = max(1, len(scale) // 64)
    sample = values[:: max(1, len(rows) // 32), ::step]
    typical = np.median((np.abs(sample[1:] - sample[:-1]) * scale[::step]).mean(axis=1))
    in_doubt = 6 * n_sought * math.sqrt(len(scale)) / (0xFFFF * max(typical, 1e-6))
    return min(RUNS, key=lambda run: len(rows) / 28 * 2.5 / run + 0.8 * in_doubt * run)
