"""Put values into the few bins or levels that a chart has room for."""

import numpy as np

from featsieve.arrays import Floats, Ints, argsort_descending
from featsieve.data.cells import level_name
from featsieve.data.dataset import Dataset

FEWEST_BINS, MOST_BINS = 10, 30
# This share at each end of a histogram is piled into its outer bins.
TAIL = 0.005
# An axis can hold values this large without overflow.
LARGEST = 1e300


def binned(values: Floats) -> tuple[list[float], Ints]:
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


def commonest(codes: Ints, names: list[str], most: int) -> tuple[list[str], Ints]:
    """At most `most` names, with the rarest as one, and each code's place among them."""
    if len(names) <= most:
        return names, np.arange(len(names))
    shown = np.sort(argsort_descending(np.bincount(codes))[: most - 1])
    place = np.full(len(names), most - 1)
    place[shown] = np.arange(most - 1)
    return [*(names[code] for code in shown), f"{len(names) - most + 1:,} others"], place


def class_names(data: Dataset) -> list[str]:
    return [level_name(label) for label in np.asarray(data.classes)]
