"""Check the user's input once, and turn it into a data set."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from featsieve.arrays import Floats, Ints
from featsieve.errors import InputError, counted, listed
from featsieve.table import kinds
from featsieve.table.cells import distinct, numbers_of
from featsieve.table.dataset import Dataset
from featsieve.table.encoding import Encoded, encode
from featsieve.table.kinds import Declared, Guess, counter_runs, guess_kinds
from featsieve.table.patterns import index_of, match_columns, match_in
from featsieve.table.raw import RawTable, as_series, as_text, read_container
from featsieve.table.target import encode_target

ROW_ORDER = "row"


@dataclass(frozen=True)
class Rows:
    """What is known of the rows. Each is one value per row, or the name of a column of X.

    `groups=None` looks for an identifier that repeats, and `False` turns that off. `time` can also
    be "row", for the order of the rows.
    """

    groups: Any = None
    weights: Any = None
    time: Any = None

    def by_role(self) -> dict[str, Any]:
        return {"group": self.groups, "weight": self.weights, "time": self.time}


@dataclass(frozen=True)
class Problem:
    """A data set with its way back to the input. `roles` maps "group" and the like to positions."""

    data: Dataset
    raw: RawTable
    encoded: Encoded
    guess: Guess
    roles: dict[str, int]
    notes: list[str]
    labels: Any = None  # the target as it was given


def pose_problem(
    X: Any,
    y: Any,
    rows: Rows,
    declared: Declared,
    *,
    task: str | None = None,
    positive: Any = None,
    blocks: Mapping[Any, Any] | None = None,
) -> Problem:
    problem = describe_table(X, rows, declared, blocks)
    if y is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    data, labels, notes = problem.data, per_row(y, "y", X), problem.notes
    kept = np.flatnonzero(data.weights)
    if len(kept) < data.n_rows:
        notes.append(f"Left out {counted(data.n_rows - len(kept), 'row')} of weight zero.")
        data, labels = data.take(kept), labels.iloc[kept]
    target = encode_target(labels, task, positive)
    data = replace(data, y=target.y, classes=target.classes)
    return replace(problem, data=data, labels=labels, notes=target.notes + notes)


def describe_table(
    X: Any, rows: Rows, declared: Declared, blocks: Mapping[Any, Any] | None = None
) -> Problem:
    """All that can be said without a target, which is left at zero."""
    raw = read_container(X)
    guess = guess_kinds(raw, declared)
    roles = _roles(raw, rows, guess)
    given = {role: raw.cells(position) for role, position in roles.items()}
    for role, values in rows.by_role().items():
        if not (values is None or values is False or _is_name(values)):
            given[role] = per_row(values, role, X)
    groups = counter_runs(raw, guess, roles["group"]) if "group" in roles else None
    if groups is None and "group" in given:
        groups = group_codes(given["group"])
    times = np.arange(raw.n_rows) if isinstance(rows.time, str) else None
    guess.set_aside |= {position: f"the {role} column" for role, position in roles.items()}
    encoded = encode(raw, guess.kinds, _feature_positions(raw, guess))
    data = Dataset(
        encoded.table,
        np.zeros(raw.n_rows),
        None,
        weights_of(given["weight"]) if "weight" in given else np.ones(raw.n_rows),
        blocks=_block_numbers(raw, blocks or {})[encoded.positions],
        forced=_forced(raw, guess, declared)[encoded.positions],
        is_term=encoded.is_term,
        block_names=tuple(map(str, blocks or ())),
        groups=groups,
        times=_times(given["time"]) if "time" in given else times,
    )
    return Problem(data, raw, encoded, guess, roles, guess.notes)


def per_row(values: Any, what: str, X: Any) -> pd.Series[Any]:
    series = as_series(values, what)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, dtype=object))
    if len(series) != n_rows:
        raise InputError(
            f"X has {counted(n_rows, 'row')} but {what} has {len(series):,}: inconsistent numbers "
            "of samples. Give one value per row."
        )
    if isinstance(values, pd.Series | pd.DataFrame) and isinstance(X, pd.DataFrame):
        # An index that was merely reset says nothing; the same labels in another order do.
        indexes = (X.index, series.index)
        if not X.index.equals(series.index) and set(X.index) == set(series.index):
            raise InputError(
                f"X and {what} have the same index in a different order, so their rows do not "
                f"line up. Use {what}.loc[X.index], or {what}.to_numpy() to pair them by position."
            )
        if not X.index.equals(series.index) and not any(map(_counts_rows, indexes)):
            raise InputError(
                f"X and {what} have different indexes, so their rows may not line up. Align "
                f"them, or use {what}.to_numpy() to pair them by position."
            )
    return series


def _counts_rows(index: pd.Index[Any]) -> bool:
    return bool(index.equals(pd.RangeIndex(len(index))))


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | np.integer) and not isinstance(value, bool)


def _roles(raw: RawTable, rows: Rows, guess: Guess) -> dict[str, int]:
    roles = {}
    for role, name in rows.by_role().items():
        if not _is_name(name) or ((role, name) == ("time", ROW_ORDER) and name not in raw.names):
            continue
        found = match_columns(name, raw.names)
        if len(found) > 1:
            matches = listed(raw.names[found].tolist())
            raise InputError(f"The {role} {name!r} matches {matches}. Name one column.")
        roles[role] = found[0]
    if rows.groups is None and guess.repeating_identifiers:
        position = roles["group"] = guess.repeating_identifiers[0]
        guess.notes.append(
            f"{listed([raw.names[position]])} is an identifier whose values repeat, so rows that "
            "share one are kept together in every split; otherwise the estimate would be "
            "inflated. To turn this off, use --no-group (groups=False)."
        )
    return roles


def weights_of(cells: pd.Series[Any]) -> Floats:
    weights = cells.to_numpy(np.float64) if cells.dtype.kind == "f" else numbers_of(cells, "weight")
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise InputError(
            f"The weight in row {np.argmax(bad) + 1} is {weights[bad][0]}. Give each row a finite "
            "weight of zero or more."
        )
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a positive weight.")
    return np.asarray(weights / weights.max())


def group_codes(cells: pd.Series[Any]) -> Ints:
    """A row with no group is a group of its own."""
    codes, values = distinct(cells)
    return np.where(codes < 0, len(values) + np.arange(len(codes)), codes)


def _times(cells: pd.Series[Any]) -> Ints:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    if cells.dtype.kind not in "fiu":
        with suppress(ValueError, TypeError):
            cells = pd.to_datetime(cells, format="ISO8601", utc=True)
    try:
        numbers = cells.to_numpy() if cells.dtype.kind in "fiu" else numbers_of(cells, "time")
    except InputError:
        raise InputError(
            f"The time must be a number or a date, not text such as {listed(list(cells[:1]))}. "
            "Convert it, for example with pandas.to_datetime."
        ) from None
    if pd.isna(numbers).any():
        raise InputError(
            f"The time is missing in row {np.argmax(pd.isna(numbers)) + 1}. Fill it in or leave "
            "the row out."
        )
    return np.unique(numbers, return_inverse=True)[1]


def _feature_positions(raw: RawTable, guess: Guess) -> Ints:
    """Named columns are sorted, so that no result depends on their order in the input."""
    usable = np.ones(len(raw.names), bool)
    usable[list(guess.set_aside)] = False
    order = np.arange(len(raw.names))
    if raw.named and not all(isinstance(name, int) for name in raw.names):
        order = np.argsort(np.array(as_text(raw.names)), kind="stable")
    elif raw.named:
        order = np.argsort(raw.names)
    return order[usable[order]]


def _forced(raw: RawTable, guess: Guess, declared: Declared) -> np.ndarray:
    forced = np.zeros(len(raw.names), bool)
    for position in match_columns(declared.force, raw.names):
        name = listed([raw.names[position]])
        if position in guess.set_aside:
            raise InputError(
                f"{name} cannot be forced: it is set aside ({guess.set_aside[position]})."
            )
        if guess.kinds[position] == kinds.TEXT:
            raise InputError(f"{name} is text, whose terms are chosen one by one. Do not force it.")
        forced[position] = True
    return forced


def _block_numbers(raw: RawTable, blocks: Mapping[Any, Any]) -> Ints:
    if not isinstance(blocks, Mapping):
        raise InputError("blocks must map each block's name to its columns: {'name': [...]}.")
    numbers, index = np.full(len(raw.names), -1), index_of(raw.names if blocks else ())
    for number, (name, patterns) in enumerate(blocks.items()):
        members = match_in(patterns, index)
        taken = [position for position in members if numbers[position] >= 0]
        if taken:
            raise InputError(
                f"{listed(raw.names[taken].tolist())} cannot be in both block {str(name)!r} and "
                f"block {str(list(blocks)[numbers[taken[0]]])!r}. Put each column in one block."
            )
        numbers[members] = number
    return numbers
