"""Would the same columns be chosen again?"""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats, Ints, argsort_descending
from featsieve.data.problem import Problem
from featsieve.stats.copies import near_copies

# Finding near copies costs the square of the columns, so only the most often chosen are merged.
MOST_MERGED = 2_000


def stability_index(chosen: Sequence[Ints], n_columns: int) -> float | None:
    """Nogueira, Sechidis and Brown's (2018) index: 1 for identical sets, 0 for chance or worse.

    None where it says nothing: with one set, or when all or no columns are always chosen.
    """
    shares = np.bincount(np.concatenate(chosen), minlength=n_columns) / len(chosen)
    by_chance = shares.mean() * (1 - shares.mean()) if n_columns else 0.0
    if len(chosen) < 2 or by_chance <= 0:
        return None
    observed = (shares * (1 - shares)).mean() * len(chosen) / (len(chosen) - 1)
    return float(max(1 - observed / by_chance, 0.0))


def mean_overlap(chosen: Sequence[Ints]) -> float | None:
    """The share of one set's columns that another has too, with no correction for chance."""
    times = np.bincount(np.concatenate(chosen))
    n_pairs = times.sum() * (len(chosen) - 1)
    return float(times @ (times - 1) / n_pairs) if n_pairs else None


def stability_of(problem: Problem, required: Sequence[Ints], usable: Ints) -> float | None:
    """The index of the table columns that each fold required, with near copies counted as one."""
    ever, times = np.unique(np.concatenate(required), return_counts=True)
    leaders = argsort_descending(times)[:MOST_MERGED]
    copies = near_copies(problem.data.table.select(ever), leaders)
    stands_for = np.full(len(ever), -1)
    for leader in leaders.tolist():
        if stands_for[leader] < 0:
            members = np.array([leader, *copies.get(leader, ())])
            stands_for[members[stands_for[members] < 0]] = leader
    kinds, merged = np.unique(
        np.where(stands_for < 0, np.arange(len(ever)), stands_for), return_inverse=True
    )
    n_columns = len(kinds) + len(np.setdiff1d(usable, ever))
    return stability_index([np.unique(merged[np.isin(ever, one)]) for one in required], n_columns)


def fold_shares(problem: Problem, required: Sequence[Ints]) -> Floats:
    """For each input column, the share of folds that needed it."""
    inputs = [np.unique(problem.positions[columns]) for columns in required]
    return np.bincount(np.concatenate(inputs), minlength=len(problem.raw.names)) / len(required)
