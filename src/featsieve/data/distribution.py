"""Summarise a column's training values, and tell whether new ones are distributed otherwise."""

from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from featsieve.arrays import Floats, Ints
from featsieve.data.table import Table

# Of many columns fewer rows are sampled, which keeps the cost small beside a fit.
FEWEST_ROWS, MOST_ROWS, SAMPLED_CELLS = 200, 1000, 100_000
N_BINS = 10
# The counts are saved with the selection, so a category with more levels has none.
MOST_LEVELS = 100
# Cohen's h between the shares of a range: 50% against 8%, or 23% against none.
PLAIN_CHANGE = 1.0

Distribution = tuple[tuple[float, ...], tuple[int, ...]]


def distributions(table: Table, columns: Ints, n_levels: Sequence[int]) -> dict[int, Distribution]:
    """The deciles of each number with the counts between them, and the counts of each category."""
    lines = _training_sample(table, columns)
    cuts = _deciles(lines)
    pairs = zip(cuts.tolist(), _counts_between(lines, cuts).tolist(), strict=True)
    found = [(tuple(own), tuple(counts)) for own, counts in pairs]
    for at in np.flatnonzero(table.categorical[columns]).tolist():
        is_listed = 0 < n_levels[at] <= MOST_LEVELS
        found[at] = (), tuple(bin_counts(lines[at], (), n_levels[at]).tolist() if is_listed else ())
    return dict(zip(columns.tolist(), found, strict=True))


def _training_sample(table: Table, columns: Ints) -> Floats:
    """A sorted line of values per column, with missing values last."""
    size = min(max(SAMPLED_CELLS // max(len(columns), 1), FEWEST_ROWS), MOST_ROWS, table.n_rows)
    rows = np.sort(np.random.default_rng(0).choice(table.n_rows, size, replace=False))
    if table.is_sparse:
        return np.sort(table.select(columns).take(rows).column_major())
    return np.sort(np.ascontiguousarray(table.dense()[np.ix_(rows, columns)].T))


def _deciles(lines: Floats) -> Floats:
    """Each a hair above a value, so that rounding cannot move tied values to the next bin."""
    last = (np.count_nonzero(~np.isnan(lines), axis=1) - 1).clip(0)
    places = last[:, None] * np.arange(N_BINS + 1) // N_BINS
    values = np.nan_to_num(np.take_along_axis(lines, places, axis=1))
    spread, inner = values[:, -1:] / 1e3 - values[:, :1] / 1e3, values[:, 1:-1]
    return np.asarray(np.maximum.accumulate(inner + np.minimum(np.abs(inner) / 1e6, spread), 1))


def _counts_between(lines: Floats, cuts: Floats) -> Ints:
    """`bin_counts` for many lines of numbers at once."""
    ends = np.column_stack([cuts, np.full(len(cuts), np.inf)])
    below = [np.count_nonzero(lines <= end[:, None], axis=1) for end in ends.T]
    return np.diff(below, axis=0, prepend=0).T


def bin_counts(values: Floats, cuts: Sequence[float], n_levels: int = 0) -> Ints:
    """The rows of each level, or else those up to each cut and above the last."""
    values = values[~np.isnan(values)]
    bins = values.astype(np.intp) if n_levels else np.searchsorted(cuts, values)
    return np.bincount(bins, minlength=n_levels or len(cuts) + 1)


def moved_bins(old: Ints, new: Ints, ordered: bool, false_alarm_rate: float) -> slice | None:
    """The bin, or run of `ordered` bins, whose share changed most, if plainly and beyond chance."""
    if not (old.any() and new.any()):
        return None
    starts, stops = np.triu_indices(len(old) + 1, 1)
    chosen = ordered | (stops == starts + 1)
    starts, stops = starts[chosen], stops[chosen]
    sums = np.pad(np.cumsum([old, new], axis=1), ((0, 0), (1, 0)))
    inside, sizes = sums[:, stops] - sums[:, starts], sums[:, -1:]
    shares, pooled = inside / sizes, inside.sum(axis=0) / sizes.sum()
    change = 2 * np.diff(np.arcsin(np.sqrt(shares)), axis=0)[0]
    # Half the G statistic. Chance exceeds x with a probability of about exp(-x) at most.
    evidence = (sizes * (rel_entr(shares, pooled) + rel_entr(1 - shares, 1 - pooled))).sum(axis=0)
    is_plain = (np.abs(change) >= PLAIN_CHANGE) & (
        evidence > np.log(len(starts) / false_alarm_rate)
    )
    if not is_plain.any():
        return None
    # Of a range and the rest, which changed alike, name the one that has gained rows.
    best = np.argmax(np.where(is_plain, np.abs(change) + 1e-9 * np.sign(change), 0))
    return slice(starts[best], stops[best])
