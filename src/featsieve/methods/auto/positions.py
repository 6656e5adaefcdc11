"""Put all columns on one scale, which no outlier or unit can bend."""

import numpy as np
from scipy.stats import rankdata

from featsieve.arrays import Floats
from featsieve.data.preprocessing import impute
from featsieve.data.table import Table


def positions(table: Table) -> Floats:
    """A line per column with its ranks, within 0..1. Equal values share their mean rank.

    A category keeps its codes, and a gap takes the typical value.
    """
    values = impute(table).column_major()
    ranks = (rankdata(values, axis=1) - 0.5) / table.n_rows
    return np.where(table.categorical[:, None], values, ranks)
