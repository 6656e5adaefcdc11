"""A right-censored target, and the sums over risk sets that all survival statistics are made of.

Tied times follow Breslow: all events at one time share one risk set.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from featsieve.arrays import Floats, Ints

# A row's `event` is False if it was censored at its `time`. Its `offset` is a log hazard that is
# known already: that of the covariates, while a method ranks the other columns.
Survival: TypeAlias = NDArray[np.void]
FIELDS = np.dtype([("event", np.bool_), ("time", np.float64), ("offset", np.float64)], align=True)
# Log hazards are kept this close to the highest, so that no risk set sums to zero.
LOWEST_LOG_HAZARD = -300.0


def survival_array(event: ArrayLike, time: ArrayLike, offset: ArrayLike = 0.0) -> Survival:
    survival = np.empty(np.shape(event), FIELDS)
    survival["event"], survival["time"], survival["offset"] = event, time, offset
    return survival


def has_comparable_pair(survival: Survival) -> bool:
    """Whether any row is known to have outlived another's event."""
    first = survival["time"][survival["event"]].min(initial=np.inf)
    times = survival["time"]
    return bool(((times > first) | ((times == first) & ~survival["event"])).any())


class Likelihood(NamedTuple):
    """Cox's partial log-likelihood, in `nats`.

    `ratios` are the rows' weighted hazard ratios, `totals` their sums over each risk set, and
    `expected` each row's weighted number of events.
    """

    nats: float
    ratios: Floats
    totals: Floats
    expected: Floats


class RiskSets(NamedTuple):
    """The distinct `times` of events, rising, and the weight of the `events` at each.

    A row is at risk at the first `spans[row]` of them. `weights` include the offsets.
    """

    times: Floats
    events: Floats
    spans: Ints
    weights: Floats
    event_weights: Floats

    @classmethod
    def of(cls, survival: Survival, weights: Floats) -> RiskSets:
        event_weights = weights * survival["event"]
        return cls.of_times(survival["time"], weights * np.exp(survival["offset"]), event_weights)

    @classmethod
    def of_times(cls, followed: np.ndarray, weights: Floats, event_weights: Floats) -> RiskSets:
        times = np.unique(followed[event_weights > 0])
        spans = np.searchsorted(times, followed, side="right")
        events = np.bincount(spans, event_weights, len(times) + 1)[1:]
        return cls(times, np.asarray(events, np.float64), spans, weights, event_weights)

    def sums(self, values: Floats) -> Floats:
        """For each time, the sum of a value per row over the rows at risk."""
        return np.bincount(self.spans, values, len(self.times) + 1)[:0:-1].cumsum()[::-1]

    def accumulated(self, steps: Floats) -> Floats:
        """For each row, the sum of a value per time over the times at which it is at risk."""
        return np.append(0.0, steps.cumsum())[self.spans]

    def hazards(self, log_hazards: Floats | float = 0.0) -> Floats:
        """Breslow's baseline hazard at each time. Without log hazards it is Nelson and Aalen's."""
        return self.events / self.sums(self.weights * np.exp(log_hazards))

    def likelihood(self, log_hazards: Floats) -> Likelihood:
        shifted = np.maximum(log_hazards - log_hazards.max(), LOWEST_LOG_HAZARD)
        ratios = self.weights * np.exp(shifted)
        totals = self.sums(ratios)
        nats = float(self.event_weights @ shifted - self.events @ np.log(totals))
        return Likelihood(nats, ratios, totals, ratios * self.accumulated(self.events / totals))


def step_function(times: Floats, values: Floats, start: float, at: ArrayLike) -> Floats:
    """`start` before the first of `times`, and from each on its value."""
    return np.asarray(np.append(start, values)[np.searchsorted(times, at, side="right")])


def martingale_residuals(survival: Survival, reference: RiskSets) -> Floats:
    """The event, less the events expected by then at the hazard of the `reference` rows.

    Its covariance with a column is Cox's score for that column.
    """
    expected = step_function(reference.times, reference.hazards().cumsum(), 0.0, survival["time"])
    return np.asarray(survival["event"] - expected * np.exp(survival["offset"]))


def censoring_weights(survival: Survival, weights: Floats, horizon: float) -> Floats:
    """One over the chance of being followed for as long as it took to know a row's fate by then.

    A row that was censored earlier has 0.
    """
    event, time = survival["event"], survival["time"]
    # An event comes just before any censoring at the same time.
    reverse = survival_array(~event, np.where(event, np.nextafter(time, -np.inf), time))
    followed = kaplan_meier(reverse, weights, np.nextafter(np.minimum(time, horizon), -np.inf))[0]
    return np.divide(1, followed, out=np.zeros(len(time)), where=event | (time >= horizon))


def kaplan_meier(survival: Survival, weights: Floats, at: ArrayLike) -> tuple[Floats, Floats]:
    """The share without an event at these times, and Greenwood's variance of its logarithm."""
    sets = RiskSets.of(survival, weights * weights.sum() / (weights @ weights))
    hazards = sets.hazards().clip(max=1.0)
    with np.errstate(divide="ignore"):
        variances = hazards**2 / (sets.events * (1 - hazards))
    return (
        step_function(sets.times, np.cumprod(1 - hazards), 1.0, at),
        step_function(sets.times, variances.cumsum(), 0.0, at),
    )
