"""Compare new rows with the levels, ranges and gap rates that a selection was made on."""

from collections import Counter
from typing import Any

import numpy as np

from featsieve.errors import counted, listed
from featsieve.selectors.selection import Selection
from featsieve.table import kinds
from featsieve.table.cells import level_codes, level_name
from featsieve.table.encoding import Column, encode_as

# A few new extremes are to be expected. Many, or one far out, are not.
MOST_OUTSIDE = 0.1
FAR_OUT = 1.0
OTHER_UNIT = 0.75
GAP_RISE = 0.1


class DriftWatch:
    """Call `see` on each batch of rows, then `findings`."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._columns = [column for column in selection.columns if not column.term]
        self._n_rows = 0
        self._gaps, self._outside, self._far = np.zeros((3, len(self._columns)), np.intp)
        self._furthest = [(0.0, 0.0)] * len(self._columns)  # how far out, and the value
        self._new_levels: list[Counter[str]] = [Counter() for _ in self._columns]

    def see(self, X: Any) -> None:
        raw, columns = self._selection.read(X)
        columns = columns[: len(self._columns)]
        table = encode_as(raw, columns)
        self._n_rows += raw.n_rows
        self._gaps += table.profile.gaps.astype(np.intp)
        for at, column in enumerate(columns):
            if column.kind == kinds.CATEGORICAL:
                cells = raw.cells(column.position).dropna()
                new = cells[np.isnan(level_codes(cells, column.levels))]
                self._new_levels[at].update(map(level_name, new))
                self._gaps[at] -= len(new)
            elif column.low is not None and column.high is not None:
                values = table.column(at)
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
                f"{counted(new.total(), 'row')}, which a model takes for a gap. Training had "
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
        if self._exceeds(self._gaps[at], column.gap_share, GAP_RISE):
            changes.append(
                f"has gaps in {self._gaps[at] / self._n_rows:.0%} of rows, against "
                f"{column.gap_share:.0%} in training."
            )
        return changes

    def _exceeds(self, n_seen: int, share: float, margin: float) -> bool:
        """Whether `n_seen` rows are over `share` by `margin`, and by more than chance."""
        by_chance = 3 * np.sqrt(max(share * (1 - share), 0.02) / max(self._n_rows, 1))
        return bool(n_seen > (share + max(margin, by_chance)) * self._n_rows)
