"""Coordinate descent on a quadratic model of the loss, and the passes that standardise a table.

A matrix comes as the three arrays of the CSC format. A dense one has no `rows`.
"""

import numpy as np

from featsieve.arrays import Floats, Ints, Mask
from featsieve.runtime.jit import inner_vector_kernel, kernel, vector_kernel

MOST_SWEEPS = 600
# Sweeps between Anderson extrapolations (Bertrand and Massias 2021).
MEMORY = 5
# A term is worked on if its slope is this close to the penalty, much as in the strong rule.
NEARLY_IN = 0.9
TILE = 16


@vector_kernel
def dense_moments(values: Floats, weights: Floats, middle: Floats, unit: Floats) -> Floats:
    """The weighted mean and variance of each column of (values - middle) * unit."""
    moments = np.zeros((2, values.shape[1]))
    mean, variance = moments[0], moments[1]
    for i in range(len(values)):
        for j in range(len(mean)):
            mean[j] += weights[i] * ((values[i, j] - middle[j]) * unit[j])
    for i in range(len(values)):
        for j in range(len(mean)):
            variance[j] += weights[i] * ((values[i, j] - middle[j]) * unit[j] - mean[j]) ** 2
    return moments


@kernel
def scale_and_transpose(values: Floats, centre: Floats, factor: Floats, out: Floats) -> None:
    for first in range(0, len(values), TILE):
        tile = values[first : first + TILE]
        for j in range(len(centre)):
            line, half_centre, double_factor = out[j, first:], centre[j] / 2, factor[j] * 2
            for i in range(len(tile)):
                line[i] = (tile[i, j] / 2 - half_centre) * double_factor


@vector_kernel
def worst_violation(
    slopes: Floats, coefficients: Floats, penalised: Mask, l1: float, l2: float
) -> float:
    """How far the coefficients are from the conditions of the optimum (Karush-Kuhn-Tucker)."""
    worst = 0.0
    for k in range(len(slopes)):
        for j in range(len(penalised)):
            slope, own = slopes[k, j], coefficients[k, j]
            if not penalised[j]:
                worst = max(worst, abs(slope))
            elif own:
                worst = max(worst, abs(slope + l2 * own + np.copysign(l1, own)))
            else:
                worst = max(worst, abs(slope) - l1)
    return worst


@vector_kernel
def penalty(coefficients: Floats, penalised: Mask, l1: float, l2: float) -> float:
    total = 0.0
    for k in range(len(coefficients)):
        for j in range(len(penalised)):
            size = abs(coefficients[k, j]) * penalised[j]
            total += size * (l1 + l2 / 2 * size)
    return total


@inner_vector_kernel
def _dot(rows: Ints, values: Floats, other: Floats, power: int) -> float:
    total = 0.0
    if len(rows):
        for at in range(len(values)):
            total += (values[at] if power == 1 else values[at] ** 2) * other[rows[at]]
    else:
        for at in range(len(values)):
            total += (values[at] if power == 1 else values[at] ** 2) * other[at]
    return total


@inner_vector_kernel
def _add(rows: Ints, values: Floats, step: float, curvature: Floats, gradient: Floats) -> None:
    if len(rows):
        for at in range(len(values)):
            gradient[rows[at]] += step * values[at] * curvature[rows[at]]
    else:
        for at in range(len(values)):
            gradient[at] += step * values[at] * curvature[at]


@vector_kernel
def descend(
    starts: Ints,
    rows: Ints,
    values: Floats,
    penalised: Mask,
    slopes: Floats,
    curvature: Floats,
    gradient: Floats,
    coefficients: Floats,
    l1: float,
    l2: float,
    tolerance: float,
) -> None:
    """Minimise one output's model over its working set. Updates `gradient` and `coefficients`."""
    terms, n_terms = np.empty(len(penalised), np.intp), 0
    for j in range(len(penalised)):
        if not penalised[j] or coefficients[j] or abs(slopes[j]) > NEARLY_IN * l1:
            terms[n_terms] = j
            n_terms += 1
    # The state is the working set's coefficients and then the gradient, which is linear in them.
    state = np.empty(n_terms + len(gradient))
    history = np.empty((MEMORY + 1, len(state)))
    own, moved = state[:n_terms], state[n_terms:]
    diagonal, is_penalised = np.zeros(n_terms), np.empty(n_terms, np.bool_)
    for at in range(n_terms):
        own[at], is_penalised[at] = coefficients[terms[at]], penalised[terms[at]]
    _copy(gradient, moved)
    for sweep in range(MOST_SWEEPS):
        worst = 0.0
        for at in range(n_terms):
            start, stop = starts[terms[at]], starts[terms[at] + 1]
            lasso, ridge = l1 * is_penalised[at], l2 * is_penalised[at]
            slope = _dot(rows[start:stop], values[start:stop], moved, 1)
            if not own[at] and abs(slope) <= lasso:
                continue
            if not diagonal[at]:
                diagonal[at] = _dot(rows[start:stop], values[start:stop], curvature, 2)
            pull = diagonal[at] * own[at] - slope
            new = np.copysign(max(abs(pull) - lasso, 0.0), pull) / (diagonal[at] + ridge)
            _add(rows[start:stop], values[start:stop], new - own[at], curvature, moved)
            worst = max(worst, abs(new - own[at]) * (diagonal[at] + ridge))
            own[at] = new
        if worst <= tolerance:
            break
        _copy(state, history[sweep % (MEMORY + 1)])
        if sweep % (MEMORY + 1) == MEMORY:
            _extrapolate(history, is_penalised, curvature, l1, l2, state)
    for at in range(n_terms):
        coefficients[terms[at]] = own[at]
    _copy(moved, gradient)


@inner_vector_kernel
def _copy(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@vector_kernel
def _extrapolate(
    history: Floats, penalised: Mask, curvature: Floats, l1: float, l2: float, state: Floats
) -> None:
    """Move to the mix of the last sweeps whose steps cancel best, if the objective falls."""
    n_terms = len(penalised)
    system = np.zeros((MEMORY, MEMORY + 1))
    for a in range(MEMORY):
        for b in range(MEMORY):
            for j in range(n_terms):
                step = history[a + 1, j] - history[a, j]
                system[a, b] += step * (history[b + 1, j] - history[b, j])
        system[a, a] *= 1 + 1e-10
        system[a, MEMORY] = 1.0
    for a in range(MEMORY):  # Gauss-Jordan elimination
        for b in range(MEMORY):
            factor = (a != b) * system[b, a] / system[a, a]
            for c in range(MEMORY + 1):
                system[b, c] -= factor * system[a, c]
    jump, total = np.zeros(len(state)), 0.0
    for a in range(MEMORY):
        share = system[a, MEMORY] / system[a, a]
        total += share
        for j in range(len(state)):
            jump[j] += share * (history[a + 1, j] - state[j])
    length = 1 / total
    for _ in range(2):
        change, to_first_zero = 0.0, 1.0
        for j in range(n_terms):
            old, new = state[j], state[j] + length * jump[j]
            if penalised[j]:
                change += l1 * (abs(new) - abs(old)) + l2 / 2 * (new - old) * (new + old)
                if old * new < 0:
                    to_first_zero = min(to_first_zero, old / (old - new))
        for i in range(len(curvature)):
            step = length * jump[n_terms + i]
            change += step * (state[n_terms + i] + step / 2) / curvature[i]
        if change < 0:
            for j in range(len(state)):
                state[j] += length * jump[j]
            return
        length *= to_first_zero
