"""The ways in which one column can give the target away. Each rule judges many columns at once.

A measurement can separate a few rows, or one class of many, and be honest. So it must sort all
classes, on enough rows. A column of a few values is held to less, since it looks like a code.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr

from featsieve.arrays import Floats, Ints, Mask

# The share of the target's disorder that a leak leaves, when rows are sorted by it.
DISORDER_LEFT = 0.1
# The rule of three: rows that show no mistake may still owe that many to luck.
UNSEEN_MISTAKES = 3
# A copy of the target may be wrong in this share of the rows.
MISMATCHES = 0.05
LEAST_RECALL = 0.9
FEWEST_MARKED, FEWEST_LEVELS = 10, 10
# A gap of this share of its range makes a measurement two values with noise on them.
WIDE_GAP = 0.4
FALSE_ALARMS = 0.001


@dataclass(frozen=True)
class Sorted:
    """A line per column: its `values` in order, missing ones last, and the `targets` beside them.

    Rows must come shuffled, so that ties say nothing.
    """

    values: Floats
    targets: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, lines: Floats, y: np.ndarray) -> Sorted:
        order = np.argsort(lines)
        return cls(np.take_along_axis(lines, order, 1), y[order], y)

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.y)

    @cached_property
    def is_tied(self) -> Mask:
        """Whether each value equals the one before."""
        return np.asarray(self.values[:, 1:] == self.values[:, :-1])

    @cached_property
    def levels(self) -> tuple[Ints, Ints, Mask]:
        """For each common value: its column, its rows by class, and whether it is NaN."""
        values, n_classes = self.values, len(self.class_sizes)
        is_missing, continues = np.isnan(values), self.is_tied.copy()
        gaps = np.nan_to_num(np.diff(values / 2))
        is_wide = gaps > WIDE_GAP * gaps.sum(axis=1, keepdims=True)
        is_noisy = is_wide.any(axis=1) & (2 * (gaps > 0).sum(axis=1) > len(self.y))
        continues[is_noisy] = (~is_wide & ~is_missing[:, 1:])[is_noisy]
        begins = np.pad(~(continues | is_missing[:, :-1]), ((0, 0), (1, 0)), constant_values=True)
        starts = np.flatnonzero(begins)
        sizes = np.diff(starts, append=values.size)
        is_common = sizes >= max(3, len(self.y) // (25 * n_classes))
        starts, level = starts[is_common], np.repeat(np.arange(is_common.sum()), sizes[is_common])
        cells = level * n_classes + self.targets.ravel()[np.repeat(is_common, sizes)]
        counts = np.bincount(cells, minlength=len(starts) * n_classes).reshape(-1, n_classes)
        return starts // len(self.y), counts, is_missing.ravel()[starts]


def sorts_classes(columns: Sorted, exactly: bool = False) -> Mask:
    """Sorting the rows by the column all but sorts their classes."""
    sizes, n_rows = columns.class_sizes, len(columns.y)
    fewest, shuffled = len(sizes) - 1, n_rows - sizes @ sizes / n_rows
    mistakes = np.count_nonzero(np.diff(columns.targets), axis=1) - fewest
    allowed = DISORDER_LEFT * (shuffled - fewest) - UNSEEN_MISTAKES
    return np.asarray(mistakes <= (allowed / 10 if exactly else allowed))


def sorts_number(columns: Sorted) -> Mask:
    """Neighbours by the column have nearly the same target, but perhaps for a few rows."""
    distinct, codes = np.unique(columns.y, return_inverse=True)
    steps = np.diff(np.searchsorted(distinct, columns.targets)) ** 2.0
    is_leak = steps.mean(axis=1) <= DISORDER_LEFT**2 * 2 * codes.var()
    if np.mean(np.diff(codes) == 0) < 0.3:  # else the steps that remain could be only ties
        # A wrong row makes two large steps.
        n_usual = int(steps.shape[1] * (1 - 2 * MISMATCHES))
        usual = np.partition(steps, n_usual)[:, :n_usual].mean(axis=1)
        is_leak |= usual <= DISORDER_LEFT**2 * np.sort(np.diff(codes) ** 2.0)[:n_usual].mean()
    return np.asarray(is_leak)


def one_target_per_level(columns: Sorted) -> Mask:
    """As in a column of subjects that was not recognised as one."""
    by_chance, tied = np.mean(np.diff(columns.y) != 0), columns.is_tied.sum(axis=1)
    changes = (columns.is_tied & (np.diff(columns.targets) != 0)).sum(axis=1)
    n_levels = (~np.isnan(columns.values)).sum(axis=1) - tied
    is_telling = (n_levels > FEWEST_LEVELS) & (tied * by_chance >= FEWEST_MARKED)
    return np.asarray(is_telling & (changes <= DISORDER_LEFT * by_chance * tied))


def copies_classes(columns: Sorted, n_tried: int) -> Mask:
    """A few values stand for the classes, in all but a few of the rows where they are known."""
    owners, counts, is_missing = columns.levels
    owners, counts, sizes = owners[~is_missing], counts[~is_missing], columns.class_sizes
    shape = len(columns.values), len(sizes)
    called = np.argmax(counts / sizes, axis=1)
    right, known = np.zeros(shape), np.zeros(shape)
    np.add.at(right, (owners, called), counts[np.arange(len(called)), called])
    for code in range(len(sizes)):
        known[:, code] = (~np.isnan(columns.values) & (columns.targets == code)).sum(axis=1)
    n_known = known.sum(axis=1)
    wrong, guessing = n_known - right.sum(axis=1), n_known - known.max(axis=1)
    recall = (right / known.clip(1)).mean(axis=1)
    return np.asarray(
        (np.bincount(owners, minlength=shape[0]) <= 2 * len(sizes))
        & (wrong <= MISMATCHES * n_known)
        & ((recall >= LEAST_RECALL) | (3 * wrong <= guessing))
        & (_nats(known) >= np.log(n_tried / FALSE_ALARMS) + 2 * wrong)
    )


def marked_classes(columns: Sorted, n_tried: int) -> Ints:
    """The class whose rows have one value that no others have, or the reverse. Else -1."""
    owners, counts, _ = columns.levels
    sizes, n_rows = columns.class_sizes, len(columns.y)
    smaller_side = np.minimum(sizes, n_rows - sizes)
    wrong = counts.sum(axis=1, keepdims=True) + sizes - 2 * counts
    wrong = np.minimum(wrong, n_rows - wrong)
    is_telling = _nats(np.column_stack([sizes, n_rows - sizes])) >= np.log(n_tried / FALSE_ALARMS)
    is_telling &= smaller_side >= FEWEST_MARKED
    levels, codes = np.nonzero(is_telling & (wrong <= MISMATCHES * smaller_side))
    marked = np.full(len(columns.values), -1)
    marked[owners[levels]] = codes
    return marked


def _nats(counts: np.ndarray) -> Floats:
    """Per line of class sizes, about -log of the chance to guess every row's class."""
    totals = counts.sum(axis=1, keepdims=True).clip(1)
    return np.asarray((totals * entr(counts / totals)).sum(axis=1))
