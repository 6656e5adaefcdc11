"""ReliefF's neighbour search in JAX: rank in float32 on the GPU, settle close calls in float64."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from featsieve.arrays import Floats, Ints, Ints32, Mask, Singles
from featsieve.methods.relief.kernels.neighbours import TIE
from featsieve.methods.relief.space import Space
from featsieve.runtime.device import array_bytes, jax_placed
from featsieve.runtime.parallel import raise_if_stopped
from featsieve.runtime.progress import steps

# Columns whose differences are summed in registers, between two visits to the distances.
COLUMNS_PER_PASS = 32
ROWS_PER_RUN = 64
MOST_QUERIES = 2048
# Rows kept beyond the k nearest, among which a close call or a tie can be settled.
SPARE = 22
PADDING = -1
ROUNDING = float(np.finfo(np.float32).eps)


class Block(NamedTuple):
    """Rows of one class: `values` is pass x column x row. Padding has the unit `PADDING`."""

    values: Any
    units: Any


class Rows(NamedTuple):
    """Rows `start` to `stop`, which are of the class `label`."""

    label: int
    start: int
    stop: int


def nearest_on_gpu(
    space: Space, class_starts: Ints, units: Ints, queries: Ints, k: int
) -> tuple[Ints32, Mask]:
    """As `nearest_by_class`, and which queries have too many ties to be settled here."""
    most_cells, width = array_bytes() // 4, len(space.low) + COLUMNS_PER_PASS
    parts = _split(class_starts, most_cells // width)
    longest = _padded(max(part.stop - part.start for part in parts))
    size = max(1, min(MOST_QUERIES, _padded(len(queries)), most_cells // max(longest, width)))
    found = np.empty((len(queries), len(class_starts) - 1, k), np.int32)
    unsettled = np.zeros(len(queries), bool)
    with jax_placed(), steps("Finding neighbours", math.ceil(len(queries) / size)) as advance:
        blocks = [_block(space, units, np.arange(p.start, p.stop)) for p in parts]
        if len(units) * width <= 2 * most_cells:  # a larger table streams through the card
            blocks = jax.device_put(blocks)
        for start in range(0, len(queries), size):
            raise_if_stopped()
            lines = slice(start, start + size)
            own, rest = queries[lines], space.other_distances(queries[lines])
            asked = jax.device_put(_block(space, units, own, size))
            best = [
                _closest(asked, block, _offsets(rest, part, size), k + SPARE)
                for part, block in zip(parts, blocks, strict=True)
            ]
            for label in range(found.shape[1]):
                distances, rows = _merged(parts, best, label, len(own), k + SPARE)
                found[lines, label], overflows = _settle(space, own, rest, distances, rows, k)
                unsettled[lines] |= overflows
            advance()
    return found, unsettled


def _split(class_starts: Ints, most_rows: int) -> list[Rows]:
    size = max(most_rows, ROWS_PER_RUN)
    return [
        Rows(label, start, min(start + size, class_starts[label + 1]))
        for label in range(len(class_starts) - 1)
        for start in range(class_starts[label], class_starts[label + 1], size)
    ]


def _padded(n_rows: int) -> int:
    """Each shape is compiled anew, so there are only eight between a number and its double."""
    step = max(ROWS_PER_RUN, 2 ** (int(n_rows).bit_length() - 4))
    return step * math.ceil(n_rows / step)


def _block(space: Space, units: Ints, rows: Ints, size: int | None = None) -> Block:
    values, places, scale = space.dense
    n_passes, size = math.ceil(len(scale) / COLUMNS_PER_PASS), size or _padded(len(rows))
    scaled = np.zeros((n_passes * COLUMNS_PER_PASS, size), np.float32)
    for start in range(0, len(rows), ROWS_PER_RUN):
        run = rows[start : start + ROWS_PER_RUN]
        scaled[: len(scale), start : start + len(run)] = (
            (values[places[run]] - space.low) * scale
        ).T
    own = np.pad(units[rows].astype(np.int32), (0, size - len(rows)), constant_values=PADDING)
    return Block(scaled.reshape(n_passes, COLUMNS_PER_PASS, size), own)


def _offsets(rest: Floats, part: Rows, size: int) -> Singles:
    """The part of the distances that is due to missing values and sparse columns."""
    if not len(rest):
        return np.zeros((1, 1), np.float32)
    n_rows = part.stop - part.start
    padding = (0, size - len(rest)), (0, _padded(n_rows) - n_rows)
    return np.pad(rest[:, part.start : part.stop].astype(np.float32), padding)


@partial(jax.jit, static_argnames="wanted")
def _closest(queries: Block, block: Block, offsets: Any, wanted: int) -> tuple[Any, Any]:
    """For each query, the distances and places of the `wanted` closest rows of the block."""

    def add_pass(total: Any, columns: tuple[Any, Any]) -> tuple[Any, None]:
        pairs = zip(*columns, strict=True)
        return total + sum(jnp.abs(own[:, None] - other) for own, other in pairs), None

    barred = (queries.units[:, None] == block.units) | (block.units == PADDING)
    start = jnp.where(barred, jnp.inf, offsets)
    distances = jax.lax.scan(add_pass, start, (queries.values, block.values))[0]
    # Sorting whole lines is slow. The closest rows lie in the runs with the lowest minima.
    runs = distances.reshape(len(distances), -1, ROWS_PER_RUN)
    chosen = jax.lax.top_k(-runs.min(axis=2), min(wanted, runs.shape[1]))[1]
    places = (chosen[:, :, None] * ROWS_PER_RUN + jnp.arange(ROWS_PER_RUN)).reshape(len(runs), -1)
    closeness = -jnp.take_along_axis(distances, places, axis=1)
    closeness, best = jax.lax.top_k(closeness, min(wanted, places.shape[1]))
    return -closeness, jnp.take_along_axis(places, best, axis=1)


def _merged(
    parts: list[Rows], best: list[tuple[Any, Any]], label: int, n_queries: int, wanted: int
) -> tuple[Floats, Ints]:
    """The `wanted` closest rows of a class, closest first, and infinitely far where it runs out."""
    distances, rows = [np.full((n_queries, wanted), np.inf)], [np.zeros((n_queries, wanted), int)]
    for part, (own, places) in zip(parts, best, strict=True):
        if part.label == label:
            distances.append(np.asarray(own)[:n_queries])
            rows.append(np.asarray(places)[:n_queries] + part.start)
    joined = np.hstack(distances)
    order = np.argsort(joined, axis=1)[:, :wanted]
    return np.take_along_axis(joined, order, 1), np.take_along_axis(np.hstack(rows), order, 1)


def _settle(
    space: Space, queries: Ints, rest: Floats, distances: Floats, rows: Ints, k: int
) -> tuple[Ints, Mask]:
    """The k nearest of the candidates, and where a row that is no candidate could be as near."""
    kth, width = distances[:, k - 1], len(space.low)
    # Each value is rounded once, and each sum at every step. Two distances are compared.
    largest = kth + (2 * np.abs(rest).max(axis=1) if len(rest) else 0.0)
    slack = ROUNDING * (2 * width + (COLUMNS_PER_PASS + width / COLUMNS_PER_PASS + 4) * largest)
    in_reach = np.isfinite(kth)[:, None] & (distances <= (kth + slack)[:, None])
    nearest, overflows = np.where(np.isfinite(distances), rows, -1)[:, :k], in_reach[:, -1]
    values, places, scale = space.dense
    for line in np.flatnonzero(in_reach[:, k] & ~overflows):
        others = rows[line, in_reach[line]]
        exact = np.abs(values[places[others]] - values[places[queries[line]]]) @ scale
        exact += rest[line, others] if len(rest) else 0.0
        beyond = exact - np.partition(exact, k - 1)[k - 1]
        nearest[line] = others[np.lexsort((others, np.sign(beyond) * (np.abs(beyond) > TIE)))[:k]]
    return nearest, overflows
