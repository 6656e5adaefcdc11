"""A ridge-penalised linear model: logistic for classes, least squares for a number, else Cox's."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from featsieve.arrays import Floats
from featsieve.data.dataset import Dataset
from featsieve.data.preprocessing import Preprocessor
from featsieve.data.table import Table
from featsieve.models.model import Model
from featsieve.stats.cox import fit_cox, risk_sets

# With this many events per input, a Cox model has only the penalty that keeps it finite.
ENOUGH_EVENTS, LEAST_PENALTY = 10, 1e-6


def linked(linear: Floats, limits: tuple[float, float] | None) -> Floats:
    """Probabilities for several columns, and for one a number within `limits`."""
    if linear.shape[1] > 1:
        return np.asarray(softmax(linear, axis=1))
    return linear if limits is None else linear.clip(*limits)


def _cox_weights(inputs: Floats, data: Dataset) -> Floats:
    sets, (n_rows, n_inputs) = risk_sets(data), inputs.shape
    penalty = LEAST_PENALTY if sets.events.sum() >= ENOUGH_EVENTS * n_inputs else 1.0
    if n_inputs <= n_rows:
        return fit_cox(inputs, sets, penalty).coefficients
    axes, triangle = np.linalg.qr(inputs.T)  # a ridge's solution lies in the span of the rows
    return np.asarray(axes @ fit_cox(triangle.T, sets, penalty).coefficients)


class Logistic(Model, frozen=True, tag="logistic"):
    """`weights` has a row per output of `design`. Of two classes, the first's column is zero."""

    design: Preprocessor
    weights: Floats
    intercept: Floats
    limits: tuple[float, float] | None = None  # of a predicted number

    @classmethod
    def fit(cls, data: Dataset, seed: int) -> Self:
        from sklearn.linear_model import LogisticRegression, Ridge

        design = Preprocessor.fit(data.table, missing_indicators=True)
        if data.survival is not None:
            return cls(design, _cox_weights(design.apply(data.table), data)[:, None], np.zeros(1))
        values = (
            design.apply_sparse(data.table) if data.table.is_sparse else design.apply(data.table)
        )
        estimator = LogisticRegression(max_iter=1000) if data.n_classes else Ridge()
        estimator.fit(values, data.y, sample_weight=data.balanced_weights())
        weights, intercept = np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_)
        if sparse.issparse(values):
            intercept = intercept + (design.centre / design.scale) @ weights
        if data.n_classes == 2:
            weights, intercept = np.pad(weights, ((0, 0), (1, 0))), np.pad(intercept, (1, 0))
        return cls(design, weights, intercept)

    def predict(self, table: Table) -> Floats:
        if table.is_sparse:
            linear = self.design.apply_sparse(table) @ self.weights + self.in_own_units()[1]
        else:
            linear = self.design.apply(table) @ self.weights + self.intercept
        return linked(linear, self.limits)

    def in_own_units(self) -> tuple[Floats, Floats]:
        """The weights per unit of each column (or for having a level), and the intercept."""
        weights = self.weights / self.design.scale[:, None]
        return weights, self.intercept - self.design.centre @ weights
