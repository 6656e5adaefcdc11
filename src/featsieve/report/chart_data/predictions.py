"""The numbers behind the charts of held-out predictions. Their size is bounded."""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, argsort_descending
from featsieve.data.dataset import Dataset
from featsieve.report.chart_data.histograms import LARGEST, binned, class_names, commonest
from featsieve.runtime.packing import Json
from featsieve.validation.held_out import HeldOut
from featsieve.validation.metrics import cumulative_counts

RECALLS = np.linspace(0, 1, 51)
# Denser at the left, where a ROC curve bends.
FALSE_ALARMS = RECALLS**2
MOST_NAMED_CURVES = 6
MOST_CONFUSED_CLASSES, MOST_MISSED_CLASSES, MOST_MISTAKES = 30, 100, 3
MOST_POINTS = 400


def held_out_charts(data: Dataset, parts: Sequence[HeldOut]) -> Json:
    """What the outer folds predicted for rows that they had not seen."""
    rows, _, decided = HeldOut.joined(parts)
    if not data.n_classes:
        once = np.unique(rows, return_index=True)[1]
        return _numeric_charts(data.y[rows[once]], decided[once])
    if not all(np.ptp(data.y[part.rows]) for part in parts):  # as when one row is left out
        parts = [HeldOut.joined(parts)]
    return _curves(data, parts) | {"confusion": _confusion(data, rows, decided)}


def _curves(data: Dataset, parts: Sequence[HeldOut]) -> Json:
    """Curves are averaged over folds as the scores are, so the area under them is the estimate."""
    by_class: dict[int, list[Floats]] = {}
    for rows, scores, _ in parts:
        y, weights = data.y[rows], data.weights[rows]
        for code in [1] if data.n_classes == 2 else np.unique(y).tolist():
            by_class.setdefault(code, []).append(_curve_pair(y == code, scores[:, code], weights))
    codes, labels = sorted(by_class), class_names(data)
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
    """A line per true class: `rows` per repeat of the folds, and weighted `shares` of the line.

    `right` is each line's accuracy. It is under the diagonal's share where classes are merged.
    """
    names, true, weights = class_names(data), data.y[rows], data.weights[rows]
    labels, place = commonest(data.y, names, MOST_CONFUSED_CLASSES)
    size, per_repeat = len(labels), len(np.unique(rows)) / len(rows)
    cells = place[true] * size + place[decided]
    counts, sums = (
        np.bincount(cells, own, size * size).reshape(size, size) for own in (None, weights)
    )
    totals = np.where(sums.any(axis=1), sums.sum(axis=1), 1)
    hits = weights * (true == decided)
    return {
        "classes": labels,
        "rows": (counts * per_repeat).round(1),
        "shares": (sums / totals[:, None]).round(5),
        "right": (np.bincount(place[true], hits, size) / totals).round(5),
        "accuracy": hits.sum() / weights.sum(),
        "commonest_share": np.bincount(true, weights).max() / weights.sum(),
        "missed": _missed(names, true, decided, per_repeat),
    }


def _missed(names: list[str], true: Ints, decided: Ints, per_repeat: float) -> list[Json]:
    """The classes with errors, the least accurate first, and what they are most often taken for."""
    sizes = np.bincount(true, minlength=len(names))
    errors = np.bincount(true[true != decided], minlength=len(names))
    order = np.lexsort((-errors, -errors / np.maximum(sizes, 1)))
    missed = []
    for code in order[errors[order] > 0][:MOST_MISSED_CLASSES]:
        mistakes = np.bincount(decided[(true == code) & (decided != code)])
        usual = argsort_descending(mistakes)[:MOST_MISTAKES]
        missed.append(
            {
                "name": names[code],
                "rows": round(sizes[code] * per_repeat, 1),
                "errors": round(errors[code] * per_repeat, 1),
                "taken_for": {
                    names[at]: round(mistakes[at] * per_repeat, 1) for at in usual if mistakes[at]
                },
            }
        )
    return missed


def _numeric_charts(actual: Floats, predicted: Floats) -> Json:
    actual, predicted = actual.clip(-LARGEST, LARGEST), predicted.clip(-LARGEST, LARGEST)
    shown = np.random.default_rng(0).permutation(len(actual))[:MOST_POINTS]
    errors = predicted - actual
    span, bins = binned(errors)
    return {
        "predictions": {"actual": actual[shown], "predicted": predicted[shown]},
        "errors": {"span": span, "counts": np.bincount(bins), "median": np.median(np.abs(errors))},
    }
