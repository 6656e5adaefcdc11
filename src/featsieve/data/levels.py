"""Count the levels of categories, and one-hot encode them."""

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints, argsort_descending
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


def one_hot(codes: Floats) -> tuple[sparse.csc_array, Ints]:
    """A 0/1 column per level of each column of `codes`, and the column that each belongs to."""
    widths = np.fmax.reduce(codes, axis=0, initial=0).astype(np.intp) + 1
    rows, columns = np.nonzero(~np.isnan(codes))
    places = codes[rows, columns].astype(np.intp) + (np.cumsum(widths) - widths)[columns]
    shape = (len(codes), int(widths.sum()))
    indicators = sparse.csc_array((np.ones(len(rows)), (rows, places)), shape=shape)
    return indicators, np.repeat(np.arange(len(widths)), widths)
