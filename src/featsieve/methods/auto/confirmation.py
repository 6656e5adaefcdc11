"""Which columns add more than chance, given the others.

A test given the rest of the best subset is fooled where a cause was missed, for a bystander then
takes its place. Bystanders change from one sample of rows to the next, so a column must also recur.
"""

import numpy as np

from featsieve.arrays import Ints
from featsieve.methods.auto.chance import (
    FALSE_DISCOVERIES,
    chance_level,
    paired_columns,
    subset_q_values,
)
from featsieve.methods.auto.inner_folds import InnerFolds
from featsieve.stats.ranks import unit_ranks

# The share of folds whose own subset must have the column, or one that correlates so much with it.
AGREEMENT, STANDS_IN = 0.75, 0.8


def confirmed_columns(inner: InnerFolds) -> Ints:
    ranked, table = inner.ranked, inner.data.table
    members = np.flatnonzero(subset_q_values(ranked) <= FALSE_DISCOVERIES)
    if len(members) and inner.folds:
        subsets = inner.subsets
        columns = np.unique(np.concatenate([members, *subsets]))
        with np.errstate(invalid="ignore"):
            related = np.abs(np.atleast_2d(np.corrcoef(unit_ranks(table.select(columns)))))
        stands_in = related[np.searchsorted(columns, members)] >= STANDS_IN
        recurs = [stands_in[:, np.searchsorted(columns, own)].any(axis=1) for own in subsets]
        members = members[np.mean(recurs, axis=0) >= AGREEMENT]
    return np.unique(np.concatenate([members, paired_columns(ranked), _interacting(inner)]))


def _interacting(inner: InnerFolds) -> Ints:
    """Columns that the kernel classifier cannot do without, though they show nothing alone."""
    ranked, n_columns = inner.ranked, inner.data.n_columns
    path, level = ranked.path, chance_level(1, n_columns)
    best = int(np.argmax(path.nats / 2 - chance_level(path.sizes, n_columns)))
    leading = ranked.order[: path.sizes[best]]
    if path.nats[best] / 2 <= chance_level(len(leading), n_columns):
        return leading[:0]
    is_silent = (ranked.evidence[leading] < level) & ~np.isin(leading, ranked.subset.chosen)
    losses = np.array([path.losses[best][at] for at in path.order[: len(leading)].tolist()])
    return leading.compress(is_silent & (losses / 2 > level))
