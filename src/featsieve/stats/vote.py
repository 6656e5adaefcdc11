"""Judge a set of columns by how well each row's neighbours in them predict its class.

Every other row votes for its class with the weight exp(-distance / width). The classes' mean votes,
raised to a power (the sharpness), are the predicted odds. Width and sharpness are fitted anew for
each set, and the result is a leave-one-out log-likelihood, in nats above guessing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, Singles
from featsieve.kernels import vote as kernels
from featsieve.kernels.vote import Factors, Voters
from featsieve.runtime.parallel import map_ranges
from featsieve.stats.effective_rows import effective_rows, evened_weights
from featsieve.stats.equal_bins import equal_count_bins
from featsieve.stats.positions import positions
from featsieve.table.dataset import Dataset
from featsieve.validation.folds import subsample

# Past this many pairs of rows only a sample votes.
MOST_PAIRS, FEWEST_VOTERS = 4_000_000, 1_000
# The widest kernel, per square root of the number of columns, whose ranks span 1.
WIDEST, N_WIDTHS = 0.2, 4
# Two levels of a category are as far apart as the two values of a flag are in rank.
LEVEL_DISTANCE = 0.5
SHARPNESSES = 2 ** np.arange(-2, 5.5, 0.5, dtype=np.float32)
# This share of each prediction is a blind guess, which bounds the cost of a wrong label.
DOUBT = 0.02
MOST_TARGET_BINS = 8


class Fit(NamedTuple):
    halvings: int
    sharpness: float
    nats: float


@dataclass(frozen=True)
class Vote:
    """`places` has a line per column, and the voters come first in it.

    `heard` is the weight of each class that votes on each row; `nats_per_row` scales rows' terms.
    """

    places: Singles
    is_category: Mask
    voters: Voters
    classes: Ints
    heard: Singles
    nats_per_row: Floats

    @classmethod
    def of(cls, data: Dataset, rng: np.random.Generator) -> Vote:
        data = data if data.n_classes else _with_binned_target(data)
        most_voters = max(MOST_PAIRS // data.n_rows, FEWEST_VOTERS)
        votes = np.isin(np.arange(data.n_rows), subsample(data, most_voters, rng))
        data, n_voters = data.take(np.lexsort((data.y, ~votes))), int(votes.sum())
        table, units = data.table, data.units
        places = positions(table).astype(np.float32)
        weights = (data.weights / data.weights.mean())[:n_voters]
        by_unit = np.zeros((data.n_classes, units.max() + 1))
        np.add.at(by_unit, (data.y[:n_voters], units[:n_voters]), weights)
        heard = (by_unit.sum(axis=1, keepdims=True) - by_unit[:, units]).clip(1e-9)
        class_starts = np.searchsorted(data.y[:n_voters], np.arange(data.n_classes + 1))
        voters = Voters(class_starts, weights.astype(np.float32), units.astype(np.int32))
        nats_per_row = evened_weights(data) * effective_rows(data)
        return cls(
            places, table.categorical, voters, data.y, heard.astype(np.float32), nats_per_row
        )

    def fit(self, columns: Ints) -> Fit:
        """The width and sharpness that suit these columns best."""
        shared = (self, self._factors(columns, 0))
        seconds = self._seconds_per_row(len(columns), N_WIDTHS * len(SHARPNESSES))
        parts = map_ranges(_by_setting, len(self.classes), *shared, seconds_per_item=seconds)
        nats = np.sum(parts, axis=0)
        sharpness, halvings = np.unravel_index(np.argmax(nats), nats.shape)
        return Fit(int(halvings), float(SHARPNESSES[sharpness]), float(nats.max()))

    def gains(self, columns: Ints, fit: Fit) -> Floats:
        """The nats that are lost when each of the columns alone is left out."""
        shared = (self, fit, self._factors(columns, 0), self._factors(columns, fit.halvings))
        seconds = self._seconds_per_row(2 * len(columns), len(columns))
        parts = map_ranges(_without_each, len(self.classes), *shared, seconds_per_item=seconds)
        return np.asarray(fit.nats - np.sum(parts, axis=0))

    def nats(self, masses: Singles, sharpness: Singles | float, rows: Ints) -> Floats:
        """The log-likelihood of `rows`, whose votes are the last two axes of `masses`."""
        logs = np.log(masses / self.heard[:, rows] + np.float32(1e-30))
        odds = np.exp((sharpness * (logs - logs.max(axis=-2, keepdims=True))).clip(-40))
        own = odds[..., self.classes[rows], np.arange(len(rows))] / odds.sum(axis=-2)
        return np.asarray(
            np.log((1 - DOUBT) * len(self.heard) * own + DOUBT) @ self.nats_per_row[rows]
        )

    def _factors(self, columns: Ints, halvings: int) -> Factors:
        rate = 2**halvings / (WIDEST * math.sqrt(len(columns)))
        places, is_category = self.places[columns], self.is_category[columns]
        rising = np.exp(rate * np.where(is_category[:, None], LEVEL_DISTANCE, places - 0.5))
        falling = 1 / rising
        rising[is_category] = places[is_category]
        return Factors(rising, falling, is_category)

    def _seconds_per_row(self, n_passes: int, n_scored: int) -> float:
        """Counted low, since NumPy's part of the work wants long ranges."""
        return 1e-11 * n_passes * len(self.voters.weights) + 5e-10 * n_scored * len(self.heard)


def _with_binned_target(data: Dataset) -> Dataset:
    n_bins = min(max(round(data.n_rows ** (1 / 3) * 0.75), 2), MOST_TARGET_BINS)
    bins, codes = np.unique(equal_count_bins(data.y, n_bins), return_inverse=True)
    return replace(data, y=codes, classes=bins.astype(object))


def _by_setting(vote: Vote, widest: Factors, start: int, stop: int) -> Floats:
    rows = np.arange(start, stop)
    masses = np.empty((N_WIDTHS, len(vote.heard), len(rows)), np.float32)
    kernels.masses_by_width(widest, vote.voters, rows, masses)
    return vote.nats(masses, SHARPNESSES[:, None, None, None], rows)


def _without_each(
    vote: Vote, fit: Fit, widest: Factors, narrowed: Factors, start: int, stop: int
) -> Floats:
    rows = np.arange(start, stop)
    masses = np.empty((len(widest.rising), len(vote.heard), len(rows)), np.float32)
    kernels.masses_without_each(widest, fit.halvings, narrowed, vote.voters, rows, masses)
    return vote.nats(masses, fit.sharpness, rows)
