"""Find the columns that a name, pattern or position refers to."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from featsieve.errors import InputError, unknown_column


def match_columns(patterns: Any, names: Collection[Any]) -> list[int]:
    """Positions of the columns that `patterns` name, in the order given and without repeats.

    An exact name wins over a glob pattern or a position. A boolean mask works too.
    """
    return [] if patterns is None else match_in(patterns, index_of(names))


def index_of(names: Collection[Any]) -> dict[str, int]:
    return {str(name): position for position, name in enumerate(names)}


def match_in(patterns: Any, positions: dict[str, int]) -> list[int]:
    """`match_columns` on an index that is built once for many calls."""
    single = isinstance(patterns, str) or not isinstance(patterns, Iterable)
    wanted = [patterns] if single else list(patterns)
    if not wanted:
        return []
    if all(isinstance(item, bool | np.bool_) for item in wanted):
        if len(wanted) != len(positions):
            raise InputError(
                f"A mask of {len(wanted)} values cannot pick among {len(positions)} columns. "
                "Give one value per column, or a list of names."
            )
        return [position for position, picked in enumerate(wanted) if picked]
    return list(dict.fromkeys(at for item in wanted for at in _match(item, positions)))


def _match(item: Any, positions: dict[str, int]) -> list[int]:
    if str(item) in positions:
        return [positions[str(item)]]
    if isinstance(item, int | np.integer) and -len(positions) <= int(item) < len(positions):
        return [int(item) % len(positions)]
    found = [at for name, at in positions.items() if fnmatchcase(name, str(item))]
    if not found:
        raise unknown_column(item, positions)
    return found
