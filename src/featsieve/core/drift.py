"""Compare new rows with the levels, ranges and distributions that a selection was made on."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import bdtrc

from featsieve.data import kinds
from featsieve.data.cells import level_name
from featsieve.data.distribution import bin_counts, moved_bins
from featsieve.data.encoding import Column, encode_as
from featsieve.data.labels import PLACEHOLDERS
from featsieve.errors import counted, listed
from featsieve.results.selection import Selection

# A few new extremes are to be expected. Many, or one far out, are not.
MOST_OUTSIDE, FAR_OUT = 0.1, 1.0  # a share of the rows, and a multiple of the training range
# With this share of the rows out of range, another unit is likelier than a few slips.
OTHER_UNIT = 0.75
# A change is reported if it is both large and unlikely by chance, as it is checked on every call.
MISSING_SHARE_RISE = 0.1
FALSE_ALARM_RATE = 0.001


class DriftWatch:
    """Call `see` on each batch of rows, then `findings`."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._columns = [column for column in selection.columns if not column.term]
        self._n_rows = 0
        self._n_missing, self._outside, self._far = np.zeros((3, len(self._columns)), np.intp)
        self._furthest = [(0.0, 0.0)] * len(self._columns)  # how far out, and the value
        self._new_levels: list[Counter[str]] = [Counter() for _ in self._columns]
        self._counts = [np.zeros(len(column.counts), np.intp) for column in self._columns]

    def see(self, X: Any) -> None:
        raw, columns = self._selection.read(X)
        columns = columns[: len(self._columns)]
        table = encode_as(raw, columns)
        self._n_rows += raw.n_rows
        self._n_missing += table.profile.n_missing.astype(np.intp)
        for at, column in enumerate(columns):
            values = table.column(at)
            if column.counts:
                self._counts[at] += bin_counts(values, column.deciles, len(column.levels))
            if column.kind == kinds.CATEGORICAL:
                new = raw.cells(column.position)[np.isnan(values)].dropna()
                new = new[~new.isin(PLACEHOLDERS)]
                self._new_levels[at].update(map(level_name, new))
                self._n_missing[at] -= len(new)
            elif column.low is not None and column.high is not None:
                beyond = np.maximum(column.low - values, values - column.high)
                self._outside[at] += np.count_nonzero(beyond > 0)
                if (beyond > self._furthest[at][0]).any():
                    self._furthest[at] = np.nanmax(beyond), values[np.nanargmax(beyond)]
                far = FAR_OUT * (column.high - column.low)
                self._far[at] += np.count_nonzero(beyond > far) * (column.kind == kinds.NUMERIC)

    def findings(self) -> list[str]:
        """A sentence for each change."""
        return [
            f"{str(self._selection.inputs.names[column.position])!r} {change}"
            for at, column in enumerate(self._columns)
            for change in self._changes(at, column)
        ]

    def _changes(self, at: int, column: Column) -> list[str]:
        changes = []
        if new := self._new_levels[at]:
            changes.append(
                f"has the new level{'s' * (len(new) > 1)} "
                f"{listed([level for level, _ in new.most_common()])} in "
                f"{counted(new.total(), 'row')}, which a model takes as missing. Training had "
                f"{listed(column.levels)}."
            )
        if self._far[at] or self._exceeds(self._outside[at], 0.0, MOST_OUTSIDE):
            low, high = (column.offset + (end or 0.0) for end in (column.low, column.high))
            is_usual = self._outside[at] > OTHER_UNIT * self._n_rows
            changes.append(
                f"is outside its training range, {low:g} to {high:g}, in {self._outside[at]:,} of "
                f"{counted(self._n_rows, 'row')}, as far as "
                f"{column.offset + self._furthest[at][1]:g}. "
                + ("Check its unit." if is_usual else "Check that this can be right.")
            )
        if not changes and (moved := self._movement(at, column)):
            changes.append(moved)
        if self._exceeds(self._n_missing[at], column.missing_share, MISSING_SHARE_RISE):
            changes.append(
                f"has missing values in {self._n_missing[at] / self._n_rows:.0%} of rows, against "
                f"{column.missing_share:.0%} in training."
            )
        return changes

    def _movement(self, at: int, column: Column) -> str | None:
        old, new = np.array(column.counts, np.intp), self._counts[at]
        bins = moved_bins(old, new, not column.levels, FALSE_ALARM_RATE / len(self._columns))
        if bins is None:
            return None
        if column.levels:
            where = listed(column.levels[bins])
        else:
            ends = [None, *(f"{column.offset + cut:.5g}" for cut in column.deciles), None]
            sides = zip(("above", "at most"), (ends[bins.start], ends[bins.stop]), strict=True)
            where = " and ".join(f"{side} {end}" for side, end in sides if end)
        return (
            f"has another distribution: {new[bins].sum() / new.sum():.0%} of its values are "
            f"{where}, against {old[bins].sum() / old.sum():.0%} in training. Check its "
            f"{'coding' if column.levels else 'unit'}, and that these rows are like training's."
        )

    def _exceeds(self, n_seen: int, share: float, margin: float) -> bool:
        """Whether `n_seen` rows are over `share` by `margin`, and by more than chance."""
        by_chance = 3 * np.sqrt(max(share * (1 - share), 0.02) / max(self._n_rows, 1))
        is_over = n_seen > (share + max(margin, by_chance)) * self._n_rows
        # The normal approximation would take one missing value in a single row for a change.
        return bool(is_over and bdtrc(n_seen - 1, self._n_rows, share) < FALSE_ALARM_RATE)
