"""Find the columns that an earlier one stands for, by their MIC with it."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Mask
from featsieve.runtime.memory import require_memory
from featsieve.stats.equal_bins import equal_count_bins
from featsieve.stats.mic_null import SELECTOR_GRID, excess
from featsieve.stats.mic_pairs import Targets, as_targets, score_many_pairs, score_pairs
from featsieve.table.dataset import Dataset
from featsieve.validation.folds import subsample
from featsieve.validation.permutation import null_orders

MOST_ROWS = 5_000
# A link strong enough to make a column redundant shows on a coarse grid.
PAIR_GRID = SELECTOR_GRID._replace(most_cells=20.0)
SCREEN_BINS = 10
N_PERMUTATIONS = 10


class Twin(NamedTuple):
    column: int
    strength: float


def find_twins(data: Dataset, threshold: float, adjusted: bool, seed: int) -> dict[int, Twin]:
    """Go through the columns in order, and give each redundant one the kept column it repeats.

    The strength is (MIC - null) / (larger self-MIC - null), or raw MIC unless `adjusted`. Forced
    columns are never redundant.
    """
    rng = np.random.default_rng(seed)
    data = data.take(subsample(data, MOST_ROWS, rng))
    lines = as_targets(data.table.dense().T, data.table.categorical, data.weights)
    grid, every = PAIR_GRID if adjusted else SELECTOR_GRID, np.arange(data.n_columns)
    ceilings, linked = np.ones(data.n_columns), np.ones((data.n_columns, data.n_columns), bool)
    if adjusted:
        ceilings = score_many_pairs(lines.columns, lines, np.column_stack([every, every]), grid)
        linked = _worth_testing(lines, threshold / 2)
    orders = null_orders(data.y, data.groups, N_PERMUTATIONS, rng)
    twins, kept = {}, np.ones(data.n_columns, bool)
    for column in np.flatnonzero(~data.forced).tolist():
        others = np.flatnonzero((linked[column] & kept)[:column])
        if not len(others):
            continue
        pairs = np.column_stack([others, np.full(len(others), column)])
        scores = score_many_pairs(lines.columns, lines, pairs, grid)
        tops = np.maximum(ceilings[others], ceilings[column])
        null = np.zeros(len(others))
        if adjusted:
            hopeful = scores >= threshold * tops  # the null can only lower a strength
            null[hopeful] = _null(lines, others[hopeful], column, orders, data.weights)
        strengths = excess(scores, null, tops).round(9)
        if strengths.max() >= threshold:
            twins[column] = Twin(int(others[strengths.argmax()]), float(strengths.max()))
            kept[column] = False
    return twins


def _null(lines: Targets, others: Ints, column: int, orders: Ints, weights: Floats) -> Floats:
    if not len(others):
        return np.empty(0)
    values, _, unordered = lines.columns
    shuffled = as_targets(values[column][orders], unordered[column], weights)
    pairs = [(other, line) for other in others for line in range(len(orders))]
    draws = score_pairs(lines.columns, shuffled, pairs, PAIR_GRID)
    return np.asarray(draws.reshape(len(others), -1).mean(axis=1))


def _worth_testing(lines: Targets, least: float) -> Mask:
    """Pairs whose decile-by-decile table has a chi-square per row of `least` or more above chance.

    That is one matrix product for all pairs. A perfect link has 1 or more, whatever its shape.
    """
    values, _, unordered = lines.columns
    n_columns, n_rows = values.shape
    require_memory(
        4 * (n_columns * SCREEN_BINS) ** 2,
        f"Comparing {n_columns:,} columns with each other",
        "Lower max_candidates.",
    )
    indicators = np.zeros((n_columns, SCREEN_BINS, n_rows), np.float32)
    freedom, too_fine = np.zeros(n_columns), np.zeros(n_columns, bool)
    for column, line in enumerate(values):
        known = np.flatnonzero(~np.isnan(line))
        too_fine[column] = unordered[column] and len(np.unique(line[known])) > SCREEN_BINS
        bins = equal_count_bins(line[known], SCREEN_BINS)
        counts = np.bincount(bins, minlength=SCREEN_BINS)[:, None]
        centred = (bins == np.arange(SCREEN_BINS)[:, None]) - counts / max(len(known), 1)
        indicators[column][:, known] = centred / np.sqrt(np.maximum(counts, 1))
        freedom[column] = np.count_nonzero(counts) - 1
    flat = indicators.reshape(-1, n_rows)
    products = (flat @ flat.T).reshape(n_columns, SCREEN_BINS, n_columns, SCREEN_BINS)
    chi_square = np.einsum("aibj,aibj->ab", products, products)
    chance = np.outer(freedom, freedom) / n_rows
    return np.asarray((chi_square - chance >= least) | too_fine | too_fine[:, None])
