"""Grow decision trees on columns coded as bytes.

A node tries 16 cuts in each pass, a lane for each: 16 of one column, or one of each of 16 columns.
Dense columns keep its rows class by class, so a pass only has to add up their *tallies*, which hold
a row's weight above a count of one. All sums are whole numbers, and so the same for sparse columns.
A numeric target is one class, whose rows also *pull* away from the node's mean.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Bytes, Floats, Ints, Ints32, Singles
from featsieve.kernels.lanes import (
    N_LANES,
    Lanes,
    convert,
    first_true,
    highest,
    load,
    spread,
    store,
    where,
)
from featsieve.kernels.trees import DEEPEST, Nodes
from featsieve.runtime.jit import inner_kernel, kernel

COUNT_BITS = 16
COUNT = (1 << COUNT_BITS) - 1
# A tree's tallies, and a node's pulls, must add up within 31 bits.
HEAVIEST_SAMPLE, PULL_STEPS = (1 << 15) - 1, 2.0**30
PULLS = 1  # their line of sums, beside that of the one class
UNDER_ONE = 1 - 2.0**-18
LANE_NUMBERS = np.arange(N_LANES, dtype=np.int32)
NODE, BEGIN, DEPTH, PARENT_COLUMN = range(4)
State = NDArray[np.uint64]
# Where the left side ends, its highest code, and the lowest on the right.
Split = tuple[int, int, int]


class Columns(NamedTuple):
    """Column j has `codes[starts[j]:stops[j]]`: one per row, or per entry of `rows`.

    Sparse codes are stored as their exclusive or with `zero[j]`, the code of all other rows. Code c
    stands for the values from `low[first[j] + c]` to `high[first[j] + c]`.
    """

    is_sparse: bool
    starts: Ints
    stops: Ints
    rows: Ints32
    codes: Bytes
    zero: Bytes
    first: Ints
    low: Floats
    high: Floats


class Sample(NamedTuple):
    """`by_class` lists the rows. `value` is a numeric target, and empty for classes.

    A row is drawn at most k times with the chance `chances[kind[row], k]`, and each draw weighs
    `heft[kind[row]]`.
    """

    by_class: Ints
    label: Ints
    value: Floats
    kind: Ints
    chances: Singles
    heft: Floats


class Growth(NamedTuple):
    n_tried: int
    min_leaf: int
    random_splits: bool


class Rows(NamedTuple):
    """Working space for a tree. A node has a run of `listed`. The last three fields go by row."""

    listed: Ints32
    spill: Ints32
    tally: Ints32
    pull: Ints32
    place: Ints32  # in `listed`, and kept up only for sparse columns

    @classmethod
    def empty(cls, n_rows: int) -> "Rows":
        return cls._make(np.zeros((5, n_rows + 1), np.int32))


class Trial(NamedTuple):
    """Working space for one pass. `left` has a line of sums per class; the rest goes by lane."""

    untried: Ints
    columns: Ints
    starts: Ints
    shares: Singles
    low: Bytes
    high: Bytes
    cuts: Ints32
    packets: Bytes
    left: Ints32

    @classmethod
    def empty(cls, n_rows: int, n_columns: int, n_classes: int) -> "Trial":
        return cls(
            np.empty(n_columns, np.intp),
            np.zeros(N_LANES, np.intp),
            np.zeros(N_LANES, np.intp),
            np.zeros(N_LANES, np.float32),
            np.zeros(N_LANES, np.uint8),
            np.zeros(N_LANES, np.uint8),
            np.empty(N_LANES, np.int32),
            np.empty((n_rows, N_LANES), np.uint8),
            np.empty((n_classes + 1, N_LANES), np.int32),
        )


class Pending(NamedTuple):
    """The nodes that wait to be split, with their tallies. `present` is working space."""

    facts: Ints
    tallies: Ints32
    present: Ints

    @classmethod
    def empty(cls, n_classes: int) -> "Pending":
        facts, present = np.empty((DEEPEST + 2, 4), np.intp), np.empty(n_classes + 1, np.intp)
        return cls(facts, np.empty((DEEPEST + 2, n_classes), np.int32), present)


class Node(NamedTuple):
    """`tallies` goes by class, and `present` lists the classes that have any."""

    begin: int
    end: int
    weight: int
    pull: int
    min_leaf: int
    labels: Ints
    tallies: Ints32
    present: Ints


@inner_kernel
def _uniform(state: State) -> float:
    """SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53)


