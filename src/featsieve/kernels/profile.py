"""One pass over a table that finds each column's range, gaps and fingerprint."""

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import kernel

# Rows of the output: lowest and highest value, gaps, zeros, fractions and fingerprint.
LOW, HIGH, GAPS, ZEROS, FRACTIONS, FINGERPRINT = range(6)
N_FACTS = 6


@kernel
def profile_dense(values: Floats, salt: Floats, facts: NDArray[np.float64], start: int) -> None:
    """Update `facts` for as many columns as it has, from column `start` on."""
    width = facts.shape[1]
    low, high, gaps = facts[LOW], facts[HIGH], facts[GAPS]
    zeros, fractions, fingerprint = facts[ZEROS], facts[FRACTIONS], facts[FINGERPRINT]
    for i in range(values.shape[0]):
        row = values[i, start : start + width]
        row_salt = salt[i]
        for j in range(width):
            value = row[j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
        for j in range(width):
            value = row[j]
            gaps[j] += 1.0 if value != value else 0.0
            fingerprint[j] += row_salt * (value if value == value else np.pi)
        for j in range(width):
            value = row[j]
            zeros[j] += 1.0 if value == 0 else 0.0
            fractions[j] += 1.0 if np.floor(value) < value else 0.0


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
                facts[GAPS, j] += 1
                continue
            facts[LOW, j] = min(facts[LOW, j], value)
            facts[HIGH, j] = max(facts[HIGH, j], value)
            facts[ZEROS, j] += value == 0
            facts[FRACTIONS, j] += np.floor(value) < value
