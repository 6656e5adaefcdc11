"""One pass over a table that finds each column's range, missing values and fingerprint."""

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import inner_kernel, kernel

# Rows of the output: lowest and highest value, missing values, zeros, fractions and fingerprint.
LOW, HIGH, MISSING, ZEROS, FRACTIONS, FINGERPRINT = range(6)
N_FACTS = 6
WIDTH = 520


@inner_kernel
def _profile_columns(values: Floats, salt: Floats, start: int, width: int, facts: Floats) -> None:
    for i in range(len(values)):
        row, row_salt = values[i, start:], salt[i]
        for j in range(width):
            value, low, high = row[j], facts[LOW * WIDTH + j], facts[HIGH * WIDTH + j]
            facts[LOW * WIDTH + j] = value if value < low else low
            facts[HIGH * WIDTH + j] = value if value > high else high
            facts[MISSING * WIDTH + j] += 1.0 if value != value else 0.0
            facts[ZEROS * WIDTH + j] += 1.0 if value == 0 else 0.0
            facts[FRACTIONS * WIDTH + j] += 1.0 if np.floor(value) < value else 0.0
            facts[FINGERPRINT * WIDTH + j] += row_salt * (value if value == value else np.pi)


@kernel
def profile_dense(values: Floats, salt: Floats, facts: NDArray[np.float64], start: int) -> None:
    """Update `facts` for as many columns as it has, from column `start` on."""
    for left in range(0, facts.shape[1], WIDTH):
        width = min(WIDTH, facts.shape[1] - left)
        # Facts at fixed distances cannot overlap, which lets the loop vectorise.
        local = np.empty((N_FACTS, WIDTH))
        for fact in range(N_FACTS):
            for j in range(width):
                local[fact, j] = facts[fact, left + j]
        _profile_columns(values, salt, start + left, width, local.reshape(-1))
        for fact in range(N_FACTS):
            for j in range(width):
                facts[fact, left + j] = local[fact, j]


@kernel
def profile_sparse(starts: Ints, rows: Ints, values: Floats, salt: Floats, facts: Floats) -> None:
    for j in range(len(starts) - 1):
        facts[ZEROS, j] = len(salt) - (starts[j + 1] - starts[j])
        if facts[ZEROS, j] > 0:
            facts[LOW, j] = facts[HIGH, j] = 0.0
        for at in range(starts[j], starts[j + 1]):
            value = values[at]
            facts[FINGERPRINT, j] += salt[rows[at]] * (value if value == value else np.pi)
            if value != value:
                facts[MISSING, j] += 1
                continue
            facts[LOW, j] = min(facts[LOW, j], value)
            facts[HIGH, j] = max(facts[HIGH, j], value)
            facts[ZEROS, j] += value == 0
            facts[FRACTIONS, j] += np.floor(value) < value
