"""Tell which columns have their ties and missing values alike, and so share a null."""

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.data.mostly_zero import MostlyZero, is_mostly_zero, mostly_zero_batches
from featsieve.data.table import BLOCK_CELLS, Table

# With more levels than this, columns whose ties agree within a few percent have nearly one null.
MANY_LEVELS = 32
LIKENESS = 0.05


def tie_patterns(table: Table, roughly: bool) -> Ints:
    """A hash of the sizes of each column's runs of equal values, in their order."""
    salt = np.random.default_rng(0).integers(1 << 61, size=max(table.n_rows + 1, 3))
    patterns, mostly_zero = np.empty(table.n_columns, np.intp), is_mostly_zero(table)
    for batch in mostly_zero_batches(table, np.flatnonzero(mostly_zero), BLOCK_CELLS):
        lines = MostlyZero.of(table.select(batch)).values
        patterns[batch] = _hashes(lines, table.profile.zeros[batch] - 1, salt, roughly)
    full = np.flatnonzero(~mostly_zero)
    for batch in (full[block] for block in table.column_blocks(len(full))):
        patterns[batch] = _hashes(
            table.select(batch).column_major(), np.zeros(len(batch)), salt, roughly
        )
    return patterns


def _hashes(lines: Floats, more_zeros: Floats, salt: Ints, roughly: bool) -> Ints:
    lines = np.sort(lines)
    closes = ~(
        np.isnan(lines) | (lines == np.pad(lines[:, 1:], ((0, 0), (0, 1)), constant_values=np.nan))
    )
    owners, places = np.nonzero(closes)
    ends = places + 1 + (more_zeros[owners] * (lines[closes] >= 0)).astype(np.intp)
    hashes, n_runs = np.zeros(len(lines), np.intp), closes.sum(axis=1)
    np.add.at(hashes, owners, salt[ends])
    if roughly and (is_rough := n_runs > MANY_LEVELS).any():
        sizes = np.where(np.diff(owners, prepend=-1), ends, np.diff(ends, prepend=0))
        known, sums = (
            np.bincount(owners, w, len(lines))[is_rough] for w in (sizes, sizes * np.log(sizes))
        )
        outline = np.array([np.log(known), np.log(n_runs[is_rough]), np.log(known) - sums / known])
        hashes[is_rough] = ~(salt[:3] @ np.rint(outline / LIKENESS).astype(np.intp))
    return hashes
