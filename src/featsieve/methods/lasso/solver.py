"""Minimise a loss plus an elastic-net penalty by proximal Newton steps, from the last solution."""

import numpy as np
from scipy.linalg import solve_triangular

from featsieve.arrays import Floats, Mask
from featsieve.methods.lasso import kernels
from featsieve.methods.lasso.losses import Loss, SquaredLoss
from featsieve.methods.lasso.matrix import DesignMatrix
from featsieve.runtime.parallel import raise_if_stopped

MOST_NEWTON_STEPS, MOST_ROUNDS = 300, 5
# Above any slope, since terms and numeric targets are standardised.
PROHIBITIVE = 1e6
LEAST_TOLERANCE = 1e-9
# Each quadratic model is solved until this share of the violation is left.
INNER_SHARE = 0.03
SUFFICIENT_DECREASE, MOST_HALVINGS, ROUNDING = 0.25, 30, 1e-14
# Added to diagonals: the levels of a category add up to the intercept, and columns can be copies.
JITTER = 1e-12
TALL, MOST_COMPRESSED_TERMS = 2, 2_000


class Solver:
    """Minimises loss + l1 (|b| + `ridge` b² / 2), summed over the `penalised` terms.

    It starts with only the other terms fitted. `coefficients` and `slopes` are outputs by terms.
    """

    def __init__(self, matrix: DesignMatrix, loss: Loss, penalised: Mask, ridge: float) -> None:
        self.matrix, self.loss, self.penalised, self.ridge = matrix, loss, penalised, ridge
        self.coefficients = np.zeros((loss.n_outputs, len(penalised)))
        self.linear = np.zeros((loss.n_outputs, matrix.values.shape[1]))
        self.expansion = loss(self.linear)
        self.slopes = matrix.slopes(self.expansion.gradient)
        self.solve(PROHIBITIVE, 1e-7 / PROHIBITIVE)

    @property
    def loss_curvature(self) -> float:
        """The loss's second derivative by the intercept, which is about that by any term."""
        intercept = self.matrix.arrays[2][: self.linear.shape[1]]
        return float((self.expansion.curvature @ intercept**2).max())

    def solve(self, l1: float, tolerance: float) -> bool:
        """Whether every slope came within `tolerance` times `l1` of where the optimum has it."""
        l2, tolerance = l1 * self.ridge, max(tolerance * l1, LEAST_TOLERANCE)
        for _ in range(MOST_NEWTON_STEPS):
            worst = kernels.worst_violation(self.slopes, self.coefficients, self.penalised, l1, l2)
            if worst <= tolerance:
                return True
            raise_if_stopped()
            if not self._newton_step(l1, l2, max(tolerance / 2, INNER_SHARE * worst)):
                break
        return False

    def _newton_step(self, l1: float, l2: float, tolerance: float) -> bool:
        value, gradient, curvature = self.expansion
        coefficients, moved = self.coefficients.copy(), gradient.copy()
        for k, slopes in enumerate(self.slopes):
            model = curvature[k], moved[k], coefficients[k], l1, l2
            for _ in range(MOST_ROUNDS):
                if kernels.descend(*self.matrix.arrays, self.penalised, slopes, *model, tolerance):
                    break
                self._solve_on_support(*model)
        step = (moved - gradient) / curvature
        before = kernels.penalty(self.coefficients, self.penalised, l1, l2)
        for _ in range(MOST_HALVINGS):
            linear = self.linear + step
            expansion = self.loss(linear)
            added = kernels.penalty(coefficients, self.penalised, l1, l2) - before
            promised = np.vdot(gradient, step) + added
            if expansion.value - value + added <= SUFFICIENT_DECREASE * promised + ROUNDING:
                self.coefficients, self.linear, self.expansion = coefficients, linear, expansion
                self.slopes = self.matrix.slopes(expansion.gradient)
                return True
            step, coefficients = step / 2, (coefficients + self.coefficients) / 2
        return False

    def _solve_on_support(
        self, curvature: Floats, gradient: Floats, coefficients: Floats, l1: float, l2: float
    ) -> None:
        """Solve the normal equations of the nonzero terms, dropping each that would change sign.

        Coordinate descent crawls among columns that are nearly collinear, such as a spectrum's.
        """
        raise_if_stopped()
        support = np.flatnonzero((coefficients != 0) | ~self.penalised)
        lines, penalised = self.matrix.values[support], self.penalised[support]
        hessian = (lines * curvature) @ lines.T
        hessian = hessian if isinstance(hessian, np.ndarray) else hessian.toarray()
        hessian += np.diag(l2 * penalised + JITTER * hessian.diagonal().max())
        own, signs = coefficients[support], np.sign(coefficients[support]) * penalised
        slopes = lines @ gradient + l1 * signs + l2 * own * penalised
        free = np.arange(len(support))
        while len(free):
            step = -np.linalg.solve(hessian[free][:, free], slopes[free])
            shrinking = np.flatnonzero(step * signs[free] < 0)
            room = -own[free[shrinking]] / step[shrinking]
            length = room.min(initial=1.0)
            own[free] += length * step
            if length == 1:
                break
            slopes *= 1 - length
            dropped = shrinking[room.argmin()]
            own[free[dropped]], free = 0.0, np.delete(free, dropped)
        gradient += curvature * ((own - coefficients[support]) @ lines)
        coefficients[support] = own


def compressed(matrix: DesignMatrix, loss: Loss) -> tuple[DesignMatrix, Loss]:
    """Least squares on a tall table, restated with a row per term. Any other is left as it is."""
    n_terms, n_rows = matrix.values.shape
    is_tall = n_terms <= min(n_rows / TALL, MOST_COMPRESSED_TERMS)
    if not (is_tall and isinstance(loss, SquaredLoss) and isinstance(matrix.values, np.ndarray)):
        return matrix, loss
    relative = loss.weights[0] / loss.weights.max()
    weighted = matrix.values * np.sqrt(relative) if relative.min() < 1 else matrix.values
    gram = weighted @ weighted.T * loss.weights.max()
    factor: Floats = np.linalg.cholesky(gram + JITTER * n_terms * np.eye(n_terms))
    products = matrix.slopes(loss.targets * loss.weights)
    targets = solve_triangular(factor, products.T, lower=True, check_finite=False).T
    return DesignMatrix(factor), SquaredLoss(np.ascontiguousarray(targets), np.ones(n_terms))
