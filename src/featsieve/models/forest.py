"""A class-balanced random forest, quick enough to be fitted thousands of times in one run."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from featsieve.arrays import Floats, Ints, Ints32, Singles, starts_of
from featsieve.kernels import forest as kernels
from featsieve.kernels.forest import Binned, Bins, Growth, Nodes, Sample
from featsieve.models.model import Model
from featsieve.runtime.jit import frozen
from featsieve.runtime.memory import require_memory
from featsieve.runtime.parallel import map_ranges, map_tasks
from featsieve.table.dataset import Dataset
from featsieve.table.design import filled, typical_values
from featsieve.table.table import Table
from featsieve.validation.folds import subsample

N_TREES = 200
MOST_ROWS = 100_000
MOST_ROWS_PER_TREE = 20_000
MOST_LEAVES = 2_000
# Each tree reads the same rows, which should stay in the cache.
VOTE_CELLS = 1 << 16


class Forest(Model, frozen=True, tag="forest"):
    """Trees on the table's `columns`. A number is predicted as `centre + scale * vote`."""

    columns: Ints
    fill: Floats
    roots: Ints
    split_column: Ints32
    threshold: Floats
    child: Ints32
    value: Singles
    n_classes: int
    centre: float
    scale: float

    @classmethod
    def fit(cls, data: Dataset, seed: int) -> Forest:
        return Nursery.of(data, seed).grow().forest

    def predict(self, table: Table) -> Floats:
        table = filled(table.select(self.columns), self.fill)
        nodes = Nodes(
            frozen(self.split_column, np.int32),
            frozen(self.threshold),
            frozen(self.child, np.int32),
            frozen(self.value, np.float32),
        )
        values = table.values if isinstance(table.values, np.ndarray) else table.values.tocsr()
        shared = (values, frozen(self.roots, np.intp), nodes)
        seconds = len(self.roots) * 3e-8 + table.n_columns * 1e-9
        votes = np.vstack(map_ranges(_vote, table.n_rows, *shared, seconds_per_item=seconds))
        if self.n_classes == 2:
            return np.hstack([1 - votes, votes])
        if self.n_classes:
            return np.asarray(votes / votes.sum(axis=1, keepdims=True))
        return self.centre + self.scale * votes


class Grown(NamedTuple):
    """`importances` is each column's share of the drop in Gini impurity or squared error."""

    forest: Forest
    importances: Floats


@dataclass(frozen=True)
class Nursery:
    """A data set binned once, from which forests on any of its columns can be grown."""

    binned: Binned
    fill: Floats
    sample: Sample
    n_classes: int
    centre: float
    scale: float
    seed: int

    @classmethod
    def of(cls, data: Dataset, seed: int = 0) -> Nursery:
        if data.n_rows > MOST_ROWS:
            data = data.take(subsample(data, MOST_ROWS, np.random.default_rng(seed)))
        centre, scale = 0.0, 1.0
        output, value = np.zeros(data.n_rows, np.intp), data.y.astype(np.float64)
        if data.n_classes > 2:
            output, value = data.y.astype(np.intp), np.ones(data.n_rows)
        elif not data.n_classes:
            centre = float(np.median(data.y))
            scale = float(np.abs(data.y - centre).max()) or 1.0
            value = (value - centre) / scale
        rate = data.balanced_weights() * min(1.0, MOST_ROWS_PER_TREE / data.n_rows)
        sample = Sample(output, value, rate, np.exp(-np.minimum(rate, kernels.LARGEST_DRAW)))
        fill = typical_values(data.table)
        return cls(
            _bin(filled(data.table, fill)), fill, sample, data.n_classes, centre, scale, seed
        )

    def grow(
        self,
        columns: Ints | None = None,
        *,
        n_trees: int = N_TREES,
        min_leaf: int = 2,
        n_tried: int | None = None,
        random_splits: bool = False,
        seed: int | None = None,
    ) -> Grown:
        """A forest on `columns`, which predicts from tables as wide as the whole data set.

        Each split is the best among `n_tried` columns; with `random_splits` each of those offers
        one random cut, as in extra trees.
        """
        columns = np.arange(len(self.fill)) if columns is None else columns
        n_drawn = float((1 - self.sample.none_drawn).sum())
        if n_tried is None:
            root = math.sqrt(len(columns))
            n_tried = round(root if self.n_classes else min(max(root, len(columns) / 3), 3 * root))
        min_leaf = max(min_leaf, math.ceil(n_drawn / MOST_LEAVES))
        growth = Growth(n_tried, min_leaf, random_splits)
        rng = np.random.default_rng(self.seed if seed is None else seed)
        seeds = rng.integers(1 << 63, size=n_trees, dtype=np.uint64)
        n_outputs = self.n_classes if self.n_classes > 2 else 1
        require_memory(
            4 * n_outputs * n_trees * 2 * n_drawn / min_leaf,
            f"A forest for {self.n_classes:,} classes",
            "Merge rare classes.",
        )
        seconds = 4e-9 * n_drawn * math.log2(n_drawn + 2) * (n_tried + 1) * (1 + n_outputs / 8)
        shared = (self.binned, frozen(columns, np.intp), self.sample, growth, seeds, n_outputs)
        stands = map_ranges(_grow_range, n_trees, *shared, seconds_per_item=seconds)
        importances = np.sum([stand.importances for stand in stands], axis=0)
        return Grown(self._join(stands, columns), importances / (importances.sum() or 1.0))

    def _join(self, stands: list[_Stand], columns: Ints) -> Forest:
        offsets = np.cumsum([0, *(len(stand.nodes.child) for stand in stands[:-1])]).tolist()
        for stand, offset in zip(stands, offsets, strict=True):
            stand.roots[:] += offset
            stand.nodes.child[:] += offset
        nodes = Nodes(*map(np.concatenate, zip(*(stand.nodes for stand in stands), strict=True)))
        is_used = np.bincount(nodes.column + 1, minlength=len(columns) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)
        return Forest(
            columns[is_used],
            self.fill[columns[is_used]],
            np.concatenate([stand.roots for stand in stands]),
            renumbered[nodes.column],
            *nodes[1:],
            self.n_classes,
            self.centre,
            self.scale,
        )


