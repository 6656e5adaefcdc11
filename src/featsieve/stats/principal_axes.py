"""The principal axes of one block of columns, or of a stack of blocks."""

import numpy as np

from featsieve.arrays import Floats

# A principal component with less than this share of the largest one's variance is rounding error.
RANK_TOLERANCE = 1e-11


def principal_axes(lines: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Variances and unit directions, largest first, from the smaller of the two Gram matrices.

    The last two axes of `lines` are its standardised columns and their rows. `weights` sum to 1.
    """
    lines, wide = lines * np.sqrt(weights), lines.shape[-2] > lines.shape[-1]
    variances, vectors = np.linalg.eigh(lines.mT @ lines if wide else lines @ lines.mT)
    variances, vectors = variances[..., ::-1], np.ascontiguousarray(vectors.mT[..., ::-1, :])
    if wide:
        vectors = vectors @ lines.mT / np.sqrt(np.maximum(variances, RANK_TOLERANCE))[..., None]
    return variances, vectors