@inner_kernel
def _draw_rows(sample: Sample, state: State, rows: Rows, tallies: Ints32) -> int:
    """A Poisson bootstrap. Returns its weight."""
    for label in range(len(tallies)):
        tallies[label] = 0
    n_drawn, total = np.uint64(0), 0
    for at in range(len(sample.by_class)):
        row = np.uint64(sample.by_class[at])
        kind = np.uint64(sample.kind[row])
        times = first_true(_uniform(state) <= load(sample.chances, kind))
        weight = int(times * sample.heft[kind] + 0.5)
        rows.listed[n_drawn], rows.place[row] = row, np.int64(n_drawn) if weight else -1
        rows.tally[row] = tally = (weight << COUNT_BITS) + (weight > 0)
        tallies[np.uint64(sample.label[row])] += tally
        n_drawn, total = n_drawn + np.uint64(weight > 0), total + weight
    return total


@inner_kernel
def _centre(
    values: Floats, rows: Rows, begin: int, end: int, weight: int
) -> tuple[float, int, bool]:
    """Set the rows' pulls. Returns the mean target, their sum, and whether the targets differ."""
    moment, low, high = 0.0, np.inf, -np.inf
    for at in range(np.uint64(begin), np.uint64(end)):
        row = np.uint32(rows.listed[at])
        moment += (rows.tally[row] >> COUNT_BITS) * values[row]
        low, high = min(low, values[row]), max(high, values[row])
    mean, total = min(max(moment / weight, low), high), 0
    steps = PULL_STEPS / max(weight * (high - low), 1e-200)
    for at in range(np.uint64(begin), np.uint64(end)):
        row = np.uint32(rows.listed[at])
        pull = int(np.rint((rows.tally[row] >> COUNT_BITS) * (values[row] - mean) * steps))
        rows.pull[row], total = pull, total + pull
    return mean, total, high > low


@inner_kernel
def _place_cuts(trial: Trial, low: Lanes, high: Lanes, shares: Lanes) -> Lanes:
    """Each lane's last code on the left: its share of the way from `low` to just under `high`."""
    first = convert(low, np.int32)
    span = convert(convert(high, np.int32) - first, np.float32)
    cuts = first + convert(shares * span, np.int32)
    store(trial.cuts, 0, cuts)
    return cuts


@inner_kernel
def _sum_run(
    packets: Bytes, amounts: Ints32, listed: Ints32, begin: int, end: int, cuts: Lanes
) -> Lanes:
    total = spread(np.int32(0))
    for at in range(np.uint64(begin), np.uint64(end)):
        amount = spread(amounts[np.uint32(listed[at])])
        total += where(convert(load(packets, at), np.int32) <= cuts, amount, 0)
    return total


@inner_kernel
def _sum_dense(
    columns: Columns, n_columns: int, shares: Lanes, node: Node, rows: Rows, trial: Trial
) -> bool:
    """Fill `trial.left` for the first `n_columns` of the trial. False if none of them varies."""
    codes, listed, packets, starts = columns.codes, rows.listed, trial.packets, trial.starts
    low, high = spread(np.uint8(255)), spread(np.uint8(0))
    if n_columns == 1:
        start = np.uint64(columns.starts[trial.columns[0]])
        for at in range(np.uint64(node.begin), np.uint64(node.end)):
            packet = spread(codes[start + np.uint32(listed[at])])
            store(packets, at, packet)
            low, high = where(packet < low, packet, low), where(high < packet, packet, high)
    else:
        for lane in range(n_columns):
            starts[lane] = columns.starts[trial.columns[lane]]
        for at in range(np.uint64(node.begin), np.uint64(node.end)):
            row = np.uint32(listed[at])
            for lane in range(n_columns):
                packets[at, lane] = codes[np.uint64(starts[lane]) + row]
        for at in range(np.uint64(node.begin), np.uint64(node.end)):
            packet = load(packets, at)
            low, high = where(packet < low, packet, low), where(high < packet, packet, high)
    if first_true(low < high) >= n_columns:
        return False
    cuts, begin = _place_cuts(trial, low, high, shares), node.begin
    for at in range(len(node.present)):
        label = node.present[at]
        end = begin + (node.tallies[label] & COUNT)
        store(trial.left, label, _sum_run(packets, rows.tally, listed, begin, end, cuts))
        begin = end
    if len(node.tallies) == 1:
        store(trial.left, PULLS, _sum_run(packets, rows.pull, listed, node.begin, node.end, cuts))
    return True


