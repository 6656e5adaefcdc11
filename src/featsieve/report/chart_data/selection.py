"""The numbers behind the charts of a selection alone. Their size is bounded."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from typing import Any

import msgspec
import numpy as np

from featsieve.results.saved import Saved
from featsieve.runtime.packing import Json, plain

FEWEST_RANKED, MOST_RANKED = 18, 100
RUNNERS_UP = 5
# Of JSON, for each list or mapping in a method's details.
MOST_DETAIL_BYTES = 50_000


def selection_charts(saved: Saved, details: Json, score: str) -> dict[str, Any]:
    """What can be drawn from a selection and its method's `details`, in bounded size.

    `score` says what the ranking's scores are.
    """
    selection = saved.selection
    blocks = selection.kept_blocks
    n_kept = len(selection.output_names if blocks is None else blocks)
    rows = _features(saved) if blocks is None else _blocks(saved)
    ranking = islice(rows, min(max(n_kept + RUNNERS_UP, FEWEST_RANKED), MOST_RANKED))
    forced = set(map(str, selection.forced_names))
    return {
        "unit": "column" if blocks is None else "block",
        "score": score,
        "n_kept": n_kept,
        "ranking": [row | {"forced": row["name"] in forced} for row in ranking],
        "inner_curve": selection.curve,
        "details": {key: _leading(value) for key, value in details.items()},
    }


def _features(saved: Saved) -> Iterator[dict[str, Any]]:
    """The outputs, then the best inputs that none of them needs."""
    selection, inputs = saved.selection, saved.selection.inputs
    outputs = zip(selection.output_names, selection.output_scores, selection.sources(), strict=True)
    for name, score, columns in outputs:
        # Folds are counted by input column, which says nothing about one term of a text.
        yield _row(saved, name, score, True, [c.position for c in columns if not c.term])
    order = np.argsort(inputs.ranks)
    for at in order[~np.isin(order, np.append(selection.required, inputs.unscored))]:
        yield _row(saved, inputs.names[at], inputs.scores[at], False, [at])


def _blocks(saved: Saved) -> Iterator[dict[str, Any]]:
    inputs, required = saved.selection.inputs, set(saved.selection.required.tolist())
    members: dict[str | None, list[int]] = {}
    for position in np.argsort(inputs.ranks).tolist():
        members.setdefault(inputs.facts["block"][position], []).append(position)
    members.pop(None, None)
    for name, own in members.items():
        yield _row(saved, name, inputs.scores[own[0]], own[0] in required, own)


def _row(saved: Saved, name: object, score: float, kept: bool, own: list[int]) -> dict[str, Any]:
    """`own` are the input columns that the feature is made of."""
    shares = saved.fold_shares
    return {
        "name": str(name),
        "score": score,
        "kept": kept,
        "columns": len(own),
        "chosen_in_folds": shares[own].mean() if shares is not None and own else None,
    }


def _leading(value: Any) -> Any:
    """Details list the best first, so a long list or mapping is cut at its end."""
    if not isinstance(value, list | dict):
        return value
    items = list(value.items() if isinstance(value, dict) else value)
    sizes = accumulate(len(msgspec.json.encode(item, enc_hook=plain)) for item in items)
    n_fitting = sum(1 for _ in takewhile(lambda size: size <= MOST_DETAIL_BYTES, sizes))
    return type(value)(items[: max(n_fitting, 1)])
