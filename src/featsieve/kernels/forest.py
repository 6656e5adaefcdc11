"""Grow and run decision trees on columns binned to bytes.

A row's target is a value in one of several outputs: a one in its class's output, or the number
itself in the only one. The drop in squared error is then the drop in Gini impurity.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from featsieve.arrays import Bytes, Floats, Ints, Ints32, Singles
from featsieve.runtime.jit import (
    checked_kernel,
    inner_kernel,
    inner_vector_kernel,
    instruction,
    kernel,
)

N_BINS = 256
DEEPEST = 200
TOGETHER = 16
LARGEST_DRAW = 4.0
WEIGHT, SIZE, FIRST_OUTPUT = range(3)


class Binned(NamedTuple):
    """Column j's codes are `codes[starts[j]:starts[j + 1]]`.

    A dense column has one per row. A sparse one has one per entry of `rows` and ends with the code
    of zero. Bin b of column j holds values from `low[first_bin[j] + b]` to `high[...]`.
    """

    starts: Ints
    rows: Ints
    codes: Bytes
    first_bin: Ints
    low: Floats
    high: Floats


class Sample(NamedTuple):
    output: Ints
    value: Floats
    rate: Floats  # how often a row is expected in one tree's sample
    none_drawn: Floats  # exp(-min(rate, LARGEST_DRAW))


class Nodes(NamedTuple):
    """A leaf has column -1. A split sends a row to `child`, or past the threshold to the next."""

    column: Ints32
    threshold: Floats
    child: Ints32
    value: Singles


class Growth(NamedTuple):
    n_tried: int
    min_leaf: int
    random_splits: bool


class Bins(NamedTuple):
    """Working space. A line of sums holds weight, number of rows, then each output's sum."""

    sums: Floats
    total: Floats
    left: Floats
    is_used: Bytes
    used: Ints
    row_weight: Floats
    row_weighted: Floats
    row_output: Ints

    @classmethod
    def empty(cls, sample: Sample, n_outputs: int) -> "Bins":
        width, n_rows = FIRST_OUTPUT + n_outputs, len(sample.rate)
        return cls(
            np.zeros((N_BINS, width)),
            np.empty(width),
            np.empty(width),
            np.zeros(N_BINS, np.uint8),
            np.empty(N_BINS, np.intp),
            np.empty(n_rows),
            np.empty(n_rows),
            sample.output + FIRST_OUTPUT,
        )


