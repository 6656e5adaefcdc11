"""The inner folds of `auto`, and what is found anew on each one's training rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints
from featsieve.core.count import inner_folds
from featsieve.data.dataset import Dataset
from featsieve.data.screening import screen
from featsieve.methods.auto.ranking import IN_FOLD, MOST_IN_SUBSET, Effort, Ranked, rank_columns
from featsieve.methods.best_subset.subset import best_subset
from featsieve.runtime.parallel import map_tasks
from featsieve.stats.effective_rows import effective_rows
from featsieve.stats.score_test import marginal_evidence
from featsieve.validation.folds import Fold

# From this many effective rows, columns that beat chance owe their order to no few rows, and the
# folds share the ranking of all rows.
MANY_ROWS, ROWS_PER_COLUMN = 800, 1.5


class Found(NamedTuple):
    order: Ints
    subset: Ints


@dataclass
class InnerFolds:
    """`data` may be a sample of the rows that `ranked` is of."""

    data: Dataset
    folds: list[Fold]
    ranked: Ranked
    seed: int
    rankings_are_redone: bool

    @classmethod
    def of(cls, data: Dataset, ranked: Ranked, seed: int) -> InnerFolds:
        return cls(*inner_folds(data, seed), ranked, seed, has_few_rows(data))

    @cached_property
    def found(self) -> list[Found]:
        if not self.rankings_are_redone:
            return [Found(self.ranked.order, self.ranked.subset.chosen)] * len(self.folds)
        effort = IN_FOLD._replace(pairs=bool(self.ranked.nominations.pairs))
        return map_tasks(_redo, self.folds, self.data, self.seed, effort, label="Choosing how many")

    def subsets(self) -> list[Ints]:
        """Each fold's own best subset."""
        if self.rankings_are_redone and "found" in vars(self):
            return [own.subset for own in self.found]
        return [own.subset for own in map_tasks(_redo, self.folds, self.data, self.seed, None)]


def has_few_rows(data: Dataset) -> bool:
    return effective_rows(data) < max(MANY_ROWS, ROWS_PER_COLUMN * data.n_columns)


def _redo(data: Dataset, seed: int, effort: Effort | None, fold: Fold) -> Found:
    """With no `effort`, only the subset is searched for."""
    train = data.split(*fold)[0]
    usable = screen(train).usable
    if not len(usable):
        return Found(np.arange(data.n_columns), usable)
    train = train.select(usable).without_absent_classes()
    if effort:
        ranked = rank_columns(train, seed + int(fold.test[0]), effort)
        return Found(usable[ranked.order], usable[ranked.subset.chosen])
    subset = best_subset(train, marginal_evidence(train), seed, MOST_IN_SUBSET)
    return Found(usable, usable[subset.chosen])