class _Stand(NamedTuple):
    roots: Ints
    nodes: Nodes
    importances: Floats


def _grow_range(
    binned: Binned,
    columns: Ints,
    sample: Sample,
    growth: Growth,
    seeds: NDArray[np.uint64],
    n_outputs: int,
    start: int,
    stop: int,
) -> _Stand:
    room = (stop - start) * (2 * (len(sample.rate) // growth.min_leaf) + 1)
    nodes = Nodes(
        np.empty(room, np.int32),
        np.empty(room),
        np.empty(room, np.int32),
        np.empty((room, n_outputs), np.float32),
    )
    roots, importances = np.empty(stop - start, np.intp), np.zeros(len(columns))
    states, bins = seeds[start:stop].copy(), Bins.empty(sample, n_outputs)
    size = kernels.grow_trees(
        binned, columns, sample, growth, states, roots, nodes, bins, importances
    )
    return _Stand(roots, Nodes(*(part[:size].copy() for part in nodes)), importances)  # type: ignore[arg-type]


def _vote(
    values: Floats | sparse.csr_array, roots: Ints, nodes: Nodes, start: int, stop: int
) -> Floats:
    votes = np.zeros((stop - start, nodes.value.shape[1]))
    step = max(VOTE_CELLS // max(values.shape[1], 1), 16)
    for first in range(start, stop, step):
        part = values[first : min(first + step, stop)]
        rows = frozen(part if isinstance(part, np.ndarray) else part.toarray())
        kernels.add_votes(rows, roots, nodes, votes[first - start :])
    return votes / len(roots)


def _bin(table: Table) -> Binned:
    if isinstance(table.values, np.ndarray):
        parts = map_tasks(_bin_dense_block, table.column_blocks(), table)
        return _laid_out(np.full(table.n_columns, table.n_rows), np.empty(0, np.intp))._replace(
            codes=np.concatenate([part.codes for part in parts]),
            low=np.concatenate([part.low for part in parts]),
            high=np.concatenate([part.high for part in parts]),
        )
    ends, sizes = table.values.indptr[1:], np.diff(table.values.indptr).astype(np.intp) + 1
    binned = _laid_out(sizes, np.insert(table.values.indices.astype(np.intp), ends, table.n_rows))
    values = np.insert(table.values.data, ends, 0.0)
    column_start = np.repeat(binned.starts[:-1], sizes)
    kernels.bin_columns(frozen(values), np.lexsort((values, column_start)) - column_start, binned)
    return binned


def _bin_dense_block(table: Table, block: Ints) -> Binned:
    by_column = frozen(table.dense()[:, block[0] : block[-1] + 1].T)
    binned = _laid_out(np.full(len(block), table.n_rows), np.empty(0, np.intp))
    kernels.bin_columns(by_column.ravel(), np.argsort(by_column).ravel(), binned)
    return binned


def _laid_out(sizes: Ints, rows: Ints) -> Binned:
    starts = starts_of(sizes)
    first_bin = starts_of(np.minimum(sizes, kernels.N_BINS))
    low, high = np.empty((2, first_bin[-1]))
    return Binned(starts, rows, np.empty(starts[-1], np.uint8), first_bin, low, high)
