"""The view of a table on which rows are compared: the ranks of a sample of its columns."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints, Singles, argsort_missing_last
from featsieve.data.dependence.kernels import spread_ranks
from featsieve.data.table import Table
from featsieve.runtime.jit import frozen

FEWEST_COLUMNS, MOST_COLUMNS, MOST_CELLS = 12, 96, 8_000_000
# A column that is mostly zero or missing says little about which rows are alike.
MOST_BLANK_SHARE = 0.7


class Ranks(NamedTuple):
    """`values` has a row per table row, and is centred on zero. `columns` index the table.

    Ties are broken at random, so independent columns are uniform noise whatever their shape.
    """

    values: Singles
    columns: Ints

    def take(self, rows: Ints) -> "Ranks":
        return self._replace(values=self.values[rows])


def sample_ranks(table: Table) -> Ranks:
    profile = table.profile
    blank = profile.n_missing + profile.zeros
    usable = (profile.high > profile.low) & (blank <= MOST_BLANK_SHARE * table.n_rows)
    most = min(max(MOST_CELLS // table.n_rows, FEWEST_COLUMNS), MOST_COLUMNS)
    columns = evenly_spaced(np.flatnonzero(usable), most)
    lines = table.select(columns).column_major()
    ranks = np.random.default_rng(0).random(lines.shape, np.float32)
    spread_ranks(frozen(lines), frozen(argsort_missing_last(lines), np.intp), ranks)
    return Ranks(np.subtract(ranks.T, np.float32(0.5), order="C"), columns)


def evenly_spaced(items: Ints, most: int) -> Ints:
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]
