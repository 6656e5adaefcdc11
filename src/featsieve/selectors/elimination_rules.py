"""Decide which columns leave in one round of backward elimination."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.selectors.choice import resolve_count
from featsieve.stats.association import Associations, mean_median
from featsieve.table.dataset import Dataset
from featsieve.table.table import Kind

TermRule = Literal["mean-median", "cosine"]
PEARSON, CRAMER = "|Pearson r|", "Cramér's V"
# Equal values must not come out above their own mean by rounding.
ROUNDING = 1e-9


class Policy(NamedTuple):
    """How rounds are made. They end with `stop` columns left, or with the forced ones."""

    stop: int
    min_step: int | float
    drop_similar: bool
    term_rule: TermRule


class Drop(NamedTuple):
    """What leaves in a round.

    `similar` go with `last` because their `values` under `rule` are above `threshold`, the mean.
    `topped_up` go only to fill the step. Both are listed best first.
    """

    last: int
    rule: str | None
    threshold: float | None
    similar: Ints
    values: Floats
    topped_up: Ints

    @property
    def columns(self) -> Ints:
        return np.concatenate([self.similar, self.topped_up, [self.last]])


class Rules:
    """The three rules on the rows of one data set."""

    def __init__(self, data: Dataset, policy: Policy) -> None:
        self._data, self._policy = data, policy
        self._associations = Associations(data.table, data.weights)

    def drop(self, ranked: Ints) -> Drop | None:
        """What leaves of `ranked`, the current columns best first. None if nothing may."""
        may_go = ~self._data.forced[ranked]
        room = min(len(ranked) - self._policy.stop, np.count_nonzero(may_go))
        if room <= 0:
            return None
        place = np.flatnonzero(may_go)[-1]
        last, may_go[place] = int(ranked[place]), False
        same_kind = self._data.table.kinds[ranked] == self._data.table.kinds[last]
        same_kind[place] = False
        rule, threshold, values, similar = None, None, np.zeros(len(ranked)), ranked[:0]
        if self._policy.drop_similar and same_kind.any():
            rule, by_column = self._measure(last)
            values = by_column[ranked]
            threshold = float(values[same_kind].mean())
            bottom_half = np.arange(len(ranked)) >= len(ranked) / 2
            above = values > threshold * (1 + ROUNDING)
            similar = _lowest(may_go & same_kind & bottom_half & above, room - 1)
            may_go[similar] = False
        step = min(resolve_count(self._policy.min_step, len(ranked)), room)
        topped_up = _lowest(may_go, step - 1 - len(similar))
        return Drop(last, rule, threshold, ranked[similar], values[similar], ranked[topped_up])

    def _measure(self, last: int) -> tuple[str, Floats]:
        kind = self._data.table.kinds[last]
        if kind == Kind.NUMERIC:
            return PEARSON, np.abs(self._associations.pearson(last))
        if kind == Kind.CATEGORICAL:
            return CRAMER, self._associations.cramers_v(last)
        if self._policy.term_rule == "cosine":
            return "cosine", np.abs(self._associations.cosine(last))
        return "mean-median", self._mean_median

    @cached_property
    def _mean_median(self) -> Floats:
        table = self._data.table
        counts, values = np.flatnonzero(table.kinds == Kind.COUNT), np.zeros(table.n_columns)
        values[counts] = mean_median(table.select(counts), self._data.weights)
        return values


def _lowest(candidates: np.ndarray, most: int) -> Ints:
    """The places of the last `most` candidates."""
    return np.flatnonzero(candidates)[::-1][: max(most, 0)][::-1]
