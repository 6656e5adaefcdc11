"""The Gram form of distance correlation (see `gram`) in JAX, for the GPU."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from featsieve.arrays import Floats
from featsieve.runtime.device import array_bytes, jax_placed
from featsieve.runtime.parallel import raise_if_stopped
from featsieve.stats.distance.columns import centring_offsets
from featsieve.stats.distance.kernels import SortedColumns

# Float32 sums stay within 1e-6 over this many pairs of rows; the host adds them up in float64.
MOST_ROW_PAIRS_PER_PRODUCT = 1 << 18
# Shapes are padded to multiples of this, since each is compiled anew.
STEP = 64


class Side(NamedTuple):
    """Row x column, on the scale where each centred distance matrix has length 1."""

    values: Any
    offsets: Any
    caps: Any


def gram_ratios_on_gpu(columns: SortedColumns, left: slice, right: slice) -> Floats:
    """As `gram_ratios`, over square patches of the distance matrices that fit the card."""
    n_rows, shape = columns.n_rows, (left.stop - left.start, right.stop - right.start)
    most_pairs = min(MOST_ROW_PAIRS_PER_PRODUCT, array_bytes() // (4 * _padded(max(shape), STEP)))
    side = min(_padded(n_rows, STEP), max(1, int(most_pairs**0.5)))
    ratios = np.zeros(shape)
    with jax_placed():
        sides = jax.device_put([_side(columns, part, side) for part in (left, right)])
        for top in range(0, n_rows, side):
            raise_if_stopped()
            # A patch above the diagonal stands for its mirror image too.
            for start in range(top, n_rows, side):
                rows = top + np.arange(side), start + np.arange(side)
                patch = _patch(*sides, *rows, n_rows, columns.corrected)
                ratios += (1 + (start > top)) * np.asarray(patch)[: shape[0], : shape[1]]
    return ratios


def _padded(size: int, step: int) -> int:
    return size + -size % step


def _side(columns: SortedColumns, part: slice, side: int) -> Side:
    scale = columns.inverse_norms(part)
    offsets = centring_offsets(columns.sums[part], columns.corrected).T * scale
    caps = np.where(columns.categorical[part], scale, np.inf)
    more_rows, more_columns = (0, -columns.n_rows % side), (0, -len(scale) % STEP)
    return Side(
        np.pad(columns.values[part].T * scale, (more_rows, more_columns)).astype(np.float32),
        np.pad(offsets, (more_rows, more_columns)).astype(np.float32),
        np.pad(caps, more_columns).astype(np.float32),
    )


@jax.jit
def _patch(left: Side, right: Side, first: Any, second: Any, n_rows: Any, corrected: Any) -> Any:
    """The sum of A_kl B_kl over k in `first` and l in `second`, for each pair of columns."""
    counts = (first[:, None] < n_rows) & (second < n_rows)
    counts &= ~(corrected & (first[:, None] == second))

    def lines(side: Side) -> Any:
        apart = jnp.minimum(jnp.abs(side.values[first][:, None] - side.values[second]), side.caps)
        centred = apart - side.offsets[first][:, None] - side.offsets[second]
        return jnp.where(counts[:, :, None], centred, 0)

    return jnp.einsum("kli,klj->kij", lines(left), lines(right)).sum(axis=0)
