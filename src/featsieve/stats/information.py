"""Mutual information between columns and a target, in nats."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from featsieve.arrays import Floats, Ints, Mask, rising, starts_of, to_unit_range
from featsieve.kernels import information as kernels
from featsieve.kernels.information import FEW_VALUES, MOST_BINS, Codes
from featsieve.runtime.jit import frozen
from featsieve.runtime.parallel import map_ranges, map_tasks
from featsieve.table.dataset import Dataset
from featsieve.table.table import Kind, Table

# On the standardised scale. It parts equal values, which have no nearest neighbour.
JITTER = 1e-10


class Binned(NamedTuple):
    """Columns cut into bins: about equally full ones for a number, a level each for a category."""

    codes: Codes
    n_rows: int

    @classmethod
    def of(cls, table: Table, n_bins: int | None = None) -> Binned:
        """By default the number of bins is the cube root of the rows', from 2 to 10."""
        n_bins = n_bins or int(np.clip(round(table.n_rows ** (1 / 3)), 2, FEW_VALUES))
        return cls(_bin_table(table, n_bins), table.n_rows)

    def column(self, at: int) -> Ints:
        starts, rows, codes, _, is_sparse = self.codes
        stored = slice(starts[at], starts[at + 1])
        places = rows[stored] if is_sparse else np.arange(self.n_rows)
        return np.bincount(places, codes[stored], self.n_rows).astype(np.intp)

    def information(self, levels: Ints, weights: Floats) -> Floats:
        """What each column's bins share with `levels`, a code per row."""
        weights, n_columns = weights / weights.sum(), len(self.codes.widths)
        margin = np.bincount(levels, weights)
        shared = (self.codes, frozen(levels, np.intp), weights, margin)
        seconds = 1e-9 * len(self.codes.codes) / n_columns + 5e-8 * len(margin)
        return np.concatenate(
            map_ranges(_count_range, n_columns, *shared, seconds_per_item=seconds)
        )


def target_levels(y: np.ndarray, n_classes: int, n_bins: int | None = None) -> Ints:
    """The classes, or the bins of a numeric target."""
    if n_classes:
        return y
    as_column = Table(y[:, None], np.array([Kind.NUMERIC], np.int8), np.array(["y"], object))
    return Binned.of(as_column, n_bins).column(0)


def _bin_table(table: Table, n_bins: int) -> Codes:
    wanted = np.where(table.categorical, MOST_BINS, n_bins)
    if isinstance(table.values, np.ndarray):
        parts = map_tasks(_bin_dense_block, table.column_blocks(), table, wanted)
        return _laid_out(np.full(table.n_columns, table.n_rows), wanted)._replace(
            codes=np.concatenate([part.codes for part in parts]),
            widths=np.concatenate([part.widths for part in parts]),
        )
    matrix, sizes = table.values, np.diff(table.values.indptr)
    has_zeros = sizes < table.n_rows
    firsts = matrix.indptr[:-1][has_zeros]
    rows = np.insert(matrix.indices.astype(np.intp), firsts, 0)
    binned = _laid_out(sizes + has_zeros, wanted)._replace(rows=rows, is_sparse=True)
    values = np.insert(matrix.data, firsts, 0.0)
    owners = np.repeat(np.arange(table.n_columns), sizes + has_zeros)
    ordered = values[np.lexsort((values, owners))]
    kernels.cut_into_bins(frozen(values), frozen(ordered), table.n_rows, binned)
    return binned


def _bin_dense_block(table: Table, wanted: Ints, block: Ints) -> Codes:
    lines = frozen(table.select(block).lines())
    binned = _laid_out(np.full(len(block), table.n_rows), wanted[block])
    kernels.cut_into_bins(lines.ravel(), frozen(np.sort(lines)).ravel(), table.n_rows, binned)
    return binned


def _laid_out(sizes: Ints, widths: Ints) -> Codes:
    starts = starts_of(sizes)
    return Codes(starts, np.empty(0, np.intp), np.zeros(starts[-1], np.uint8), widths, False)


def _count_range(
    codes: Codes, levels: Ints, weights: Floats, margin: Floats, start: int, stop: int
) -> Floats:
    information = np.empty(stop - start)
    kernels.counted_information(codes, levels, weights, margin, start, information)
    return information


class Continuous(NamedTuple):
    """Standardised columns as sorted lines, with their `known` values before their gaps."""

    ordered: Floats
    order: Ints
    known: Ints

    @classmethod
    def of(cls, table: Table, rng: np.random.Generator) -> Continuous:
        lines = _standardised(np.ascontiguousarray(table.scaled().T), rng)
        order = rising(lines)
        known = table.n_rows - table.profile.gaps.astype(np.intp)
        return cls(np.take_along_axis(lines, order, 1), order, known)

    def information(self, y: np.ndarray, has_classes: bool, k: int) -> Floats:
        """The k-nearest-neighbour estimate, which falls below 0 by chance."""
        out, digamma = np.empty(len(self.known)), special.digamma(np.arange(len(y) + 1.0))
        if has_classes:
            kernels.information_with_classes(*self, frozen(y, np.intp), k, digamma, out)
        else:
            kernels.information_with_number(*self, y, np.argsort(y), k, digamma, out)
        return out


def _standardised(lines: Floats, rng: np.random.Generator) -> Floats:
    spread = np.nanstd(lines, axis=-1, keepdims=True)
    return np.asarray(lines / spread + JITTER * rng.normal(size=lines.shape[-1]))


def information_scores(data: Dataset, orders: Ints, k: int, seed: int) -> tuple[Floats, Floats]:
    """Each column's information with the target `data.y[order]`, a line per order.

    Returns the estimates, and what is left of them without the bias of counting and in proportion
    to the known rows. Neighbours cannot carry weights, so with weights every column is binned.
    """
    table, rng = data.table, np.random.default_rng(seed)
    estimates, merits = np.empty((2, len(orders), data.n_columns))
    is_smooth = _is_continuous(table) & (not data.is_weighted)
    if is_smooth.any():
        smooth, y = Continuous.of(table.select(np.flatnonzero(is_smooth)), rng), data.y
        if not data.n_classes:
            y = _standardised(to_unit_range(y), rng)
        raw = np.array([smooth.information(y[order], bool(data.n_classes), k) for order in orders])
        estimates[:, is_smooth] = raw.clip(0)
        merits[:, is_smooth] = raw * smooth.known / data.n_rows
    if not is_smooth.all():
        binned = Binned.of(table.select(np.flatnonzero(~is_smooth)))
        levels, weights = target_levels(data.y, data.n_classes), data.weights / data.weights.sum()
        raw = np.array([binned.information(levels[order], weights[order]) for order in orders])
        bias = (binned.codes.widths - 1) * levels.max() / 2 * (weights @ weights)
        estimates[:, ~is_smooth], merits[:, ~is_smooth] = raw, raw - bias
    return estimates, merits


def _is_continuous(table: Table) -> Mask:
    """Numbers with many values, none of which fills half of the known rows."""
    known = table.n_rows - table.profile.gaps
    is_continuous = ~table.categorical & (table.profile.zeros < known / 2)
    ordered = np.sort(table.select(np.flatnonzero(is_continuous)).lines())
    known = known[is_continuous]
    medians = np.take_along_axis(ordered, known[:, None].astype(np.intp) // 2, 1)
    is_spread = np.count_nonzero(ordered == medians, axis=1) < known / 2
    n_distinct = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    is_continuous[is_continuous] = is_spread & (n_distinct > FEW_VALUES)
    return np.asarray(is_continuous)
