"""What the path minimises. A new kind of target needs only a new `Loss`."""

from typing import NamedTuple, Protocol

import numpy as np

from featsieve.arrays import Floats
from featsieve.data.dataset import Dataset
from featsieve.data.survival import RiskSets, Survival

# Keeps a Newton step finite where a probability is all but 0 or 1.
LEAST_CURVATURE = 1e-7


class Expansion(NamedTuple):
    """A loss at a linear predictor (outputs by rows), with its derivatives in the same shape.

    `curvature` is the Hessian's diagonal, and is positive. A line search makes up for the rest.
    Where `coupling` is given, a row's second derivative by outputs a and b is minus its entries'
    product, which speeds up hard cases.
    """

    value: float
    gradient: Floats
    curvature: Floats
    coupling: Floats | None = None


class Loss(Protocol):
    @property
    def n_outputs(self) -> int: ...

    def __call__(self, linear: Floats) -> Expansion: ...


class SquaredLoss:
    """Half the weighted sum of squared errors. `targets` is outputs by rows."""

    def __init__(self, targets: Floats, weights: Floats) -> None:
        self.targets, self.n_outputs = targets, len(targets)
        self.weights = np.tile(weights, (len(targets), 1))

    def __call__(self, linear: Floats) -> Expansion:
        errors = linear - self.targets
        gradient = errors * self.weights
        return Expansion(float(np.vdot(errors, gradient)) / 2, gradient, self.weights)


class LogisticLoss:
    """The log loss of two classes, given the log odds of the second."""

    n_outputs = 1

    def __init__(self, y: np.ndarray, weights: Floats) -> None:
        self.signs, self.weights = 1.0 - 2.0 * y, weights
        self.signed_weights = self.signs * weights

    def __call__(self, linear: Floats) -> Expansion:
        against = self.signs * linear
        odds = np.exp(-np.abs(against))
        likelier = 1 / (1 + odds)
        rarer = odds * likelier
        value = (np.maximum(against, 0) - np.log(likelier))[0] @ self.weights
        gradient = np.where(against > 0, likelier, rarer) * self.signed_weights
        curvature = (likelier * rarer + LEAST_CURVATURE) * self.weights
        return Expansion(float(value), gradient, curvature)


class MultinomialLoss:
    """The log loss of a softmax with an output per class."""

    def __init__(self, y: np.ndarray, n_classes: int, weights: Floats) -> None:
        self.own, self.n_outputs, self.weights = y * len(y) + np.arange(len(y)), n_classes, weights

    def __call__(self, linear: Floats) -> Expansion:
        shifted = linear - linear.max(axis=0)
        shares = np.exp(shifted)
        totals = shares.sum(axis=0)
        shares /= totals
        value = (np.log(totals) - shifted.take(self.own)) @ self.weights
        curvature = (shares * (1 - shares) + LEAST_CURVATURE) * self.weights
        coupling = shares * np.sqrt(self.weights)
        shares.ravel()[self.own] -= 1
        return Expansion(float(value), shares * self.weights, curvature, coupling)


class CoxLoss:
    """Half the deviance of Cox's partial likelihood. It is blind to the intercept."""

    n_outputs = 1

    def __init__(self, survival: Survival, weights: Floats) -> None:
        self.sets = sets = RiskSets.of(survival, weights)
        self.highest = -sets.events @ np.log(sets.events) - sets.event_weights @ survival["offset"]

    def __call__(self, linear: Floats) -> Expansion:
        nats, _, _, expected = self.sets.likelihood(linear[0])
        # Poisson's curvature, which together with the intercept comes close to the whole Hessian.
        curvature = expected + LEAST_CURVATURE / len(expected)
        gradient = expected - self.sets.event_weights
        return Expansion(float(self.highest - nats), gradient[None], curvature[None])


def loss_for(data: Dataset) -> Loss:
    """The weighted mean loss of these rows."""
    weights = data.weights / data.weights.sum()
    if data.survival is not None:
        return CoxLoss(data.survival, weights)
    if data.n_classes > 2:
        return MultinomialLoss(data.y, data.n_classes, weights)
    return LogisticLoss(data.y, weights) if data.n_classes else SquaredLoss(data.y[None], weights)