@inner_kernel
def _is_in(node: Node, place: int) -> bool:
    return bool(np.uint64(place - node.begin) < np.uint64(node.end - node.begin))


@inner_kernel
def _sparse_range(columns: Columns, lane: int, node: Node, rows: Rows, trial: Trial) -> int:
    """Note the lowest and highest code of a lane's column in the node, and count its entries."""
    column, n_entries, low, high = trial.columns[lane], 0, 255, 0
    zero = np.int64(columns.zero[column])
    for at in range(np.uint64(columns.starts[column]), np.uint64(columns.stops[column])):
        is_here = _is_in(node, rows.place[np.uint32(columns.rows[at])])
        code = np.int64(columns.codes[at]) ^ zero
        low, high = min(low, code if is_here else 255), max(high, code if is_here else 0)
        n_entries += is_here
    if n_entries < node.end - node.begin:
        low, high = min(low, zero), max(high, zero)
    trial.low[lane], trial.high[lane] = low, high
    return n_entries


@inner_kernel
def _sum_sparse(
    columns: Columns, n_columns: int, shares: Lanes, node: Node, rows: Rows, trial: Trial
) -> bool:
    """As `_sum_dense`. All rows start out as zeros, and then the entries move."""
    most_entries = 0
    for lane in range(n_columns):
        column, trial.low[lane], trial.high[lane] = trial.columns[lane], 255, 255
        if columns.stops[column] - columns.starts[column] >= node.min_leaf:
            most_entries = max(most_entries, _sparse_range(columns, lane, node, rows, trial))
    if most_entries < node.min_leaf:
        return False
    is_alone, left = n_columns == 1, trial.left
    low = spread(trial.low[0]) if is_alone else load(trial.low, 0)
    high = spread(trial.high[0]) if is_alone else load(trial.high, 0)
    cuts = _place_cuts(trial, low, high, shares)
    for lane in range(n_columns):
        trial.low[lane] = columns.zero[trial.columns[lane]]
    zeros = spread(trial.low[0]) if is_alone else load(trial.low, 0)
    zeros_left = where(convert(zeros, np.int32) <= cuts, spread(np.int32(1)), 0)
    for at in range(len(node.present)):
        store(left, node.present[at], zeros_left * node.tallies[node.present[at]])
    pulls = zeros_left * node.pull
    for lane in range(n_columns):
        column = trial.columns[lane]
        is_own = (load(LANE_NUMBERS, 0) & (0 if is_alone else N_LANES - 1)) == lane
        for at in range(np.uint64(columns.starts[column]), np.uint64(columns.stops[column])):
            row = np.uint32(columns.rows[at])
            if _is_in(node, rows.place[row]):
                goes_left = (columns.codes[at] ^ columns.zero[column]) <= cuts
                move = where(is_own, where(goes_left, spread(np.int32(1)), 0) - zeros_left, 0)
                store(left, node.labels[row], load(left, node.labels[row]) + move * rows.tally[row])
                pulls += move * rows.pull[row]
    if len(node.tallies) == 1:
        store(left, PULLS, pulls)
    return True


@inner_kernel
def _fits(node: Node, left: Ints32) -> Lanes:
    """Per lane, what its cut explains of the Gini impurity or squared error; -1 if it is barred."""
    tallies = spread(np.int32(0))
    below = above = spread(np.float32(0))
    for at in range(len(node.present)):
        label = node.present[at]
        tallies += load(left, label)
        own, whole = load(left, label) >> COUNT_BITS, node.tallies[label] >> COUNT_BITS
        if len(node.tallies) == 1:
            own, whole = load(left, PULLS), node.pull
        near, far = convert(own, np.float32), convert(whole - own, np.float32)
        below, above = below + near * near, above + far * far
    weights, counts = convert(tallies >> COUNT_BITS, np.float32), tallies & COUNT
    fits = below / weights + above / (node.weight - weights)
    is_allowed = (counts >= node.min_leaf) & (counts <= node.end - node.begin - node.min_leaf)
    return where(is_allowed, fits, -1)


