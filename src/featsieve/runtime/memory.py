"""Refuse work that would not fit in memory, before it starts."""

from functools import cache

import psutil

from featsieve.errors import InputError
from featsieve.runtime import cgroups

# One structure may take this share of the machine's or container's memory. The rest is for copies.
LARGEST_SHARE = 0.4


@cache
def memory_limit() -> int:
    """The size in bytes of the largest single structure that will be built."""
    return int(min(psutil.virtual_memory().total, cgroups.total_memory()) * LARGEST_SHARE)


def available_memory() -> int:
    """The bytes that this process could take now, beside those it has."""
    return int(min(psutil.virtual_memory().available, cgroups.available_memory()))


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise unless `what`, which needs `n_bytes`, fits."""
    if n_bytes > memory_limit():
        raise InputError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, over the limit of "
            f"{memory_limit() / 1e9:,.1f} GB on this machine. {remedy}"
        )
