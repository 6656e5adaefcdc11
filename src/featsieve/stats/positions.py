"""Put all columns on one scale for measuring distance between rows."""

import numpy as np
from scipy.stats import rankdata

from featsieve.arrays import Floats
from featsieve.table.design import filled
from featsieve.table.table import Table


def positions(table: Table) -> Floats:
    """A line per column, within 0..1: the mean of each value's place in the range and in rank.

    Ranks keep an outlier from flattening the rest, and the range keeps real gaps wide. A category
    keeps its codes, and a missing value takes the typical one.
    """
    table = filled(table)
    scaled = np.ascontiguousarray(table.scaled().T)
    ranks = (rankdata(scaled, axis=1) - 0.5) / table.n_rows
    return np.where(table.categorical[:, None], scaled, (scaled + ranks) / 2)
