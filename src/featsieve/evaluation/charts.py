"""The numbers behind a result's charts. Their size does not grow with the rows or columns."""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, falling
from featsieve.evaluation.outer import FoldResult
from featsieve.runtime.packing import Json
from featsieve.selectors.display import kept_blocks
from featsieve.selectors.selection import Selection
from featsieve.stats.univariate import f_test
from featsieve.table.cells import level_name
from featsieve.table.dataset import Dataset
from featsieve.validation.metrics import cumulative_counts

RECALLS = np.linspace(0, 1, 51)
# Denser at the left, where a ROC curve bends.
FALSE_ALARMS = RECALLS**2
MOST_NAMED_CURVES = 6
MOST_CONFUSED_CLASSES = 30
MOST_POINTS = 400
MOST_DISTRIBUTIONS, MOST_LANES, MOST_LEVELS = 6, 8, 5
FEWEST_BINS, MOST_BINS = 10, 30
# This share at each end of a histogram is piled into its outer bins.
TAIL = 0.005
# Positive values whose top is this many times their median are binned by their logarithm.
SKEWED = 10
# An axis can hold values this large without overflow.
LARGEST = 1e300


def held_out_charts(data: Dataset, results: Sequence[FoldResult]) -> Json:
    """What the outer folds predicted for rows that they had not seen."""
    rows = np.concatenate([result.held_out.rows for result in results])
    decided = np.concatenate([result.decided for result in results])
    if not data.n_classes:
        once = np.unique(rows, return_index=True)[1]
        return _numeric_charts(data.y[rows[once]], decided[once])
    return _curves(data, results) | {"confusion": _confusion(data, rows, decided)}


def _curves(data: Dataset, results: Sequence[FoldResult]) -> Json:
    """Curves are averaged over folds as the scores are, so the area under them is the estimate."""
    by_class: dict[int, list[Floats]] = {}
    for result in results:
        rows, scores = result.held_out
        y, weights = data.y[rows], data.weights[rows]
        for code in [1] if data.n_classes == 2 else np.unique(y).tolist():
            by_class.setdefault(code, []).append(_curve_pair(y == code, scores[:, code], weights))
    codes, labels = sorted(by_class), _labels(data)
    means = [np.mean(by_class[code], axis=0) for code in codes]
    lines = np.array(by_class[1] if data.n_classes == 2 else means).round(4)
    named = [labels[code] for code in codes] if 2 < data.n_classes <= MOST_NAMED_CURVES else []

    # The band holds all folds, or the middle half of the classes.
    edge = 0.0 if data.n_classes == 2 else 0.25

    def curve(x: Floats, lines: Floats) -> Json:
        return {
            "x": x.round(4),
            "mean": lines.mean(axis=0).round(4),
            "low": np.quantile(lines, edge, axis=0).round(4),
            "high": np.quantile(lines, 1 - edge, axis=0).round(4),
            "classes": dict(zip(named, lines, strict=False)),
        }

    chance = {"chance": data.class_shares()[codes].mean()}
    return {
        "roc": curve(FALSE_ALARMS, lines[:, 0]),
        "precision_recall": curve(RECALLS, lines[:, 1]) | chance,
    }


def _curve_pair(is_positive: Mask, scores: Floats, weights: Floats) -> Floats:
    """Recall at each of FALSE_ALARMS, and precision at each of RECALLS."""
    _, positives, negatives = cumulative_counts(is_positive, scores, weights)
    recall, false_alarms = positives / positives[-1], negatives / negatives[-1]
    roc = np.interp(FALSE_ALARMS, np.append(0.0, false_alarms), np.append(0.0, recall))
    reached = np.searchsorted(recall, np.maximum(RECALLS - 1e-12, 1e-12))
    return np.array([roc, (positives / (positives + negatives))[reached]])


def _confusion(data: Dataset, rows: Ints, decided: Ints) -> Json:
    """A line per true class: `rows` per repeat of the folds, and weighted `shares` of the line."""
    labels, place = _largest(data.y, _labels(data), MOST_CONFUSED_CLASSES)
    size = len(labels)
    cells = place[data.y[rows]] * size + place[decided]
    counts, weights = (
        np.bincount(cells, own, size * size).reshape(size, size)
        for own in (None, data.weights[rows])
    )
    totals = weights.sum(axis=1, keepdims=True)
    return {
        "classes": labels,
        "rows": (counts * len(np.unique(rows)) / len(rows)).round(1),
        "shares": (weights / np.where(totals > 0, totals, 1)).round(5),
    }


