"""Step D of Local LDA: deal the rows of a line to their classes, and cluster each class.

In a short line, one position is that of a *crowd*: all the rows that the line does not list.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import inner_kernel, kernel, vector_kernel

# Labels are read in random order; as bytes they stay in the cache.
Labels: TypeAlias = NDArray[np.uint8]
# A cluster is a row of these facts. START and STOP locate its members among the dealt rows.
CLASS, LOW, HIGH, SIZE, MEAN, SQUARES, START, STOP, N_ROWS, N_FACTS = range(10)
# Widens eps for classes of under 150 rows.
SMALL_CLASS_REACH = 4.5


class Rule(NamedTuple):
    """How to cluster and score. A `min_samples` of 0 follows the size of the class."""

    eps_factor: float
    min_samples: int
    bounded: bool
    steady: bool  # keep the luck of the sample out of eps


class Hidden(NamedTuple):
    """The rows of each class that are in the crowd, and were not dealt."""

    position: float
    counts: Floats


@inner_kernel
def _is_core(x: Floats, at: int, eps: float, min_samples: int) -> bool:
    if at + min_samples <= len(x) and x[at + min_samples - 1] - x[at] <= eps:
        return True
    low, high = at, at + 1
    while high < len(x) and x[high] - x[at] <= eps:
        high += 1
    while low > 0 and high - low < min_samples and x[at] - x[low - 1] <= eps:
        low -= 1
    return high - low >= min_samples


@kernel
def dbscan(x: Floats, eps: float, min_samples: int, runs: Ints) -> int:
    """Write each cluster of the sorted `x` to `runs` as (start, stop), and count them.

    A border point within reach of two clusters joins the lower one.
    """
    n_runs = taken = at = 0
    while at < len(x):
        if not _is_core(x, at, eps, min_samples):
            at += 1
            continue
        start = core = at
        while start > taken and x[core] - x[start - 1] <= eps:
            start -= 1
        at += 1
        while at < len(x) and x[at] - x[core] <= eps:
            ahead = at + 2 * min_samples
            # In a crowd, all the points from the last core to `ahead` are core points.
            if ahead < len(x) and x[ahead] - x[core] <= eps:
                core = at = ahead
            elif _is_core(x, at, eps, min_samples):
                core = at
            at += 1
        runs[n_runs, 0], runs[n_runs, 1] = start, at
        n_runs += 1
        taken = at
    return n_runs


@vector_kernel
def _summarise(x: Floats, weights: Floats, cluster: Floats) -> None:
    # Sums start from a member, so that tied values have exactly no spread.
    middle = x[len(x) // 2]
    size = total = squares = 0.0
    for at in range(len(x)):
        offset = x[at] - middle
        size += weights[at]
        total += weights[at] * offset
        squares += weights[at] * offset * offset
    cluster[LOW], cluster[HIGH], cluster[SIZE] = x[0], x[len(x) - 1], size
    cluster[MEAN] = middle + total / size
    cluster[SQUARES] = squares - total * total / size


@inner_kernel
def line_up(
    line: Floats, order: Ints, rows: Ints, weights: Floats, ordered: Floats
) -> tuple[int, int]:
    """Fill `ordered` with positions and weights. Returns how many, and the crowd's place."""
    crowd = -1
    for at in range(len(rows)):
        if math.isnan(line[order[at]]):
            return at, crowd
        crowd = at if rows[at] < 0 else crowd
        ordered[0, at], ordered[1, at] = line[order[at]], weights[rows[at]]
    return len(rows), crowd


@inner_kernel
def _least(n_rows: float, rule: Rule) -> int:
    return rule.min_samples if rule.min_samples else max(3, int(math.log(n_rows) + 0.5))


