"""How much independent evidence about the target a data set's rows hold."""

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, argsort_descending, to_unit_range
from featsieve.data.dataset import Dataset
from featsieve.data.preprocessing import impute

# Added to each class's size before balancing, so that a class of two rows does not rule the rest.
EXTRA_ROWS = 5


def evened_weights(data: Dataset) -> Floats:
    """Row weights that sum to 1, under which all classes but the tiny ones weigh the same."""
    weights = data.weights / data.weights.mean()
    weights = weights / (np.bincount(data.strata, weights) + EXTRA_ROWS)[data.strata]
    return np.asarray(weights / weights.sum())


def target_columns(data: Dataset) -> Floats:
    """The target within 0..1: a number as it is, classes as an indicator for all but one.

    Common classes come first.
    """
    if data.n_classes:
        by_size = argsort_descending(np.bincount(data.y))
        return np.asarray(data.y[:, None] == by_size[:-1], np.float64)
    return to_unit_range(data.y)[:, None]


def design_effect(data: Dataset) -> float:
    """How many times groups inflate the variance of a test, for a column that is fixed per group.

    That is the group size if the target is fixed per group too, and 1 if groups say nothing of it.
    """
    if data.groups is None:
        return 1.0
    targets = target_columns(data)
    deviations = (targets - np.average(targets, 0, data.weights)) * data.weights[:, None]
    membership = sparse.csr_array((np.ones(data.n_rows), (data.units, np.arange(data.n_rows))))
    return max(1.0, float(((membership @ deviations) ** 2).sum() / ((deviations**2).sum() or 1.0)))


def column_design_effects(data: Dataset) -> Floats:
    """Per column. One that varies within groups is inflated less (Moulton's factor)."""
    most, table, units = design_effect(data), data.table, data.units
    shared, sizes = np.ones(data.n_columns), np.bincount(units)
    if most == 1 or len(sizes) == data.n_rows:
        return shared
    membership = sparse.csr_array((sizes[units] ** -0.5, (units, np.arange(data.n_rows))))
    by_chance = (len(sizes) - 1) / (data.n_rows - 1)
    numbers = np.flatnonzero(~table.nominal & (table.profile.n_missing <= data.n_rows / 10))
    for block in (numbers[part] for part in table.column_blocks(len(numbers))):
        values = impute(table.select(block)).scaled()
        values -= values.mean(axis=0)
        between = (np.asarray(membership @ values) ** 2).sum(axis=0) / (values**2).sum(axis=0).clip(
            1e-300
        )
        shared[block] = ((between - by_chance) / (1 - by_chance)).clip(0, 1)
    return 1 + (most - 1) * shared


def effective_rows(data: Dataset) -> float:
    """The number of independent, equal rows that `evened_weights` are worth (Kish's formula)."""
    return float(1 / (evened_weights(data) ** 2).sum() / design_effect(data))