def _numeric_charts(actual: Floats, predicted: Floats) -> Json:
    actual, predicted = actual.clip(-LARGEST, LARGEST), predicted.clip(-LARGEST, LARGEST)
    shown = np.random.default_rng(0).permutation(len(actual))[:MOST_POINTS]
    errors = predicted - actual
    span, bins = _binned(errors)
    return {
        "predictions": {"actual": actual[shown], "predicted": predicted[shown]},
        "errors": {"span": span, "counts": np.bincount(bins), "median": np.median(np.abs(errors))},
    }


def distributions(reduced: Dataset, selection: Selection) -> list[Json]:
    """For the best outputs, `counts` by lane and bin. Bins are `levels`, or share `span` equally.

    A lane is a class, or a third of the rows by a numeric target.
    """
    lanes, lane_of_row = _lanes(reduced)
    found = []
    for at in _best_first(reduced, selection)[:MOST_DISTRIBUTIONS]:
        values = reduced.table.column(at)
        source, known = selection.recipe.outputs[at], ~np.isnan(values)
        if not known.any():  # a forced column may be empty
            continue
        names = selection.columns[source].levels if source < len(selection.columns) else ()
        axis, bins = _levels_or_span(values[known], names)
        counts = np.zeros((len(lanes), bins.max() + 1), np.intp)
        np.add.at(counts, (lane_of_row[known], bins), 1)
        name, gaps = str(selection.output_names[at]), np.count_nonzero(~known)
        found.append({"name": name, "lanes": lanes, "counts": counts, "gaps": gaps, **axis})
    return found


def _best_first(reduced: Dataset, selection: Selection) -> Ints:
    """The columns of a block share its score, so there the most telling alone come first."""
    if not kept_blocks(selection):
        return np.arange(reduced.n_columns)
    return falling(f_test(reduced).evidence)


def _lanes(data: Dataset) -> tuple[list[str], Ints]:
    if data.n_classes:
        labels, place = _largest(data.y, _labels(data), MOST_LANES)
        return labels, place[data.y]
    cuts = target_cuts(data.y)
    return ["low", *["middle"] * (len(cuts) - 1), "high"], np.searchsorted(cuts, data.y)


def target_cuts(y: Floats) -> Floats:
    """The highest target of the lowest and of the middle third, which ties can make one."""
    cuts = np.quantile(y, [1 / 3, 2 / 3], method="lower")
    return np.unique(np.minimum(cuts, y[y < y.max()].max()))


def _levels_or_span(values: Floats, level_names: Sequence[str]) -> tuple[Json, Ints]:
    distinct, codes = np.unique(values, return_inverse=True)
    if not level_names and len(distinct) > MOST_LEVELS:
        values = values.clip(-LARGEST, LARGEST)
        low, middle, high = np.quantile(values, [0, 0.5, 1 - TAIL])
        is_skewed = bool(low > 0 and high > SKEWED * middle)
        span, bins = _binned(np.log10(values) if is_skewed else values)
        return {"span": span, "log10": is_skewed}, bins
    names = [level_names[int(value)] if level_names else f"{value:.4g}" for value in distinct]
    levels, place = _largest(codes, names, MOST_LEVELS)
    return {"levels": levels}, place[codes]


def _binned(values: Floats) -> tuple[list[float], Ints]:
    """A span, and each value's equal bin in it. The last bin is never empty."""
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    n_bins = int(np.clip(np.sqrt(len(values)) * 1.2, FEWEST_BINS, MOST_BINS))
    width = (high - low) / n_bins or 1.0
    if (values == np.rint(values)).all():  # or some bins would hold more whole numbers than others
        low, width = low - 0.5, np.ceil(width)
        n_bins = int((high - low) // width) + 1
    bins = ((values.clip(low, high) - low) // width).astype(np.intp).clip(0, n_bins - 1)
    return [low, low + width * (bins.max() + 1)], bins


def _largest(codes: Ints, names: list[str], most: int) -> tuple[list[str], Ints]:
    """At most `most` names, with the rarest as one, and each code's place among them."""
    if len(names) <= most:
        return names, np.arange(len(names))
    shown = np.sort(falling(np.bincount(codes))[: most - 1])
    place = np.full(len(names), most - 1)
    place[shown] = np.arange(most - 1)
    return [*(names[code] for code in shown), f"{len(names) - most + 1:,} others"], place


def _labels(data: Dataset) -> list[str]:
    return [level_name(label) for label in np.asarray(data.classes)]
