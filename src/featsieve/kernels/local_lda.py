"""Steps D to I of Local LDA: cluster each class along a line, and score the clusters.

A line holds the rows' standardised positions along one direction, and NaN for a row that has
none. A labelling gives each row a class. In a short line, one position is that of a *crowd*:
all the rows that the line does not list.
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
# The outcome for a line and a labelling: the score, two corrections to its chance level, the
# number of clusters, and then each class's score.
SCORE, MASKED, SCATTERED, N_CLUSTERS, BY_CLASS = range(5)
# The least variance that two clusters are taken to have. The whole line has 1.
VARIANCE_FLOOR = 1e-16
# Widens eps for classes of under 150 rows.
SMALL_CLASS_REACH = 4.5


class Rule(NamedTuple):
    """How to cluster and score. A `min_samples` of 0 follows the size of the class."""

    eps_factor: float
    min_samples: int
    bounded: bool
    steady: bool  # keep the luck of the sample out of eps


class Labellings(NamedTuple):
    """The first is the true one. For each, `classes` has every class's rows, then its weight."""

    labels: Labels
    classes: Floats
    weights: Floats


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
def _line_up(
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
def _size_up_crowd(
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
def _deal_crowd(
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
def _deal(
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
        # and one for each value. And chance leaves wide gaps in a small class.
        variance = math.pow(2.0, np.rint(math.log2(variance)))
        reach = max(reach, SMALL_CLASS_REACH / math.sqrt(n_rows))
    return rule.eps_factor * math.sqrt(variance) * reach


@kernel
def _cluster(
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


@kernel
def _sorted_edges(clusters: Floats) -> Ints:
    """Edge 2c opens cluster c and edge 2c + 1 closes it. At a tie, openings come first."""
    edges = np.empty(2 * len(clusters), np.intp)
    for edge in range(len(edges)):
        value, at = clusters[edge // 2, LOW + edge % 2], edge
        while at > 0:
            other = edges[at - 1]
            before = clusters[other // 2, LOW + other % 2]
            if before < value or (before == value and other % 2 <= edge % 2):
                break
            edges[at] = other
            at -= 1
        edges[at] = edge
    return edges


@kernel
def _weights_passed(clusters: Floats, edges: Ints, dealt: Floats, n_classes: int) -> Floats:
    """For each edge, the clustered weight of each class that lies before it, then their sum."""
    passed = np.zeros((len(edges), n_classes + 1))
    for cluster in clusters:
        at, stop, weight = int(cluster[START]), int(cluster[STOP]), 0.0
        for place, edge in enumerate(edges):
            value, closes = clusters[edge // 2, LOW + edge % 2], edge % 2 == 1
            while at < stop and (dealt[0, at] < value or (closes and dealt[0, at] == value)):
                weight += dealt[1, at]
                at += 1
            passed[place, int(cluster[CLASS])] += weight
            passed[place, n_classes] += weight
    return passed


@vector_kernel
def _purities(clusters: Floats, edges: Ints, passed: Floats) -> Floats:
    """Step F's factor for each cluster against each class, from one sweep over its range."""
    n_classes = passed.shape[1] - 1
    purities = np.zeros((len(clusters), n_classes))
    own_before, all_before = np.empty(n_classes), np.empty(n_classes)
    for first, opening in enumerate(edges):
        if opening % 2:
            continue
        label, size = int(clusters[opening // 2, CLASS]), clusters[opening // 2, SIZE]
        purity = purities[opening // 2]
        for rival in range(n_classes):
            own_before[rival] = passed[first, label]
            all_before[rival] = passed[first, n_classes] - passed[first, rival]
        for place in range(first + 1, len(edges)):
            here = passed[place]
            own, everyone = here[label], here[n_classes]
            # The rival is not a third class, so its own edges end no piece.
            owner = int(clusters[edges[place] // 2, CLASS])
            unchanged = purity[owner], own_before[owner], all_before[owner]
            for rival in range(n_classes):
                a = own - own_before[rival]
                a_and_b = everyone - here[rival] - all_before[rival]
                purity[rival] += a * a / (size * max(a_and_b, a) + 1e-300)
                own_before[rival], all_before[rival] = own, everyone - here[rival]
            purity[owner], own_before[owner], all_before[owner] = unchanged
            if edges[place] == opening + 1:
                break
    return purities


@kernel
def _crowding(clusters: Floats, edges: Ints, sizes: Floats, total: float) -> Floats:
    """For each class, the mean share of its rows' lumps, less that mean over all rows.

    A lump is a run of overlapping clusters.
    """
    held, crowding = np.zeros(len(sizes)), np.zeros(len(sizes))
    depth, lump = 0, 0.0
    for edge in edges:
        cluster = clusters[edge // 2]
        depth += 1 - 2 * (edge % 2)
        if edge % 2 == 0:
            held[int(cluster[CLASS])] += cluster[SIZE] / sizes[int(cluster[CLASS])]
            lump += cluster[SIZE] / total
        if depth == 0:
            for label in range(len(sizes)):
                crowding[label] += lump * (held[label] - lump)
                held[label] = 0.0
            lump = 0.0
    return crowding


@inner_kernel
def _correct_chance(
    sizes: Floats, total: float, crowding: Floats, inner: Floats, outcome: Floats
) -> None:
    """Find two things that shuffled labels get wrong on a lumpy line.

    MASKED: a small class that crowds into the largest lump overlaps the others more than a
    shuffled one does, which would pass for less than no relevance. This is the first-order loss
    of score, and is 0 for classes of equal size.
    SCATTERED: two classes that both fall to pieces score as well against each other as each does
    against itself (`inner`), however rarely shuffled classes do so.
    """
    masked = 0.0
    for i in range(len(sizes)):
        for o in range(len(sizes)):
            if i != o:
                own, rival = sizes[i] / total, sizes[o] / total
                pair = own * own * rival / ((1 - own) * (1 - rival))
                masked += pair * (2 * crowding[i] + crowding[o] / (1 - rival))
                outcome[SCATTERED] += pair * min(inner[i], inner[o])
    outcome[MASKED] = max(masked, 0.0)


@kernel
def _score(clusters: Floats, dealt: Floats, bounded: bool, outcome: Floats) -> None:
    """Steps E to I for one line, added to `outcome`."""
    n_classes, outcome[N_CLUSTERS] = len(outcome) - BY_CLASS, len(clusters)
    sizes, total = np.zeros(n_classes), 0.0
    for cluster in clusters:
        sizes[int(cluster[CLASS])] += cluster[SIZE]
        total += cluster[SIZE]
    if len(clusters) == 0 or sizes[int(clusters[0, CLASS])] == total:
        return
    edges = _sorted_edges(clusters)
    if n_classes > 2:
        purities = _purities(clusters, edges, _weights_passed(clusters, edges, dealt, n_classes))
    inner, apart, apart_weight = np.zeros(n_classes), 0.0, 0.0
    for index, a in enumerate(clusters):
        label, against_rest = int(a[CLASS]), 0.0
        for b in clusters:
            size, product = a[SIZE] + b[SIZE], a[SIZE] * b[SIZE]
            between = product / size * (a[MEAN] - b[MEAN]) ** 2
            within = max(a[SQUARES] + b[SQUARES], size * VARIANCE_FLOOR)
            separation = between / (between + within if bounded else within)
            if b[CLASS] == label:
                inner[label] += product * separation / sizes[label] ** 2
                continue
            purity = purities[index, int(b[CLASS])] if n_classes > 2 else 1.0
            against_rest += product * separation * purity / (total - sizes[label])
            if a[HIGH] < b[LOW]:
                apart += product * separation
                apart_weight += product
        outcome[BY_CLASS + label] += against_rest / sizes[label]
        outcome[SCORE] += against_rest / total
    crowding = _crowding(clusters, edges, sizes, total)
    _correct_chance(sizes, total, crowding, inner, outcome)
    outcome[MASKED] *= apart / apart_weight if apart_weight > 0 else 0.0


@inner_kernel
def _count_into_bins(dealt: Floats, starts: Ints, ends: Ints, hidden: Hidden, bins: Ints) -> None:
    low, high, n_bins = math.inf, -math.inf, bins.shape[1]
    for label in range(len(starts)):
        if ends[label] > starts[label]:
            low, high = min(low, dealt[0, starts[label]]), max(high, dealt[0, ends[label] - 1])
    per_unit = n_bins / (high - low) if high > low else 0.0
    for label in range(len(starts)):
        for at in range(starts[label], ends[label]):
            bins[label, min(int((dealt[0, at] - low) * per_unit), n_bins - 1)] += 1
        if hidden.counts[label]:
            crowded = min(int((hidden.position - low) * per_unit), n_bins - 1)
            bins[label, crowded] += int(hidden.counts[label])


@kernel
def _appended(kept: Floats, n_kept: int, clusters: Floats) -> Floats:
    """`kept`, or a larger copy of it, with `clusters` after its first `n_kept` rows."""
    if n_kept + len(clusters) > len(kept):
        full, kept = kept, np.empty((2 * (n_kept + len(clusters)), N_FACTS))
        _copy(full[:n_kept], kept)
    _copy(clusters, kept[n_kept:])
    return kept


@inner_kernel
def _copy(source: Floats, target: Floats) -> None:
    # Slice assignment would take seconds to compile.
    for row in range(len(source)):
        for fact in range(N_FACTS):
            target[row, fact] = source[row, fact]


@kernel
def score_lines(
    lines: Floats,
    orders: Ints,
    rows: Ints,
    labellings: Labellings,
    rule: Rule,
    outcomes: Floats,
    bins: Ints,
) -> Floats:
    """Fill `outcomes[line, labelling]`.

    `orders` sort the lines, NaN last, and `rows` says whose position each then is: a negative
    number for the crowd. For the first labelling, also count each class's rows into
    `bins[line, class]`, which divide the line's range equally, and return the lines' clusters.
    """
    n_rows, n_classes = len(labellings.weights), labellings.classes.shape[2]
    starts, ends = np.empty(n_classes, np.intp), np.empty(n_classes, np.intp)
    ordered, dealt, crowd = np.empty((2, n_rows)), np.empty((2, n_rows)), np.zeros((2, n_classes))
    runs = np.empty((n_rows, 2), np.intp)
    space, kept, n_kept = np.empty((n_rows, N_FACTS)), np.empty((0, N_FACTS)), 0
    for line in range(len(lines)):
        n_known, place = _line_up(
            lines[line], orders[line], rows[line], labellings.weights, ordered
        )
        known, hidden = rows[line, :n_known], Hidden(ordered[0, max(place, 0)], crowd[0])
        for which in range(len(labellings.labels)):
            labels, whole, start = labellings.labels[which], labellings.classes[which], 0
            for label in range(n_classes):
                starts[label] = ends[label] = start
                start += int(whole[0, label])
            if place >= 0:
                _size_up_crowd(ordered, known, labels, whole, crowd)
                _deal(ordered, known[:place], np.intp(0), labels, ends, dealt)
                _deal_crowd(hidden.position, crowd, whole, rule, ends, dealt)
            _deal(ordered, known, place + 1, labels, ends, dealt)
            clusters = _cluster(dealt, starts, ends, hidden, rule, runs, space)
            _score(clusters, dealt, rule.bounded, outcomes[line, which])
            if which == 0:
                _count_into_bins(dealt, starts, ends, hidden, bins[line])
                kept = _appended(kept, n_kept, clusters)
                n_kept += len(clusters)
    return kept[:n_kept]
