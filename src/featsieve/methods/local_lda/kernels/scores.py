"""Steps E to I of Local LDA: score how far the clusters of each class stand from the others."""

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.methods.local_lda.kernels.clusters import (
    CLASS,
    HIGH,
    LOW,
    MEAN,
    SIZE,
    SQUARES,
    START,
    STOP,
)
from featsieve.runtime.jit import inner_kernel, kernel, vector_kernel

# The outcome for a line and a labelling: the score, two corrections to its chance level, the
# number of clusters, and then each class's score.
SCORE, MASKED, SCATTERED, N_CLUSTERS, BY_CLASS = range(5)
# The least variance that two clusters are taken to have. The whole line has 1.
VARIANCE_FLOOR = 1e-16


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
def score_clusters(clusters: Floats, dealt: Floats, bounded: bool, outcome: Floats) -> None:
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
