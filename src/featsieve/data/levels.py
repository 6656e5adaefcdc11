"""Count the levels of categories, and one-hot encode them."""

import numpy as np
from scipy import sparse

from featsieve.arrays import Ints, argsort_descending
from featsieve.data.table import Table, side_by_side


def level_counts(table: Table, column: int) -> Ints:
    codes = table.column(column)
    return np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=1)


def commonest_levels(table: Table, column: int, most: int) -> Ints:
    """Up to `most` of the levels that occur, the commonest first."""
    counts = level_counts(table, column)
    return argsort_descending(counts)[: min(most, np.count_nonzero(counts))]


def with_training_levels(train: Table, test: Table) -> tuple[Table, Table]:
    """Number afresh the levels that `train` has. Any other is missing, as it is in `predict`."""
    columns, recoded = [], []
    for column in np.flatnonzero(train.categorical).tolist():
        seen, new = level_counts(train, column) > 0, test.column(column)
        if seen.all() and not (new >= len(seen)).any():
            continue
        codes = np.append(np.where(seen, np.cumsum(seen) - 1, np.nan), np.nan)
        old = np.append(train.column(column), new)
        columns.append(column)
        recoded.append(codes[np.fmin(old, len(seen)).astype(np.intp)])
    if not columns:
        return train, test
    source = np.arange(train.n_columns)
    source[columns] = train.n_columns + np.arange(len(columns))
    parts = np.vsplit(np.column_stack(recoded), [train.n_rows])
    one, other = (
        side_by_side([table, Table(part, table.kinds[columns], table.names[columns])]).select(
            source
        )
        for table, part in zip((train, test), parts, strict=True)
    )
    return one, other


def level_indicators(table: Table) -> tuple[sparse.csc_array, Ints]:
    """A 0/1 column per level of these categories, and the category that each belongs to."""
    widths = table.profile.high.clip(0).astype(np.intp) + 1
    codes = table.dense()
    rows, columns = np.nonzero(~np.isnan(codes))
    places = codes[rows, columns].astype(np.intp) + (np.cumsum(widths) - widths)[columns]
    shape = (table.n_rows, int(widths.sum()))
    indicators = sparse.csc_array((np.ones(len(rows)), (rows, places)), shape=shape)
    return indicators, np.repeat(np.arange(table.n_columns), widths)
