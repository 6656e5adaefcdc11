"""The numbers behind the calibration plot and the decision curve."""

from collections.abc import Sequence

import numpy as np

from featsieve.data.binning import equal_count_bins
from featsieve.data.dataset import Dataset
from featsieve.runtime.packing import Json
from featsieve.validation.calibration import Forecasts
from featsieve.validation.held_out import HeldOut
from featsieve.validation.intervals import share_interval

FEWEST_BINS, MOST_BINS, ROWS_PER_BIN = 3, 10, 20
N_THRESHOLDS = 99


def calibration_data(data: Dataset, parts: Sequence[HeldOut]) -> Json:
    if not data.n_classes:
        return {}
    pooled = HeldOut.joined(parts)
    forecasts = Forecasts.of(pooled, data)
    found = {"calibration": _bins(forecasts, data.units[pooled.rows])}
    return found | ({"decision_curve": decision_curve(forecasts)} if data.n_classes == 2 else {})


def n_calibration_bins(n_cases: int) -> int:
    return int(np.clip(n_cases // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS))


def _bins(forecasts: Forecasts, units: np.ndarray) -> Json:
    """An interval counts each group, or each row of repeated folds, once."""
    probability, happened, weights = forecasts
    bins = equal_count_bins(probability, n_calibration_bins(len(np.unique(units))))
    predicted, observed = (
        np.bincount(bins, weights * own) / np.bincount(bins, weights)
        for own in (probability, happened)
    )
    by_unit = [np.bincount(units[bins == at], weights[bins == at]) for at in range(len(observed))]
    sizes = [own.sum() ** 2 / (own @ own) for own in by_unit]
    _, low, high = np.transpose(list(map(share_interval, observed.clip(0, 1), sizes)))
    lines = {"predicted": predicted, "observed": observed, "low": low, "high": high}
    return {name: line.round(5) for name, line in lines.items()}


def decision_curve(forecasts: Forecasts) -> Json:
    """Thresholds end near the highest probability, so that a rare class fills the chart too."""
    highest = min(1.1 * forecasts.probability.max(), 1.0) or 1.0
    thresholds = np.linspace(0, highest, N_THRESHOLDS + 2)[1:-1]
    everyone = forecasts._replace(probability=np.ones(len(forecasts.weights)))
    return {
        "thresholds": thresholds.round(6),
        "model": forecasts.net_benefit(thresholds).round(6),
        "all": everyone.net_benefit(thresholds).round(6),
    }
