"""Shortlist the columns of a table that does not fit in memory, reading a block at a time.

Every outer fold gets a shortlist of its own from its training rows, so the estimate covers the
screen too. One pass over the file serves them all.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from featsieve.arrays import Floats, Ints, Mask, falling
from featsieve.runtime.parallel import map_tasks
from featsieve.runtime.seeds import seed_from
from featsieve.selectors.base import Selector
from featsieve.selectors.registry import F_TEST, MIC, method_of
from featsieve.stats.discovery import q_values
from featsieve.stats.maximal_information.null import mic_against_target
from featsieve.stats.univariate import Columns
from featsieve.table.dataset import Dataset
from featsieve.table.kinds import COLUMN_LISTS, DATETIME, IDENTIFIER
from featsieve.table.problem import describe_table
from featsieve.table.rows import Rows
from featsieve.validation.folds import Fold

# A method that counts for itself would take the luckiest of many noise columns for signal, since
# its own folds and tests cannot see how they were picked. So it gets only significant ones.
FALSE_DISCOVERY_RATE = 0.05
MOST_CARRIED = 20


class Shortlists(NamedTuple):
    """Which of `n_columns` may be chosen on all rows, and then in each of `folds`.

    `at_once` is how many folds fit in memory together.
    """

    folds: list[Fold]
    names: list[list[str]]
    n_columns: int
    at_once: int | None = None

    def masks(self, data: Dataset) -> list[Mask]:
        """Terms come from text columns, which are never screened."""
        names = pd.Index(data.table.names)
        return [names.isin(own) | np.asarray(data.is_term, bool) for own in self.names]


class Screened(NamedTuple):
    """`carried` are identifiers and dates. `is_full` says that the list for all rows was cut."""

    shortlists: Shortlists
    carried: list[str]
    statistic: str
    needs_significance: bool
    is_full: bool


class Screen(NamedTuple):
    """`data` describes the labelled rows, which are the rows `rows` of what `read` gives."""

    read: Callable[[Sequence[str]], pd.DataFrame]
    rows: Ints
    data: Dataset
    selector: Selector
    folds: list[Fold]

    def run(
        self, candidates: Sequence[str], width: int, room: int, at_once: int | None = None
    ) -> Screened:
        """Read `at_once` blocks of `width` columns, and keep `room`. Named blocks stay whole."""
        units = _units(candidates, self.selector)
        parts = map_tasks(
            Screen._score, _runs(units, width), self, label="Screening columns", at_once=at_once
        )
        merits, p_values = np.concatenate([scores for scores, _ in parts], axis=2)
        sizes = np.array([len(unit) for unit in units])
        wanted = self.selector.n_features_to_select
        tested = wanted == "auto" and _statistic(self.selector) in (F_TEST, MIC)
        fewest, starts = wanted if isinstance(wanted, int) else 1, np.cumsum(sizes) - sizes
        names, is_full = [], []
        for own, chances in zip(merits, p_values, strict=True):
            if tested:
                own = np.where(q_values(chances) <= FALSE_DISCOVERY_RATE, own, -np.inf)
            best = np.maximum.reduceat(own, starts)
            order = falling(best)[: np.count_nonzero(best > -np.inf)]
            n_kept = max(int(np.searchsorted(np.cumsum(sizes[order]), room, "right")), fewest)
            names.append([name for at in order[:n_kept] for name in units[at]])
            is_full.append(n_kept < len(order))
        carried = [name for _, aside in parts for name in aside][:MOST_CARRIED]
        shortlists = Shortlists(self.folds, names, len(candidates))
        return Screened(shortlists, carried, _statistic(self.selector), tested, is_full[0])

    def _score(self, names: list[str]) -> tuple[Floats, list[str]]:
        """Merits and p-values, by set of rows and column; and the identifiers and dates."""
        selector = restricted(self.selector, names)
        block = describe_table(self.read(names), Rows(False), selector.declared(), selector.blocks)
        own = block.data.take(self.rows) if len(self.rows) < block.data.n_rows else block.data
        data = replace(
            self.data.with_table(own.table), blocks=own.blocks, block_names=own.block_names
        )
        row_sets = [np.arange(data.n_rows), *(fold.train for fold in self.folds)]
        scores = np.empty((2, len(row_sets), len(names)))
        scores[0], scores[1] = -np.inf, 1.0
        for at, found in enumerate(_scores(selector, data, row_sets) if data.n_columns else ()):
            scores[:, at, block.encoded.positions] = found
        return scores, block.raw.names[np.isin(block.guess.kinds, [IDENTIFIER, DATETIME])].tolist()


def restricted(selector: Selector, names: Collection[str]) -> Selector:
    """A copy for a table of just these columns. `selector` must list columns by exact name."""
    present, narrow = set(names), clone(selector)
    for parameter in COLUMN_LISTS:
        listed = [name for name in getattr(selector, parameter) or () if name in present]
        narrow.set_params(**{parameter: listed or None})
    blocks = {name: own for name, own in (selector.blocks or {}).items() if present.issuperset(own)}
    return narrow.set_params(blocks=blocks or None)  # type: ignore[no-any-return]


def _statistic(selector: Selector) -> str:
    """A method that scores columns or blocks one by one screens with its own score."""
    if own := getattr(selector, "statistic", None):
        return {"f": F_TEST, "mic": MIC}.get(own, str(own))
    return method.screen if (method := method_of(selector)) else F_TEST


def _scores(selector: Selector, data: Dataset, row_sets: list[Ints]) -> Iterator[list[Floats]]:
    statistic = _statistic(selector)
    columns = Columns.of(data.table) if statistic == F_TEST else None
    for rows in row_sets:
        if columns is not None:
            # A weight of zero leaves a row out, and spares each fold a copy of the block.
            weights = data.weights * np.bincount(rows, minlength=data.n_rows)
            evidence = columns.f_test(data.y, data.n_classes, weights).evidence
            yield [evidence, np.exp(-evidence)]
        elif statistic == MIC:
            seed, balanced = seed_from(selector.random_state), not hasattr(selector, "statistic")
            part = data.take(rows).without_absent_classes()
            test = mic_against_target(part, seed, balanced=balanced)
            yield [test.adjusted, test.p_value]
        else:
            yield [selector.choose(data.take(rows), 1.0).scores, np.ones(data.n_columns)]


def _units(candidates: Sequence[str], selector: Selector) -> list[list[str]]:
    """The columns of each named block, and then every other column alone."""
    blocks = [list(own) for own in (selector.blocks or {}).values()]
    in_blocks, screened = {name for own in blocks for name in own}, set(candidates)
    whole = [own for own in blocks if screened.issuperset(own)]
    return whole + [[name] for name in candidates if name not in in_blocks]


def _runs(units: list[list[str]], width: int) -> list[list[str]]:
    runs: list[list[str]] = [[]]
    for unit in units:
        if runs[-1] and len(runs[-1]) + len(unit) > width:
            runs.append([])
        runs[-1] += unit
    return runs
