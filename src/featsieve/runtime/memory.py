"""Refuse work that would not fit in memory, before it starts."""

from functools import cache

import psutil

from featsieve.errors import InputError

# One structure may take this share of the machine's memory; the rest is for copies and threads.
LARGEST_SHARE = 0.4


@cache
def memory_limit() -> int:
    """The size in bytes of the largest single structure that will be built."""
    return int(psutil.virtual_memory().total * LARGEST_SHARE)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise unless `what`, which needs `n_bytes`, fits."""
    if n_bytes > memory_limit():
        raise InputError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, over the limit of "
            f"{memory_limit() / 1e9:,.1f} GB on this machine. {remedy}"
        )