@instruction
def _take_flags(context: Any, flags: Any, start: Any) -> Any:
    """Read 64 byte flags as the bits of one word, and clear them."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        cleared = ir.Constant(ir.VectorType(ir.IntType(8), 64), None)
        pointer = builder.bitcast(builder.gep(data, [arguments[1]]), cleared.type.as_pointer())
        raised = builder.icmp_unsigned("!=", builder.load(pointer, align=1), cleared)
        builder.store(cleared, pointer, align=1)
        return builder.bitcast(raised, ir.IntType(64))

    return types.uint64(flags, types.intp), build


@instruction
def _lowest_bit(context: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), build


@kernel
def bin_columns(values: Floats, order: Ints, binned: Binned) -> None:
    """Fill `binned` from each column's values and the order that sorts them within the column."""
    for column in range(len(binned.starts) - 1):
        start, size = binned.starts[column], binned.starts[column + 1] - binned.starts[column]
        n_distinct = 1
        for rank in range(start + 1, start + size):
            n_distinct += values[start + order[rank]] != values[start + order[rank - 1]]
        code, quantile, previous = -1, -1, np.nan
        first = binned.first_bin[column]
        for rank in range(size):
            at = start + order[start + rank]
            value = values[at]
            if value != previous and (n_distinct <= N_BINS or rank * N_BINS // size > quantile):
                code, quantile = code + 1, rank * N_BINS // size
                binned.low[first + code] = value
            binned.high[first + code] = previous = value
            binned.codes[at] = code


@inner_kernel
def _uniform(state: NDArray[np.uint64]) -> float:
    """SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53)


@kernel
def _draw_rows(sample: Sample, state: NDArray[np.uint64], rows: Ints, bins: Bins) -> int:
    """A Poisson bootstrap. A row expected very often is drawn less and weighs more."""
    n_drawn = 0
    for row in range(len(sample.rate)):
        rate = min(sample.rate[row], LARGEST_DRAW)
        mass = sample.none_drawn[row]
        left, times = _uniform(state) - mass, 0
        while left > 0 and times < 30:
            times += 1
            mass *= rate / times
            left -= mass
        rows[n_drawn] = row
        bins.row_weight[row] = weight = times * max(sample.rate[row] / LARGEST_DRAW, 1.0)
        bins.row_weighted[row] = weight * sample.value[row]
        n_drawn += times > 0
    return n_drawn


@inner_kernel
def _count_dense(codes: Bytes, start: int, rows: Ints, begin: int, end: int, bins: Bins) -> None:
    weighted, output = bins.row_weighted, bins.row_output
    for at in range(np.uint64(begin), np.uint64(end)):
        row = np.uint64(rows[at])
        code = np.uint64(codes[np.uint64(start) + row])
        bins.sums[code, WEIGHT] += bins.row_weight[row]
        bins.sums[code, SIZE] += 1.0
        bins.sums[code, np.uint64(output[row])] += weighted[row]
        bins.is_used[code] = 1


@inner_kernel
def _count_sparse(binned: Binned, column: int, node_of: Ints, node: int, bins: Bins) -> None:
    """The zeros get whatever the column's entries leave of the node."""
    last = binned.starts[column + 1] - 1
    zero = binned.codes[last]
    for k in range(len(bins.total)):
        bins.sums[zero, k] = bins.total[k]
    for at in range(binned.starts[column], last):
        row, code = binned.rows[at], binned.codes[at]
        if node_of[row] == node:
            for bin_, sign in ((code, 1.0), (zero, -1.0)):
                bins.sums[bin_, WEIGHT] += sign * bins.row_weight[row]
                bins.sums[bin_, SIZE] += sign
                bins.sums[bin_, bins.row_output[row]] += sign * bins.row_weighted[row]
            bins.is_used[code] = 1
    bins.is_used[zero] = 1


@inner_kernel
def _list_used(bins: Bins) -> int:
    n_used = 0
    for word in range(N_BINS // 64):
        bits = _take_flags(bins.is_used, 64 * word)
        while bits:
            bins.used[np.uint64(n_used)] = 64 * word + _lowest_bit(bits)
            n_used += 1
            bits &= bits - np.uint64(1)
    return n_used


@inner_vector_kernel
def _best_cut(bins: Bins, n_used: int, min_leaf: int, only_cut: int) -> tuple[float, int]:
    """The best fit of a cut after one of the used bins, and its place. Empties the bins."""
    sums, total, left = bins.sums, bins.total, bins.left
    whole_weight, largest, whole = total[WEIGHT], total[SIZE] - min_leaf, total[FIRST_OUTPUT]
    several = len(total) > FIRST_OUTPUT + 1
    for k in range(FIRST_OUTPUT + 1, len(total)):
        left[k] = 0.0
    weight, size, first, best, best_at = 0.0, 0.0, 0.0, -1.0, -1
    for at in range(n_used):
        code = np.uint64(bins.used[at])
        weight += sums[code, WEIGHT]
        size += sums[code, SIZE]
        first += sums[code, FIRST_OUTPUT]
        sums[code, WEIGHT] = sums[code, SIZE] = sums[code, FIRST_OUTPUT] = 0.0
        for k in range(np.uint64(FIRST_OUTPUT + 1), np.uint64(len(total) if several else 0)):
            left[k] += sums[code, k]
            sums[code, k] = 0.0
        if only_cut >= 0 and only_cut != at:
            continue
        below, above = first * first, (whole - first) * (whole - first)
        if several:
            for k in range(np.uint64(FIRST_OUTPUT + 1), np.uint64(len(total))):
                below += left[k] * left[k]
                above += (total[k] - left[k]) * (total[k] - left[k])
        rest = whole_weight - weight
        fit = (below * rest + above * weight) / (rest * weight)
        allowed = (size >= min_leaf) & (size <= largest)
        fit = fit if allowed else -1.0
        best_at = at if fit > best else best_at
        best = fit if fit > best else best
    return best, best_at


@inner_kernel
def _random_cut(
    binned: Binned, column: int, bins: Bins, n_used: int, state: NDArray[np.uint64]
) -> int:
    """A cut drawn evenly between the node's lowest and highest value."""
    first, share = binned.first_bin[column], _uniform(state)
    lowest, highest = binned.high[first + bins.used[0]], binned.low[first + bins.used[n_used - 1]]
    cut, at = (1 - share) * lowest + share * highest, 0
    while at + 2 < n_used and binned.low[first + bins.used[at + 1]] <= cut:
        at += 1
    return at


@inner_kernel
def _sum_node(rows: Ints, begin: int, end: int, sample: Sample, bins: Bins) -> bool:
    """Fill `bins.total`, and say whether the node's targets differ."""
    for k in range(len(bins.total)):
        bins.total[k] = 0.0
    mixed, head, weight = False, rows[begin], 0.0
    for at in range(begin, end):
        row = np.uint64(rows[at])
        bins.total[bins.row_output[row]] += bins.row_weighted[row]
        weight += bins.row_weight[row]
        mixed |= (sample.output[row] != sample.output[head]) | (
            sample.value[row] != sample.value[head]
        )
    bins.total[WEIGHT], bins.total[SIZE] = weight, end - begin
    return mixed


@inner_kernel
def _partition(
    codes: Bytes, start: int, last_left: int, rows: Ints, begin: int, end: int, spill: Ints
) -> int:
    """Move the rows with a code up to `last_left` to the front, and return where they end."""
    middle, n_spilled = begin, 0
    for at in range(begin, end):
        row = rows[at]
        goes_left = codes[np.uint64(start + row)] <= last_left
        rows[np.uint64(middle)] = spill[np.uint64(n_spilled)] = row
        middle += goes_left
        n_spilled += not goes_left
    for at in range(n_spilled):
        rows[middle + at] = spill[at]
    return middle


@kernel
def _grow_tree(
    binned: Binned,
    columns: Ints,
    sample: Sample,
    growth: Growth,
    state: NDArray[np.uint64],
    root: int,
    nodes: Nodes,
    bins: Bins,
    importance: Floats,
) -> int:
    """Write a tree on `columns` into `nodes` from `root` on, and return where it ends."""
    n_rows, is_sparse = len(sample.rate), len(binned.rows) > 0
    rows, spill = np.empty(n_rows + 1, np.intp), np.empty(n_rows + 1, np.intp)
    node_of, code_of = np.full(n_rows, -1, np.intp), np.empty(n_rows, np.uint8)
    untried = np.arange(len(columns))
    n_drawn = 0
    while n_drawn == 0:
        n_drawn = _draw_rows(sample, state, rows, bins)
    pending, n_nodes = [(root, 0, n_drawn, 0)], root + 1
    while pending:
        node, begin, end, depth = pending.pop()
        mixed = _sum_node(rows, begin, end, sample, bins)
        unsplit = 0.0
        for k in range(nodes.value.shape[1]):
            nodes.value[node, k] = mean = bins.total[FIRST_OUTPUT + k] / bins.total[WEIGHT]
            unsplit += mean * bins.total[FIRST_OUTPUT + k]
        nodes.column[node], nodes.threshold[node], nodes.child[node] = -1, 0.0, 0
        if not mixed or end - begin < 2 * growth.min_leaf or depth == DEEPEST:
            continue
        for at in range(begin, end if is_sparse else begin):
            node_of[rows[at]] = node

        best, best_slot, last_left, first_right = -1.0, -1, 0, 0
        # Columns that cannot split this node do not end the search, within reason.
        for attempt in range(min(len(columns), 4 * growth.n_tried + 8)):
            if attempt >= growth.n_tried and best_slot >= 0:
                break
            drawn = attempt + int(_uniform(state) * (len(columns) - attempt))
            slot = untried[drawn]
            untried[drawn], untried[attempt] = untried[attempt], slot
            if is_sparse:
                _count_sparse(binned, columns[slot], node_of, node, bins)
            else:
                _count_dense(binned.codes, binned.starts[columns[slot]], rows, begin, end, bins)
            n_used = _list_used(bins)
            only_cut = -1
            if growth.random_splits:
                only_cut = _random_cut(binned, columns[slot], bins, n_used, state)
            fit, at = _best_cut(bins, n_used, growth.min_leaf, only_cut)
            if fit > best:
                best, best_slot = fit, slot
                last_left, first_right = bins.used[at], bins.used[at + 1]
        if best_slot < 0:
            continue

        column = columns[best_slot]
        codes, start = binned.codes, binned.starts[column]
        if is_sparse:
            last = binned.starts[column + 1] - 1
            for at in range(begin, end):
                code_of[rows[at]] = binned.codes[last]
            for at in range(start, last):
                code_of[binned.rows[at]] = binned.codes[at]
            codes, start = code_of, 0
        middle = _partition(codes, start, last_left, rows, begin, end, spill)
        highest = binned.high[binned.first_bin[column] + last_left]
        lowest = binned.low[binned.first_bin[column] + first_right]
        midpoint = highest / 2 + lowest / 2
        nodes.column[node], nodes.child[node] = best_slot, n_nodes
        nodes.threshold[node] = midpoint if midpoint < lowest else highest
        importance[best_slot] += max(best - unsplit, 0.0)
        pending.append((n_nodes, begin, middle, depth + 1))
        pending.append((n_nodes + 1, middle, end, depth + 1))
        n_nodes += 2
    return n_nodes


@kernel
def grow_trees(
    binned: Binned,
    columns: Ints,
    sample: Sample,
    growth: Growth,
    seeds: NDArray[np.uint64],
    roots: Ints,
    nodes: Nodes,
    bins: Bins,
    importance: Floats,
) -> int:
    """Grow a tree for each seed, and return the number of nodes written."""
    end = len(roots[:0])  # not the literal 0, for which Numba would compile the tree again
    for tree in range(len(roots)):
        roots[tree], state = end, seeds[tree : tree + 1]
        end = _grow_tree(binned, columns, sample, growth, state, end, nodes, bins, importance)
    return end


@checked_kernel
def add_votes(values: Floats, roots: Ints, nodes: Nodes, votes: Floats) -> None:
    """Add to each row of `votes` the value of the leaf that it reaches in each tree."""
    at = np.empty(TOGETHER, np.intp)
    for root in roots:
        # Rows walk side by side, so that the processor waits for their memory at the same time.
        for first in range(0, len(values), TOGETHER):
            n_walking = min(TOGETHER, len(values) - first)
            for i in range(n_walking):
                at[i] = root
            for _ in range(DEEPEST):
                moved = False
                for i in range(n_walking):
                    node = np.uint64(at[i])
                    column = nodes.column[node]
                    if column >= 0:
                        past = values[first + i, column] > nodes.threshold[node]
                        at[i], moved = nodes.child[node] + past, True
                if not moved:
                    break
            for i in range(n_walking):
                for k in range(votes.shape[1]):
                    votes[first + i, k] += nodes.value[at[i], k]
