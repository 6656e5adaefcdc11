"""Turn a balanced model's scores into probabilities at the real class shares, and a decision."""

from typing import Self

import msgspec
import numpy as np
from scipy.special import log_softmax, softmax

from featsieve.arrays import Floats, Ints
from featsieve.models.model import Model
from featsieve.validation.metrics import cumulative_counts

# A forest's votes reach 0 and 1, which no held-out sample can justify.
VOTE_FLOOR = 2e-3


class Calibration(msgspec.Struct, frozen=True):
    """Probabilities are softmax(slope * log(score + floor) + offsets).

    Of two classes, the second is chosen from `threshold` on, a probability. Of more, the one
    with the highest probability relative to its share is, which suits balanced accuracy.
    """

    floor: float
    slope: float
    offsets: Floats
    shares: Floats
    threshold: float

    @classmethod
    def at_shares(cls, shares: Floats, floor: float) -> Self:
        """By Bayes' rule alone, for when no rows can be held out."""
        return cls(floor, 1.0, np.log(shares.clip(1e-300)), shares, float(shares[-1]))

    def refined(self, scores: Floats, y: Ints, weights: Floats, sensitivity: float | None) -> Self:
        """Fit to held-out `scores`. The threshold reaches `sensitivity`, or balances errors."""
        # One confidently wrong row must not flatten every probability.
        logs = np.log(np.maximum(scores + self.floor, VOTE_FLOOR / 2))
        slope, offsets = self._fit(logs, y, weights / weights.mean())
        fitted = msgspec.structs.replace(self, slope=slope, offsets=offsets)
        if len(self.shares) > 2:
            return fitted
        threshold = _threshold(fitted.probabilities(scores)[:, 1], y == 1, weights, sensitivity)
        return msgspec.structs.replace(fitted, threshold=threshold)

    def probabilities(self, scores: Floats) -> Floats:
        return np.asarray(softmax(self.slope * np.log(scores + self.floor) + self.offsets, axis=1))

    def decide(self, probabilities: Floats) -> Ints:
        if len(self.shares) == 2:
            return (probabilities[:, 1] >= self.threshold).astype(np.intp)
        return np.asarray(np.argmax(probabilities / self.shares.clip(1e-12), axis=1))

    def _fit(self, logs: Floats, y: Ints, weights: Floats) -> tuple[float, Floats]:
        """Maximum likelihood, drawn weakly to the start so that separable rows stay finite."""
        from scipy.optimize import minimize

        start, rows = np.append(self.slope, self.offsets), np.arange(len(y))
        pull = np.append(1.0, np.full(len(self.offsets), 0.1))

        def loss(values: Floats) -> tuple[float, Floats]:
            log_p = log_softmax(values[0] * logs + values[1:], axis=1)
            errors = np.exp(log_p)
            errors[rows, y] -= 1
            errors *= weights[:, None]
            moved = values - start
            gradient = np.append((errors * logs).sum(), errors.sum(axis=0)) + pull * moved
            return (pull @ moved**2 / 2 - weights @ log_p[rows, y]) / len(y), gradient / len(y)

        bounds = [(0.01, np.inf)] + [(-np.inf, np.inf)] * len(self.offsets)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return float(best[0]), best[1:]


def floor_for(model: Model) -> float:
    """Zero floors keep a logistic model linear, so that its coefficients can be shown."""
    return 1e-300 if model.__struct_config__.tag == "logistic" else VOTE_FLOOR


def _threshold(
    probabilities: Floats, is_positive: np.ndarray, weights: Floats, sensitivity: float | None
) -> float:
    values, positives, negatives = cumulative_counts(is_positive, probabilities, weights)
    found = positives / positives[-1]
    if sensitivity is None:
        at = int(np.argmax(found - negatives / negatives[-1]))
    else:
        at = int(np.argmax(found >= sensitivity - 1e-12))
    return float(values[at] + values[at + 1]) / 2 if at + 1 < len(values) else 0.0
