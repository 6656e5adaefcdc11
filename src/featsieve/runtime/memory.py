"""Refuse work that would not fit in memory, before it starts."""

import math
from functools import cache

import numpy as np
import psutil
from numpy.typing import DTypeLike

from featsieve.errors import InputError
from featsieve.runtime import cgroups

# One structure may take this share of the machine's or container's memory. The rest is for copies.
LARGEST_SHARE = 0.4
# Of the memory that is free. The rest allows for wrong estimates, and for other programs.
USABLE_SHARE = 0.8
# The copies that a fold and its method make, in bytes for each stored cell of the table.
FIT_BYTES_PER_CELL = 24
CACHE_LINE = 64


@cache
def memory_limit() -> int:
    """The size in bytes of the largest single structure that will be built."""
    return int(min(psutil.virtual_memory().total, cgroups.total_memory()) * LARGEST_SHARE)


def available_memory() -> int:
    """The bytes that this process may take now, beside those it has."""
    return int(min(psutil.virtual_memory().available, cgroups.available_memory()) * USABLE_SHARE)


def fits_at_once(n_cells: int) -> int:
    """How many fits on a table of this size there is memory for."""
    return max(1, available_memory() // max(FIT_BYTES_PER_CELL * n_cells, 1))


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An array that starts on a cache line, so that no vector needs two."""
    size = math.prod(shape)
    room = np.zeros(size + CACHE_LINE, dtype)
    return room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size].reshape(shape)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise unless `what`, which needs `n_bytes`, fits."""
    if n_bytes > memory_limit():
        raise InputError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, over the limit of "
            f"{memory_limit() / 1e9:,.1f} GB on this machine. {remedy}"
        )