@inner_kernel
def _best_split(
    columns: Columns,
    growth: Growth,
    state: State,
    node: Node,
    rows: Rows,
    trial: Trial,
    left_tallies: Ints32,
) -> tuple[int, int]:
    """The best column, or -1, and its cut. Fills in `left_tallies`."""
    best, best_column, best_cut, n_drawn = np.float32(-1), -1, 0, 0
    numbers = convert(load(LANE_NUMBERS, 0), np.float32)
    # Columns that cannot split this node do not end the search, within reason.
    most = min(len(columns.starts), 4 * growth.n_tried + 8)
    while n_drawn < most and (n_drawn < growth.n_tried or best_column < 0):
        wanted = growth.n_tried - n_drawn % growth.n_tried if growth.random_splits else 1
        n_columns, share = min(wanted, most - n_drawn, N_LANES), 0.0
        for lane in range(n_columns):
            at = np.uint64(n_drawn + lane)
            place = _uniform(state) * (len(columns.starts) - n_drawn - lane)
            drawn = at + np.uint64(int(place))
            column = trial.untried[drawn]
            trial.untried[drawn], trial.untried[at] = trial.untried[at], column
            share = (place - int(place)) * UNDER_ONE  # what is left of the draw is a new one
            trial.columns[lane], trial.shares[lane] = column, share
        if not growth.random_splits:
            shares = (numbers + share) * (1 / N_LANES)
        else:
            shares = load(trial.shares, 0)
        if columns.is_sparse:
            varies = _sum_sparse(columns, n_columns, shares, node, rows, trial)
        else:
            varies = _sum_dense(columns, n_columns, shares, node, rows, trial)
        if varies:
            is_used = numbers < (n_columns if growth.random_splits else N_LANES)
            fits = where(is_used, _fits(node, trial.left), -1)
            if highest(fits) > best:
                best = highest(fits)
                lane = first_true(fits == best)
                best_column = trial.columns[lane if growth.random_splits else 0]
                best_cut = trial.cuts[lane]
                for label in range(len(left_tallies)):
                    left_tallies[label] = trial.left[label, lane] if node.tallies[label] else 0
        n_drawn += n_columns
    return best_column, best_cut


@inner_kernel
def _split_dense(columns: Columns, column: int, cut: int, node: Node, rows: Rows) -> Split:
    """Move the rows with a code up to `cut` to the front, and keep their order."""
    start, listed, spill = np.uint64(columns.starts[column]), rows.listed, rows.spill
    middle, n_spilled, last_left, first_right = np.uint64(node.begin), np.uint64(0), 0, 255
    for at in range(np.uint64(node.begin), np.uint64(node.end)):
        row = listed[at]
        code = np.int64(columns.codes[start + np.uint32(row)])
        is_right = (cut - code) >> 63  # all bits or none, since a branch would be mispredicted
        listed[middle] = spill[n_spilled] = row
        middle, n_spilled = middle + np.uint64(1 + is_right), n_spilled + np.uint64(-is_right)
        last_left = max(last_left, code & ~is_right)
        first_right = min(first_right, code | (~is_right & 255))
    for at in range(n_spilled):
        listed[middle + at] = spill[at]
    return node.end - np.int64(n_spilled), last_left, first_right


@inner_kernel
def _split_sparse(columns: Columns, column: int, cut: int, node: Node, rows: Rows) -> Split:
    """Swap the entries that part from the zeros to the node's far end. No other row is visited."""
    zero, last_left, first_right, n_zeros = (
        np.int64(columns.zero[column]),
        0,
        255,
        node.end - node.begin,
    )
    edge, step = (node.end - 1, -1) if zero <= cut else (node.begin, 1)
    for at in range(columns.starts[column], columns.stops[column]):
        row, code = columns.rows[at], columns.codes[at] ^ zero
        if not _is_in(node, rows.place[row]):
            continue
        n_zeros -= 1
        last_left = max(last_left, code if code <= cut else 0)
        first_right = min(first_right, code if code > cut else 255)
        if (code <= cut) != (zero <= cut):
            other, place = rows.listed[edge], rows.place[row]
            rows.listed[edge], rows.listed[place] = row, other
            rows.place[other], rows.place[row] = place, edge
            edge += step
    if zero <= cut:
        return edge + 1, max(last_left, zero if n_zeros else 0), first_right
    return edge, last_left, min(first_right, zero if n_zeros else 255)


