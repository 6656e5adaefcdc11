"""What a method hands back to the base class."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.arrays import Floats, Ints, Objects
from featsieve.data.raw import as_text
from featsieve.results.encoder import Encoder
from featsieve.runtime.packing import Json, plain

MOST_LISTED = 300


@dataclass(frozen=True)
class Ranking:
    """A method's verdict on the features of the data set that it was given.

    The features are the data set's columns, followed by the outputs of `encoders` in order.
    Columns that an encoder reads are represented by its outputs and are never chosen themselves.
    """

    scores: Floats
    """Finite, higher is better, and 0 means no relevance."""
    order: Ints | None = None
    """Best first, less any that must never be kept. By default by score, rejected ones last."""
    count: int | None = None
    """The method's own answer to `"auto"`. None asks for the shared cross-validated rule."""
    rejected: Mapping[int, str] = field(default_factory=dict)
    """Why features were ruled out. They are kept only to make up a fixed count."""
    replaced_by: Mapping[int, int] = field(default_factory=dict)
    """For a feature that left as redundant, the one that stands for it."""
    encoders: Sequence[Encoder] = ()
    facts: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further columns for `explain()`, with one value per feature."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON for the method's own view in the report. Columns go by name."""
    notes: Sequence[str] = ()


def best_columns(names: Objects, order: Ints, facts: Mapping[str, np.ndarray]) -> list[Json]:
    """For `details`: the name and facts of each of the first columns of `order`."""
    listed = order[:MOST_LISTED]
    values = {"name": as_text(names[listed])} | {key: plain(facts[key][listed]) for key in facts}
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


class Deferred(Mapping[str, Any]):
    """`details` that are computed when they are first read. Those of a fold never are."""

    def __init__(self, compute: Callable[[], dict[str, Any]]) -> None:
        self._compute = compute

    @cached_property
    def _content(self) -> dict[str, Any]:
        return self._compute()

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)
