"""How the values of the best columns differ between classes, in a bounded number of bins."""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats, Ints, argsort_descending
from featsieve.data.binning import equal_count_bins
from featsieve.data.dataset import Dataset
from featsieve.report.chart_data.histograms import LARGEST, TAIL, binned, class_names, commonest
from featsieve.results.selection import Selection
from featsieve.runtime.packing import Json
from featsieve.stats.univariate import f_test

MOST_DISTRIBUTIONS, MOST_STRIPS, MOST_LEVELS = 6, 8, 5
# Positive values whose top is this many times their median are binned by their logarithm.
SKEWED = 10


def distributions(reduced: Dataset, selection: Selection) -> list[Json]:
    """For the best outputs, `counts` by strip and bin. Bins are `levels`, or share `span` equally.

    A strip is a class, or a third of the rows by a numeric target.
    """
    strips, strip_of_row = _strips(reduced)
    found = []
    for at in _best_first(reduced, selection)[:MOST_DISTRIBUTIONS]:
        values = reduced.table.column(at)
        source, known = selection.recipe.outputs[at], ~np.isnan(values)
        if not known.any():  # a forced column may be empty
            continue
        names = selection.columns[source].levels if source < len(selection.columns) else ()
        axis, bins = _levels_or_span(values[known], names)
        counts = np.zeros((len(strips), bins.max() + 1), np.intp)
        np.add.at(counts, (strip_of_row[known], bins), 1)
        name, missing = str(selection.output_names[at]), np.count_nonzero(~known)
        found.append({"name": name, "strips": strips, "counts": counts, "missing": missing, **axis})
    return found


def _best_first(reduced: Dataset, selection: Selection) -> Ints:
    """The columns of a block share its score, so there the most telling alone come first."""
    if not selection.kept_blocks:
        return np.arange(reduced.n_columns)
    return argsort_descending(f_test(reduced).evidence)


def _strips(data: Dataset) -> tuple[list[str], Ints]:
    if data.n_classes:
        labels, place = commonest(data.y, class_names(data), MOST_STRIPS)
        return labels, place[data.y]
    cuts = target_cuts(data.y)
    return ["low", *["middle"] * (len(cuts) - 1), "high"], np.searchsorted(cuts, data.y)


def target_cuts(y: Floats) -> Floats:
    """The highest target of the lowest and of the middle third, which ties can make one."""
    bins = equal_count_bins(y, 3)
    return np.array([y[bins == at].max() for at in range(bins.max())])


def _levels_or_span(values: Floats, level_names: Sequence[str]) -> tuple[Json, Ints]:
    distinct, codes = np.unique(values, return_inverse=True)
    if not level_names and len(distinct) > MOST_LEVELS:
        values = values.clip(-LARGEST, LARGEST)
        low, middle, high = np.quantile(values, [0, 0.5, 1 - TAIL])
        is_skewed = bool(low > 0 and high > SKEWED * middle)
        span, bins = binned(np.log10(values) if is_skewed else values)
        return {"span": span, "log10": is_skewed}, bins
    names = [level_names[int(value)] if level_names else f"{value:.4g}" for value in distinct]
    levels, place = commonest(codes, names, MOST_LEVELS)
    return {"levels": levels}, place[codes]