@inner_kernel
def size_up_crowd(
    ordered: Floats, rows: Ints, labels: Labels, whole: Floats, crowd: Floats
) -> None:
    """Each class's rows and weight in the crowd: what the listed rows leave of the `whole`."""
    for label in range(crowd.shape[1]):
        crowd[0, label], crowd[1, label] = whole[0, label], whole[1, label]
    for at in range(len(rows)):
        if rows[at] >= 0:
            crowd[0, labels[rows[at]]] -= 1
            crowd[1, labels[rows[at]]] -= ordered[1, at]


@inner_kernel
def deal_crowd(
    position: float, crowd: Floats, whole: Floats, rule: Rule, ends: Ints, dealt: Floats
) -> None:
    """Enough rows to make a cluster stand for all of a class. The others stay in `crowd[0]`."""
    for label in range(len(ends)):
        n_dealt = int(min(crowd[0, label], _least(max(whole[0, label], 1.0), rule)))
        for place in range(ends[label], ends[label] + n_dealt):
            dealt[0, place], dealt[1, place] = position, max(crowd[1, label], 1e-300) / n_dealt
        ends[label] += n_dealt
        crowd[0, label] -= n_dealt


@inner_kernel
def deal(
    ordered: Floats, rows: Ints, first_at: int, labels: Labels, ends: Ints, dealt: Floats
) -> None:
    """Append the rows from `first_at` on to their classes' parts of `dealt`, advancing `ends`."""
    # Unsigned indices need no check for wrapping.
    if len(ends) != 2:
        for at in range(np.uintp(first_at), np.uintp(len(rows))):
            label = labels[np.uintp(rows[at])]
            place = np.uintp(ends[label])
            dealt[0, place], dealt[1, place] = ordered[0, at], ordered[1, at]
            ends[label] += 1
        return
    # Reading an end that was just written stalls, and two ends fit in registers.
    first, second = ends[0], ends[1]
    for at in range(np.uintp(first_at), np.uintp(len(rows))):
        is_second = np.intp(labels[np.uintp(rows[at])])
        place = np.uintp(first + is_second * (second - first))
        dealt[0, place], dealt[1, place] = ordered[0, at], ordered[1, at]
        first, second = first + 1 - is_second, second + is_second
    ends[0], ends[1] = first, second


@inner_kernel
def _eps(variance: float, n_rows: float, rule: Rule) -> float:
    reach = math.pow(n_rows, -0.2)
    if rule.steady:
        # On evenly spaced values, a hair's difference in eps would decide between one cluster
        # and one for each value. And chance leaves wide spaces in a small class.
        variance = math.pow(2.0, np.rint(math.log2(variance)))
        reach = max(reach, SMALL_CLASS_REACH / math.sqrt(n_rows))
    return rule.eps_factor * math.sqrt(variance) * reach


@kernel
def cluster_classes(
    dealt: Floats,
    starts: Ints,
    ends: Ints,
    hidden: Hidden,
    rule: Rule,
    runs: Ints,
    clusters: Floats,
) -> Floats:
    """Step D. Returns the filled part of `clusters`, by class and then by position."""
    found = 0
    for label in range(len(starts)):
        x, weights = dealt[0, starts[label] : ends[label]], dealt[1, starts[label] : ends[label]]
        if len(x) == 0:
            continue
        whole = clusters[found]  # borrowed until the first cluster needs it
        _summarise(x, weights, whole)
        n_rows = len(x) + hidden.counts[label]
        eps = _eps(whole[SQUARES] / whole[SIZE], n_rows, rule)
        n_runs = dbscan(x, eps, _least(n_rows, rule), runs)
        if n_runs == 0:
            runs[0, 0], runs[0, 1], n_runs = 0, len(x), 1
        for run in range(n_runs):
            start, stop, cluster = runs[run, 0], runs[run, 1], clusters[found]
            _summarise(x[start:stop], weights[start:stop], cluster)
            cluster[CLASS] = label
            cluster[START], cluster[STOP] = starts[label] + start, starts[label] + stop
            has_crowd = cluster[LOW] <= hidden.position <= cluster[HIGH]
            cluster[N_ROWS] = stop - start + has_crowd * hidden.counts[label]
            found += 1
    return clusters[:found]