@inner_kernel
def _open_node(
    sample: Sample, min_leaf: int, top: int, pending: Pending, rows: Rows, value: Singles
) -> tuple[Node, float, bool]:
    """Fill in the `value` of the top pending node. Also gives its fit, and whether it is mixed."""
    tallies, begin, n_present, total = pending.tallies[top], pending.facts[top, BEGIN], 0, 0
    for label in range(len(tallies)):
        pending.present[n_present] = label
        n_present, total = n_present + (tallies[label] > 0), total + tallies[label]
    end, weight = begin + (total & COUNT), total >> COUNT_BITS
    fit, pull, is_mixed = 0.0, 0, n_present > 1
    if len(tallies) == 1:
        mean, pull, is_mixed = _centre(sample.value, rows, begin, end, weight)
        value[0], fit = mean, mean * mean * weight
    else:
        for label in range(len(tallies)):
            share = (tallies[label] >> COUNT_BITS) / weight
            value[label if len(value) > 1 else 0] = share
            fit += share * share * weight
    present = pending.present[:n_present]
    return Node(begin, end, weight, pull, min_leaf, sample.label, tallies, present), fit, is_mixed


@kernel
def grow_trees(
    columns: Columns,
    sample: Sample,
    growth: Growth,
    seeds: State,
    space: tuple[Rows, Trial, Pending],
    stand: tuple[Ints, Nodes, Floats],
) -> int:
    """Grow a tree for each seed, and return the number of nodes written.

    `stand` gets the roots, the nodes, and each column's drop in impurity.
    """
    (rows, trial, pending), (roots, nodes, drops), n_nodes = space, stand, 0
    for tree in range(len(roots)):
        state = seeds[tree : tree + 1]
        while not 0 < _draw_rows(sample, state, rows, pending.tallies[0]) <= HEAVIEST_SAMPLE:
            pass
        for column in range(len(columns.starts)):
            trial.untried[column] = column
        _push(pending, 0, n_nodes, 0, 0, -1)
        roots[tree], n_nodes = n_nodes, n_nodes + 1
        n_nodes = _grow_tree(columns, sample, growth, state, space, nodes, n_nodes, drops)
    return n_nodes


@inner_kernel
def _push(
    pending: Pending, top: int, node: int, begin: int, depth: int, parent_column: int
) -> None:
    facts = pending.facts
    facts[top, NODE], facts[top, BEGIN] = node, begin
    facts[top, DEPTH], facts[top, PARENT_COLUMN] = depth, parent_column


@inner_kernel
def _grow_tree(
    columns: Columns,
    sample: Sample,
    growth: Growth,
    state: State,
    space: tuple[Rows, Trial, Pending],
    nodes: Nodes,
    n_nodes: int,
    drops: Floats,
) -> int:
    """Split the pending root and all below. A split's drop is its children's fit less its own."""
    (rows, trial, pending), top = space, np.int64(0)
    facts, tallies = pending.facts, pending.tallies
    while top >= 0:
        at, depth = facts[top, NODE], facts[top, DEPTH]
        node, fit, is_mixed = _open_node(
            sample, growth.min_leaf, top, pending, rows, nodes.value[at]
        )
        if depth:
            drops[facts[top, PARENT_COLUMN]] += fit
        column, cut = -1, 0
        if is_mixed and node.end - node.begin >= 2 * growth.min_leaf and depth < DEEPEST:
            column, cut = _best_split(columns, growth, state, node, rows, trial, tallies[top + 1])
        nodes.column[at], nodes.threshold[at], nodes.child[at] = column, 0.0, 0
        if column < 0:
            top -= 1
            continue
        if columns.is_sparse:
            middle, last_left, first_right = _split_sparse(columns, column, cut, node, rows)
        else:
            middle, last_left, first_right = _split_dense(columns, column, cut, node, rows)
        first = columns.first[column]
        below, above = columns.high[first + last_left], columns.low[first + first_right]
        nodes.threshold[at] = below / 2 + above / 2 if below / 2 + above / 2 < above else below
        nodes.child[at] = n_nodes
        drops[column] -= fit
        for label in range(tallies.shape[1]):
            tallies[top, label] -= tallies[top + 1, label]
        _push(pending, top, n_nodes + 1, middle, depth + 1, column)
        _push(pending, top + 1, n_nodes, node.begin, depth + 1, column)
        top, n_nodes = top + 1, n_nodes + 2
    return n_nodes
