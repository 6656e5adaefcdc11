"""What a model said of rows that it was not fitted on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints
from featsieve.data.dataset import Dataset
from featsieve.validation.metrics import Metric


class HeldOut(NamedTuple):
    """`predicted` has a probability per class, or one number. `decided` is the class or number.

    For survival that number is the risk, and the chance of surviving to each horizon follows it.
    """

    rows: Ints
    predicted: Floats
    decided: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def judged_by(self, metric: Metric) -> Floats:
        """An accuracy judges the very decisions that `predict` makes."""
        if metric.judges_decisions:
            return np.eye(self.predicted.shape[1]).take(self.decided, 0)
        if metric.is_scorer:
            return np.column_stack([self.predicted, self.decided])
        return self.predicted

    def score(self, metric: Metric, data: Dataset) -> float:
        return metric.score(
            data.observed[self.rows], self.judged_by(metric), data.weights[self.rows]
        )
