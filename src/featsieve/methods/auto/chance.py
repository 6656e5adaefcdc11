"""Which columns have a link to the target that chance does not explain.

A set of k columns is held against the best of all the sets of k that the table offers. So the test
stays valid whatever search or ranking proposed the set.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Mask
from featsieve.data.dataset import Dataset
from featsieve.stats.f_p_values import confirmed_q_values

# A table passes as more than noise at the first level. Its columns are then let in at the second.
FALSE_ALARMS, FALSE_DISCOVERIES = 0.015, 0.1
# What a set of columns must earn beyond log(number of columns) for each, in nats.
MARGIN = 4.0


class Link(NamedTuple):
    """`evidence` is -log(p) for a link between the target and these columns taken together."""

    columns: Sequence[int]
    evidence: float


def chance_level(sizes: Ints | int, n_columns: int) -> Floats:
    """The evidence that hardly any table of noise reaches with a set of each size (Bonferroni)."""
    return np.asarray(sizes * math.log(n_columns) + MARGIN)


def beats_chance(data: Dataset, evidence: Floats, links: Iterable[Link]) -> Mask:
    """The columns that pass alone, given their F-tests' `evidence`, or as part of a link."""
    q_values = confirmed_q_values(data, evidence, FALSE_DISCOVERIES)
    passes = np.zeros(data.n_columns, bool)
    for link in links:
        if link.evidence > chance_level(len(link.columns), data.n_columns):
            passes[list(link.columns)] = True
    if passes.any() or q_values.min() <= FALSE_ALARMS:
        passes |= q_values <= FALSE_DISCOVERIES
    return passes
