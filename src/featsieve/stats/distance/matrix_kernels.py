"""A column's matrix of distances between rows, used without ever being held whole."""

import numpy as np

from featsieve.arrays import Floats, Ints32, Mask, Singles
from featsieve.runtime.jit import kernel, vector_kernel
from featsieve.stats.distance.kernels import Whole


@kernel
def times_distances(
    order: Ints32, values: Whole, categorical: Mask, vectors: Floats, products: Floats
) -> None:
    """For each complete column, its matrix a_kl times its line of `vectors`, in O(n)."""
    for j in range(len(order)):
        x, u, product = values[j], vectors[j], products[j]
        weight = moment = 0.0
        for k in range(len(u)):
            weight += u[k]
            moment += u[k] * x[k]
        if categorical[j]:
            of_level = np.zeros(len(u))
            for k in range(len(u)):
                of_level[x[k]] += u[k]
            for k in range(len(u)):
                product[k] = weight - of_level[x[k]]
        else:
            for k in order[j]:
                weight -= 2 * u[k]
                moment -= 2 * u[k] * x[k]
                product[k] = moment - weight * x[k]


@vector_kernel
def centred_distances(
    values: Singles, offsets: Singles, caps: Singles, first: Ints32, second: Ints32, lines: Singles
) -> None:
    """A_kl of every column (rows come first here), as one line for each pair of rows."""
    for at in range(len(first)):
        x_k, x_l, line = values[first[at]], values[second[at]], lines[at]
        offset_k, offset_l = offsets[first[at]], offsets[second[at]]
        for j in range(len(line)):
            line[j] = min(abs(x_k[j] - x_l[j]), caps[j]) - offset_k[j] - offset_l[j]
