"""Permutation importance: how much worse a model scores held-out rows with a column shuffled."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints
from featsieve.data.dataset import Dataset
from featsieve.data.table import Table
from featsieve.runtime.parallel import map_tasks
from featsieve.validation.metrics import Metric

# Shuffled copies are predicted many at a time, as a call to a model costs more than its rows.
CELLS_PER_CALL = 1 << 20
# A few rows are shuffled several times, until they amount to this many.
ROWS_WANTED, MOST_SHUFFLES = 200, 5


def permutation_importances(
    predict: Callable[[Table], Floats], held_out: Dataset, metric: Metric, seed: int
) -> Floats:
    """The drop in score for each column. All columns get the same shuffles."""
    table, rng = held_out.table, np.random.default_rng(seed)
    n_shuffles = min(-(-ROWS_WANTED // table.n_rows), MOST_SHUFFLES)
    width = max(1, CELLS_PER_CALL // stored_cells(table))
    batches = np.split(np.arange(table.n_columns), range(width, table.n_columns, width))
    shuffled = [
        np.concatenate(map_tasks(_scores, batches, predict, held_out, metric, places))
        for places in (rng.permutation(table.n_rows) for _ in range(n_shuffles))
    ]
    intact = metric.score(held_out.observed, predict(table), held_out.weights)
    return np.asarray((intact - np.array(shuffled)).mean(axis=0))


def stored_cells(table: Table) -> int:
    """What one copy of the table costs to make and to predict."""
    return int(table.values.size) + table.n_rows


def _scores(
    predict: Callable[[Table], Floats], held_out: Dataset, metric: Metric, places: Ints, batch: Ints
) -> Floats:
    table = held_out.table
    copies = Table(_shuffled_copies(table.values, places, batch), table.kinds, table.names)
    by_column = np.split(predict(copies), len(batch))
    return np.array([metric.score(held_out.observed, part, held_out.weights) for part in by_column])


def _shuffled_copies(
    values: Floats | sparse.csc_array, places: Ints, batch: Ints
) -> Floats | sparse.csc_array:
    """One copy under another, in each of which a column of `batch` has moved to `places`."""
    n_rows, n_columns = values.shape
    starts = n_rows * np.arange(len(batch))[:, None]
    if isinstance(values, np.ndarray):
        copies = np.tile(values, (len(batch), 1))
        copies[starts + places, batch[:, None]] = values[:, batch].T
        return copies
    cells = values.tocoo()
    rows = starts + np.where(cells.col == batch[:, None], places[cells.row], cells.row)
    return sparse.csc_array(
        (np.tile(cells.data, len(batch)), (rows.ravel(), np.tile(cells.col, len(batch)))),
        shape=(n_rows * len(batch), n_columns),
    )
