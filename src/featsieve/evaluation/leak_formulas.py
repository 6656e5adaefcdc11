"""Find two columns whose product, ratio, sum or difference is a numeric target.

On a logarithmic scale a product is a sum, so one search of pairs by their correlations serves all.
"""

from collections.abc import Iterator

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.data.dataset import Dataset

# Pairs are searched on a few rows, and the best are confirmed on all of the sample.
SEARCHED_ROWS, MOST_COLUMNS, MOST_PAIRS, N_CONFIRMED = 100, 20_000, 250_000, 5
FEWEST_ROWS = 15
# The share of the target's variance that rounding may leave. Honest sums of effects are common.
LEFT_BY_PRODUCT, LEFT_BY_SUM = 1e-2, 1e-4
WHOLE_WITHIN = 0.05
POWERS = {1: "", 2: "²", 3: "³"}


def formulas(data: Dataset, rows: Ints, best_first: Ints) -> Iterator[tuple[Ints, str]]:
    """Pairs among the columns `best_first`, each with its formula to fill their names into."""
    columns = best_first[:MOST_COLUMNS]
    if len(columns) < 2:
        return
    for is_product in (True, False):
        usable = rows[data.y[rows] != 0] if is_product else rows
        if len(usable) < FEWEST_ROWS:
            continue
        few, y = usable[:SEARCHED_ROWS], _on_scale(data.y[usable], is_product)
        lines = _on_scale(data.table.take(few).select(columns).dense().T, is_product)
        for pair in columns[_best_pairs(lines, y[:SEARCHED_ROWS])]:
            values = np.array([data.table.column(at)[usable] for at in pair])
            if factors := _whole_factors(_on_scale(values, is_product), y, is_product):
                step = -1 if factors[0] < 0 else 1
                yield pair[::step], (_product if is_product else _sum)(*factors[::step])


def _on_scale(values: Floats, is_product: bool) -> Floats:
    return np.log(np.abs(np.where(values == 0, np.nan, values))) if is_product else values


def _best_pairs(lines: Floats, y: Floats) -> Ints:
    """Those that explain most of `y`. In a wide table, one of the two must be among the best."""
    standard, target = _standardised(lines), _standardised(y[None])[0]
    links, n_first = standard @ target, max(MOST_PAIRS // len(lines) // 2, 1)
    firsts = np.union1d(np.arange(len(lines))[:n_first], np.argsort(-np.abs(links))[:n_first])
    shared = standard[firsts] @ standard.T
    own = links[firsts, None]
    explained = own**2 + (links - own * shared) ** 2 / np.maximum(1 - shared**2, 1e-12)
    explained[shared**2 > 1 - 1e-12] = 0
    partners = explained.argmax(axis=1)
    best = np.argsort(-explained.max(axis=1))[: 2 * N_CONFIRMED]
    pairs = np.unique(np.sort([firsts[best], partners[best]], axis=0).T, axis=0)
    return np.asarray(pairs[pairs[:, 0] < pairs[:, 1]])


def _standardised(lines: Floats) -> Floats:
    """Of length 1, with missing values at the mean."""
    is_known = ~np.isnan(lines)
    lines = np.where(is_known, lines, 0.0)
    lines /= np.abs(lines).max(axis=1, keepdims=True).clip(1e-300)
    lines -= is_known * (lines.sum(axis=1) / is_known.sum(axis=1).clip(1))[:, None]
    return np.asarray(lines / np.linalg.norm(lines, axis=1, keepdims=True).clip(1e-12))


def _whole_factors(pair: Floats, y: Floats, is_product: bool) -> tuple[int, ...]:
    """The small whole multiples of the two lines whose sum is `y` less a constant, if any are."""
    table = np.vstack([pair, y])[:, ~np.isnan(pair).any(axis=0)]
    if table.shape[1] < max(FEWEST_ROWS, len(y) / 4):
        return ()
    table = table / np.abs(table).max().clip(1e-300)
    table -= table.mean(axis=1, keepdims=True)
    fitted = np.linalg.lstsq(table[:2].T, table[2])[0]
    factors = fitted.round()
    largest, may_be_left = (3, LEFT_BY_PRODUCT) if is_product else (1, LEFT_BY_SUM)
    is_whole = factors.all() and np.abs(factors).max() <= largest
    if not is_whole or np.abs(fitted / factors - 1).max() > WHOLE_WITHIN:
        return ()
    is_exact = (table[2] - factors @ table[:2]).var() < may_be_left * table[2].var()
    return tuple(int(factor) for factor in factors) if is_exact else ()


def _product(first: int, second: int) -> str:
    sign = "/" if second < 0 else "×"
    return f"{'1 / ' * (first < 0)}{{}}{POWERS[abs(first)]} {sign} {{}}{POWERS[abs(second)]}"


def _sum(first: int, second: int) -> str:
    return f"{'-' * (first < 0)}{{}} {'-' if second < 0 else '+'} {{}}"
