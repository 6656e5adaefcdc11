"""Which columns have a link to the target that chance does not explain.

A set of k columns is held against the best of all the sets of k that the table offers. So the test
stays valid whatever search or ranking proposed the set.
"""

import math
from collections.abc import Callable

import numpy as np

from featsieve.arrays import Floats, Ints, Mask
from featsieve.data.dataset import Dataset
from featsieve.methods.auto.global_test import global_p_value
from featsieve.methods.auto.ranking import Ranked
from featsieve.stats.discovery import q_values
from featsieve.stats.f_p_values import confirmed_q_values

# A table passes as more than noise at the first level, and columns are confirmed at the second.
FALSE_ALARMS, FALSE_DISCOVERIES = 0.015, 0.1
# Columns are candidates at a level that rises with their number: a false one matters less in many.
LEVEL_PER_COLUMN, LOOSEST = 0.006, 0.25
# More columns than this are never kept, so no more p-values need confirming.
MOST_CONFIRMED = 300
# What a set of columns must earn beyond log(number of columns) for each, in nats.
MARGIN = 4.0
GLOBAL_LEVEL, ENOUGH_CANDIDATES = 0.01, 30


def chance_level(sizes: Ints | int, n_columns: int) -> Floats:
    """The evidence that hardly any table of noise reaches with a set of each size (Bonferroni)."""
    return np.asarray(sizes * math.log(n_columns) + MARGIN)


def paired_columns(ranked: Ranked) -> Ints:
    """The members of the interactions that beat chance."""
    level = chance_level(2, len(ranked.order))
    found = [members for evidence, *members in ranked.nominations.pairs if evidence > level]
    return np.unique(np.array(found, np.intp))


def beats_chance(data: Dataset, ranked: Ranked, holds: Callable[[], bool]) -> Mask:
    """The columns that pass alone, in a pair, in the best subset or in the leading set.

    A table that nearly passes, or passes by least squares alone, which a few extreme rows can fool,
    is let in if the selection `holds` on held-out rows.
    """
    alone = confirmed_q_values(data, ranked.evidence, LOOSEST, MOST_CONFIRMED)
    path, paired = ranked.path, paired_columns(ranked)
    levels = chance_level(path.sizes, data.n_columns)
    # Two near rows each predict the other, so the kernel classifier counts a coincidence twice.
    is_signal = len(paired) or alone.min() <= FALSE_ALARMS or (path.nats / 2 > levels).any()
    is_near = alone.min() <= FALSE_DISCOVERIES or ranked.subset.criterion > MARGIN
    if not (is_signal or (is_near and holds())):
        return np.zeros(data.n_columns, bool)
    lowest = np.minimum(alone, subset_q_values(ranked))
    n_found = np.count_nonzero(lowest <= LOOSEST)
    least = FALSE_ALARMS if is_signal else FALSE_DISCOVERIES
    passes = lowest <= np.clip(LEVEL_PER_COLUMN * n_found, least, LOOSEST)
    passes[paired] = True
    if (surplus := path.nats - levels).max() > 0:
        passes[ranked.order[: path.sizes[np.argmax(surplus)]]] = True
    return np.asarray(passes)


def with_diffuse_signal(data: Dataset, ranked: Ranked, passes: Mask, seed: int) -> Mask:
    """The whole shortlist is let in if the columns that have not passed add something together.

    That is asked when none has passed, and for survival, whose few events leave single columns
    little power, when few have.
    """
    enough = 1 if data.survival is None else ENOUGH_CANDIDATES
    if data.n_classes > 2 or passes.sum() >= enough:
        return passes
    level = FALSE_DISCOVERIES if passes.any() else GLOBAL_LEVEL
    if global_p_value(data, passes | data.forced, seed) > level:
        return passes
    return passes | np.isin(np.arange(data.n_columns), ranked.order[: len(ranked.path.order)])


def subset_q_values(ranked: Ranked) -> Floats:
    """For what each column adds to the rest of the best subset. Columns outside it count as 1."""
    p_values = np.ones(len(ranked.order))
    p_values[ranked.subset.chosen] = ranked.subset.p_values
    return q_values(p_values)
