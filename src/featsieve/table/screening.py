"""Set aside the columns that carry nothing of their own in the rows at hand."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints, Mask, falling
from featsieve.table.dataset import Dataset
from featsieve.table.encoding import FEWEST_ROWS_PER_TERM
from featsieve.table.table import Table

MOST_TERMS = 5_000


class Screening(NamedTuple):
    usable: Ints
    empty: Mask
    constant: Mask
    copy_of: dict[int, int]


def screen(data: Dataset) -> Screening:
    profile = data.table.profile
    empty = profile.gaps == data.n_rows
    constant = profile.low == profile.high
    usable = ~(empty | constant)
    if data.eligible is not None:
        usable &= data.eligible
    if data.is_term is not None and data.is_term.any():
        usable &= ~data.is_term | _vocabulary(data, data.is_term)
    copy_of = _duplicates(data, np.flatnonzero(usable))
    usable[list(copy_of)] = False
    return Screening(np.flatnonzero(usable), empty, constant, copy_of)


def _vocabulary(data: Dataset, is_term: Mask) -> Mask:
    """The terms that are commonest in these rows, so that held-out rows have no say."""
    n_rows = np.where(is_term, data.n_rows - data.table.profile.zeros, 0)
    common = n_rows >= FEWEST_ROWS_PER_TERM
    common[falling(n_rows)[MOST_TERMS:]] = False
    return np.asarray(common)


def _duplicates(data: Dataset, columns: Ints) -> dict[int, int]:
    """Map each duplicate to its survivor: a forced column, else one in a block, else the first."""
    profile = data.table.profile
    prints = profile.fingerprint[columns]
    ordered = np.sort(prints)
    suspects = columns[np.isin(prints, ordered[1:][ordered[1:] == ordered[:-1]])]
    suspects = suspects[np.lexsort((data.blocks[suspects] < 0, ~data.forced[suspects]))]
    survivors: dict[tuple[int, bytes], list[int]] = {}
    copy_of = {}
    for column, content in zip(suspects.tolist(), _contents(data.table, suspects), strict=True):
        twins = survivors.setdefault((data.table.categorical[column], content), [])
        # A block is judged on all its columns, also those that another block has too.
        twin = next((t for t in twins if data.blocks[column] in (-1, data.blocks[t])), None)
        if twin is None:
            twins.append(column)
        else:
            copy_of[column] = twin
    return copy_of


def _contents(table: Table, columns: Ints) -> list[bytes]:
    def canonical(values: np.ndarray) -> bytes:
        return np.where(np.isnan(values), np.nan, values + 0.0).tobytes()

    if not len(columns):
        return []
    values = table.select(columns).values
    if isinstance(values, np.ndarray):
        return [canonical(column) for column in values.T]
    values = values.sorted_indices()
    return [
        values.indices[start:stop].tobytes() + canonical(values.data[start:stop])
        for start, stop in zip(values.indptr, values.indptr[1:], strict=False)
    ]
