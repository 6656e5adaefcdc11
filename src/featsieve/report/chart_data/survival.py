"""The numbers behind the Kaplan-Meier curves and the calibration plots of a survival model."""

from collections.abc import Sequence

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.data.binning import equal_count_bins
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset
from featsieve.data.survival import kaplan_meier
from featsieve.report.chart_data.calibration import decision_curve, n_calibration_bins
from featsieve.runtime.packing import Json
from featsieve.validation.calibration import Forecasts
from featsieve.validation.held_out import HeldOut
from featsieve.validation.intervals import Z

GROUP_NAMES = {1: ["all"], 2: ["low", "high"], 3: ["low", "middle", "high"]}
MOST_STEPS, MOST_TICKS, MOST_HORIZONS = 300, 6, 6


def survival_data(data: Dataset, parts: Sequence[HeldOut]) -> Json:
    """With repeated folds, a row's predictions are averaged."""
    pooled = HeldOut.joined(parts)
    rows, places, counts = np.unique(pooled.rows, return_inverse=True, return_counts=True)
    risks, *chances = (np.bincount(places, line) / counts for line in pooled.predicted.T)
    tested = data.rows_only(rows)
    horizons = list(zip(data.horizons, chances, strict=True))[:MOST_HORIZONS]
    longest = tested.observed["time"].max()
    horizons = [(horizon, own) for horizon, own in horizons if horizon <= longest]
    found = {
        "kaplan_meier": _risk_groups(tested, risks),
        "calibration_by_horizon": {
            level_name(horizon): _calibration(tested, horizon, 1 - own) for horizon, own in horizons
        },
    }
    if data.horizons[0] <= longest:
        found["decision_curve"] = decision_curve(Forecasts.of(pooled, data))
    return found


def _risk_groups(data: Dataset, risks: Floats) -> Json:
    """Thirds of the rows, or fewer groups where risks are tied."""
    bins, times = equal_count_bins(risks, 3), data.observed["time"]
    ticks, groups = _round_times(float(times.max())), []
    for at, name in enumerate(GROUP_NAMES[bins.max() + 1]):
        rows = np.flatnonzero(bins == at)
        steps = np.unique(times[rows][data.observed["event"][rows]])
        steps = np.unique([*steps[:: len(steps) // MOST_STEPS + 1], times[rows].max()])
        mean, low, high = _with_interval(data, rows, steps)
        curve = {"times": steps, "survival": mean, "low": low, "high": high}
        at_risk = np.count_nonzero(times[rows] >= ticks[:, None], axis=1)
        groups.append({"name": name, "at_risk": at_risk, **curve})
    return {"ticks": ticks, "groups": groups}


def _calibration(data: Dataset, horizon: float, chances: Floats) -> Json:
    """The predicted chance of an event by the horizon, against Kaplan and Meier's estimate."""
    bins = equal_count_bins(chances, n_calibration_bins(int(data.observed["event"].sum())))
    members = [np.flatnonzero(bins == at) for at in range(bins.max() + 1)]
    observed, high, low = 1 - np.hstack([_with_interval(data, own, [horizon]) for own in members])
    predicted = np.bincount(bins, chances * data.weights) / np.bincount(bins, data.weights)
    lines = {"predicted": predicted, "observed": observed, "low": low, "high": high}
    return {name: line.round(6) for name, line in lines.items()}


def _with_interval(data: Dataset, rows: Ints, times: Floats | list[float]) -> Floats:
    """Survival, and its 95% interval on the log-log scale. The rows of a group count as one."""
    survival, variances = kaplan_meier(data.observed[rows], data.weights[rows], times)
    n_units = len(np.unique(data.units[rows]))
    with np.errstate(all="ignore"):
        power = np.exp(Z * np.sqrt(variances * len(rows) / n_units) / np.log(survival))
        low, high = survival ** (1 / power), survival**power
    # Where no row, or every row, has had the event, the interval is that of a plain share.
    edge = 0.025 ** (1 / n_units)
    low = np.where(survival >= 1, edge, np.where(survival > 0, low, 0.0))
    high = np.where(survival >= 1, 1.0, np.where(survival > 0, high, 1 - edge))
    return np.array([survival, low, high]).round(6)


def _round_times(longest: float) -> Floats:
    unit = 10 ** np.floor(np.log10(longest / MOST_TICKS))
    step = next(n * unit for n in (1, 2, 5, 10) if longest / (n * unit) < MOST_TICKS)
    return np.asarray(step * np.arange(int(longest / step) + 1))
