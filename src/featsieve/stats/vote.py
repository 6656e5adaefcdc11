"""Judge a set of columns by how well each row's neighbours in them predict its class.

Every other row votes for its class with the weight exp(-distance / width). The classes' mean votes,
raised to a power (the sharpness), are the predicted odds. Width and sharpness are fitted anew for
each set, and the result is a leave-one-out log-likelihood, in nats above guessing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Mask, Singles
from featsieve.kernels import vote as kernels
from featsieve.kernels.lanes import N_LANES
from featsieve.kernels.vote import Places, Voters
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
SHARPNESSES = 2 ** np.arange(-2, 5.5, 0.5, dtype=np.float32)
# This share of each prediction is a blind guess, which bounds the cost of a wrong label.
DOUBT = 0.02
MOST_TARGET_BINS = 8
VOTERS_PER_RUN = 256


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
        filler = (0, -data.n_rows % N_LANES)
        places = np.pad(positions(table).astype(np.float32), ((0, 0), filler))
        weights = (data.weights / data.weights.mean())[:n_voters]
        by_unit = np.zeros((data.n_classes, units.max() + 1))
        np.add.at(by_unit, (data.y[:n_voters], units[:n_voters]), weights)
        heard = (by_unit.sum(axis=1, keepdims=True) - by_unit[:, units]).clip(1e-9)
        class_starts = np.searchsorted(data.y[:n_voters], np.arange(data.n_classes + 1))
        runs = [
            (start, min(start + VOTERS_PER_RUN, stop), label)
            for label, (first, stop) in enumerate(pairwise(class_starts))
            for start in range(first, stop, VOTERS_PER_RUN)
        ]
        voters = Voters(
            np.array(runs, np.intp),
            weights.astype(np.float32),
            np.pad(units, filler).astype(np.int32),
        )
        nats_per_row = evened_weights(data) * effective_rows(data)
        return cls(
            places, table.categorical, voters, data.y, heard.astype(np.float32), nats_per_row
        )

    def fit(self, columns: Ints) -> Fit:
        """The width and sharpness that suit these columns best."""
        seconds = self._seconds_per_row(len(columns), N_WIDTHS * len(SHARPNESSES))
        nats = self._over_rows(_by_setting, seconds, self._places(columns), _rate(columns, 0))
        sharpness, halvings = np.unravel_index(np.argmax(nats), nats.shape)
        return Fit(int(halvings), float(SHARPNESSES[sharpness]), float(nats.max()))

    def gains(self, columns: Ints, fit: Fit) -> Floats:
        """The nats that are lost when each of the columns alone is left out."""
        places, rate = self._places(columns), _rate(columns, fit.halvings)
        exponents = np.where(
            places.is_category[:, None], 0, np.float32(rate) * (places.lines - 0.5)
        )
        powers = np.exp(np.stack([exponents, -exponents], axis=1))
        seconds = self._seconds_per_row(3 * len(columns), len(columns))
        shared = (places, rate, powers, fit.sharpness)
        return np.asarray(fit.nats - self._over_rows(_without_each, seconds, *shared))

    def nats(self, masses: Singles, sharpness: Singles | float, start: int, stop: int) -> Floats:
        """The log-likelihood of some rows, whose votes are the last two axes of `masses`."""
        logs = np.log(masses[..., : stop - start] / self.heard[:, start:stop] + np.float32(1e-30))
        logs -= logs.max(axis=-2, keepdims=True)
        odds = sharpness * logs
        np.exp(np.maximum(odds, -40, out=odds), out=odds)
        own = odds[..., self.classes[start:stop], np.arange(stop - start)] / odds.sum(axis=-2)
        likelihoods = np.log((1 - DOUBT) * len(self.heard) * own + DOUBT)
        return np.asarray(likelihoods @ self.nats_per_row[start:stop])

    def no_masses(self, n_settings: int, n_rows: int) -> Singles:
        return np.zeros((n_settings, len(self.heard), n_rows + -n_rows % N_LANES), np.float32)

    def _places(self, columns: Ints) -> Places:
        return Places(self.places[columns], self.is_category[columns])

    def _over_rows(self, score: Callable[..., Floats], seconds: float, *shared: Any) -> Floats:
        n_rows = len(self.classes)
        parts = map_ranges(score, n_rows, self, *shared, seconds_per_item=seconds, multiple=N_LANES)
        return np.asarray(np.sum(parts, axis=0))

    def _seconds_per_row(self, n_passes: int, n_scored: int) -> float:
        """Counted low, since NumPy's part of the work wants long ranges."""
        return 5e-12 * n_passes * len(self.voters.weights) + 3e-10 * n_scored * len(self.heard)


def _rate(columns: Ints, halvings: int) -> float:
    """One over the kernel's width."""
    return 2.0**halvings / (WIDEST * math.sqrt(len(columns)))


def _with_binned_target(data: Dataset) -> Dataset:
    n_bins = min(max(round(data.n_rows ** (1 / 3) * 0.75), 2), MOST_TARGET_BINS)
    bins, codes = np.unique(equal_count_bins(data.y, n_bins), return_inverse=True)
    return replace(data, y=codes, classes=bins.astype(object))


def _by_setting(vote: Vote, places: Places, rate: float, start: int, stop: int) -> Floats:
    masses = vote.no_masses(N_WIDTHS, stop - start)
    kernels.masses_by_width(places, vote.voters, rate, start // N_LANES, masses)
    return vote.nats(masses, SHARPNESSES[:, None, None, None], start, stop)


def _without_each(
    vote: Vote,
    places: Places,
    rate: float,
    powers: Singles,
    sharpness: float,
    start: int,
    stop: int,
) -> Floats:
    masses = vote.no_masses(len(powers), stop - start)
    kernels.masses_without_each(places, vote.voters, rate, powers, start // N_LANES, masses)
    return vote.nats(masses, sharpness, start, stop)
