"""Find each row's nearest rows in every class: screen with 16-bit codes, settle in float64."""

from __future__ import annotations

import numpy as np

from featsieve.arrays import Ints, Ints32, starts_of
from featsieve.methods.relief.codes import Coded
from featsieve.methods.relief.kernels import manhattan, neighbours
from featsieve.methods.relief.kernels.manhattan import PANEL
from featsieve.methods.relief.kernels.neighbours import Search
from featsieve.methods.relief.space import Space
from featsieve.runtime.device import wants_gpu
from featsieve.runtime.parallel import map_ranges

STRIP_LINES = PANEL


def nearest_by_class(space: Space, classes: Ints, units: Ints, queries: Ints, k: int) -> Ints32:
    """For each query and class the k nearest rows outside the query's unit, padded with -1.

    All rows are numbered as in `space`. Ties go to the lower number.
    """
    class_starts = starts_of(np.bincount(classes))
    if not (wants_gpu() and len(space.low)):
        return _nearest_on_cpu(space, class_starts, units, queries, k)
    from featsieve.methods.relief.gpu import nearest_on_gpu

    found, unsettled = nearest_on_gpu(space, class_starts, units, queries, k)
    if unsettled.any():
        found[unsettled] = _nearest_on_cpu(space, class_starts, units, queries[unsettled], k)
    return found


def _nearest_on_cpu(space: Space, class_starts: Ints, units: Ints, queries: Ints, k: int) -> Ints32:
    coded = Coded.of(space, k * (len(class_starts) - 1))
    # Each of two distances is off by the rounding of both its rows, and of what is added to it.
    slack = np.ceil(2 * (coded.errors + coded.errors.max())).astype(np.intp) + 3
    unit_starts = starts_of(np.bincount(units))
    search = Search(class_starts, units, unit_starts, np.argsort(units), slack)
    seconds = len(units) * (len(space.low) + 30) * 1.5e-11 + space.n_other_entries * 3e-10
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
) -> Ints32:
    found = np.empty((stop - start, len(search.class_starts) - 1, k), np.int32)
    strip = np.empty((STRIP_LINES, len(coded.totals)), np.int32)
    for at in range(start, stop, STRIP_LINES):
        some = queries[at : min(at + STRIP_LINES, stop)]
        coded.distances(some, strip[: manhattan.lines_for(len(some))])
        rest = space.other_distances(some)
        if len(rest):
            manhattan.add_coded(rest, float(coded.levels), strip)
        neighbours.settle(strip, rest, some, space.dense, search, found[at - start :])
    return found
