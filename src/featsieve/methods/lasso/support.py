"""Exact steps on the nonzero coefficients, for where coordinate descent crawls.

It does among nearly collinear columns, such as a spectrum's, and among classes that are confused.
"""

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Mask
from featsieve.runtime.jit import inner_vector_kernel, vector_kernel

# Added to diagonals: the levels of a category add up to the intercept, and columns can be copies.
JITTER = 1e-13


def weighted_gram(lines: Floats | sparse.csr_array, weights: Floats) -> Floats:
    gram = (lines * weights) @ lines.T
    return gram if isinstance(gram, np.ndarray) else gram.toarray()


def minimise_within_signs(
    hessian: Floats, slopes: Floats, start: Floats, penalised: Mask, l1: float, l2: float
) -> Floats:
    """The minimum of a penalised quadratic, where a coefficient that reaches zero stays there."""
    own, signs = start.copy(), np.sign(start) * penalised
    jitter = JITTER * len(own) * hessian.diagonal().max()
    upper = np.linalg.cholesky(hessian + np.diag(l2 * penalised + jitter)).T.copy()
    _walk(upper, slopes + l1 * signs + l2 * own * penalised, signs, own)
    return own


@vector_kernel
def _walk(upper: Floats, slopes: Floats, signs: Floats, own: Floats) -> None:
    """Newton steps, each as far as the first zero. `upper` is the Hessian's Cholesky factor."""
    free, step = np.arange(len(own)), np.empty(len(own))
    for n in range(len(own), 0, -1):
        for a in range(n):
            step[a] = -slopes[free[a]]
        _solve(upper, step[:n])
        length, dropped = 1.0, -1
        for a in range(n):
            if step[a] * signs[free[a]] < 0 and -own[free[a]] / step[a] < length:
                length, dropped = -own[free[a]] / step[a], a
        for a in range(n):
            own[free[a]] += length * step[a]
            slopes[free[a]] *= 1 - length
        if dropped < 0:
            return
        own[free[dropped]] = 0.0
        for a in range(dropped, n - 1):
            free[a] = free[a + 1]
        _drop_column(upper, n, dropped)


@inner_vector_kernel
def _solve(upper: Floats, vector: Floats) -> None:
    """Divide by the factor's transpose and then by the factor, in place."""
    n = len(vector)
    for a in range(n):
        vector[a] /= upper[a, a]
        row, rest, known = upper[a, a + 1 : n], vector[a + 1 :], vector[a]
        for b in range(len(rest)):
            rest[b] -= row[b] * known
    for a in range(n - 1, -1, -1):
        row, rest, total = upper[a, a + 1 : n], vector[a + 1 :], 0.0
        for b in range(len(rest)):
            total += row[b] * rest[b]
        vector[a] = (vector[a] - total) / upper[a, a]


@inner_vector_kernel
def _drop_column(upper: Floats, n: int, dropped: int) -> None:
    """Givens rotations make the first `n - 1` rows and columns triangular again."""
    for a in range(n):
        row = upper[a, max(dropped, a - 1) : n]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(dropped, n - 1):
        top, bottom = upper[a, a : n - 1], upper[a + 1, a : n - 1]
        norm = np.hypot(top[0], bottom[0])
        cosine, sine = top[0] / norm, bottom[0] / norm
        for b in range(len(top)):
            high, low = top[b], bottom[b]
            top[b], bottom[b] = cosine * high + sine * low, cosine * low - sine * high
