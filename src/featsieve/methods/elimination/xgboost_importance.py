"""The gain of XGBoost's splits, beyond what searching for them gains by chance.

Plain gain favours columns with many values: the best of 31 cuts fits noise better than the one cut
of a 0/1 column, and deep trees make hundreds of such splits.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.models.boosting.short_tables import Splits

if TYPE_CHECKING:
    from xgboost import Booster


class Tree(msgspec.Struct):
    """The fields that are needed of a tree in XGBoost's JSON, with a value per node."""

    left_children: list[int]
    split_indices: list[int]
    loss_changes: list[float]
    sum_hessian: list[float]


class Trees(msgspec.Struct):
    """`tree_info` is each tree's output, and `iteration_indptr` each round's first tree."""

    trees: list[Tree]
    tree_info: list[int]
    iteration_indptr: list[int]


def gains_beyond_chance(splits: Splits, squared_gradients: Floats, log_cuts: Floats) -> Floats:
    """Per column, the sum over its splits of log(1 + prior x likelihood ratio), in units of gain.

    That is the gain less a fixed price for a strong split, and next to nothing for a weak one. The
    prior is lower for a column with more cuts, a smaller node and a later round.
    `squared_gradients` has their sum over the rows, by output, after each round.
    """
    columns, gains, covers, root_covers, rounds, outputs = splits
    # On noise, the gain of one given cut is this times a chi-square with one degree of freedom.
    before = squared_gradients[(rounds - 2).clip(0), outputs]
    unit = (before / root_covers).clip(1e-12)
    log_prior = np.log(np.sqrt(covers / root_covers) / rounds) - log_cuts[columns]
    earned = 2 * unit * np.logaddexp(0, gains / (2 * unit) + log_prior)
    return np.bincount(columns, earned, len(log_cuts)).astype(np.float64)


def splits_of(booster: Booster) -> Splits:
    model = _trees_of(booster)
    sizes = [len(tree.left_children) for tree in model.trees]
    left, columns, gains, covers = (
        np.concatenate([getattr(tree, name) for tree in model.trees])
        for name in Tree.__struct_fields__
    )
    tree = np.repeat(np.arange(len(sizes)), sizes)[left >= 0]
    root_covers = np.array([tree.sum_hessian[0] for tree in model.trees])[tree]
    columns, gains, covers = columns[left >= 0], gains[left >= 0], covers[left >= 0]
    rounds: Ints = np.searchsorted(model.iteration_indptr, tree, "right")
    return Splits(columns, gains, covers, root_covers, rounds, np.array(model.tree_info)[tree])


def _trees_of(booster: Booster) -> Trees:
    part = msgspec.Raw(booster.save_raw("json"))
    for key in ("learner", "gradient_booster", "model"):
        part = msgspec.json.decode(part, type=dict[str, msgspec.Raw])[key]
    return msgspec.json.decode(part, type=Trees)
