"""Check the user's input once, and turn it into a data set."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from featsieve.arrays import Ints
from featsieve.data import kinds
from featsieve.data.dataset import Dataset
from featsieve.data.dependence.keys import Key, keys_of
from featsieve.data.dependence.search import find_dependence
from featsieve.data.encoding import Encoded, encode
from featsieve.data.kinds import Declared, Guess, counter_runs, guess_kinds
from featsieve.data.odd_values import guess_odd_values, missing_notes, reading_notes
from featsieve.data.patterns import index_of, match_columns, match_in
from featsieve.data.raw import RawTable, as_text, read_container
from featsieve.data.rows import (
    Rows,
    group_codes,
    is_name,
    per_row,
    role_positions,
    time_codes,
    weights_of,
)
from featsieve.data.target import encode_target, read_target
from featsieve.errors import InputError, counted, listed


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
    warnings: list[str] = field(default_factory=list)  # what was left out on a guess
    has_found_groups: bool = False  # no column or argument names them


def prepare_problem(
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
    labels, problem.guess.target_reading, unlabelled, left_out = read_target(
        labels, task, problem.guess.not_missing
    )
    notes += left_out
    problem.warnings.extend(left_out)
    if n_weightless := np.count_nonzero(data.weights == 0):
        notes.append(f"Left out {counted(int(n_weightless), 'row')} of weight zero.")
    kept = np.flatnonzero(data.weights * ~unlabelled)
    if len(kept) < data.n_rows:
        data, labels = data.take(kept), labels.iloc[kept]
    target = encode_target(labels, task, positive)
    data = replace(data, y=target.y, classes=target.classes)
    problem = replace(problem, data=data, labels=labels, notes=target.notes + notes)
    return problem if rows.groups is not None else with_dependence(problem, X, kept)


def with_dependence(problem: Problem, X: Any, kept: Ints) -> Problem:
    """Group the rows that are not independent. `kept` are the input's rows that the data hold."""
    raw, guess, encoded = problem.raw, problem.guess, problem.encoded
    given = [key._replace(codes=key.codes[kept]) for key in _outside_keys(problem, X)]
    is_stated = np.isin(encoded.positions, list(guess.stated)) | problem.data.forced
    free = ~is_stated & ~encoded.is_term & (problem.data.blocks < 0)
    dated = [raw.cells(at) for at in np.flatnonzero(guess.kinds == kinds.DATETIME).tolist()]
    dates = next((time_codes(cells)[kept] for cells in dated if cells.notna().all()), None)
    found = find_dependence(problem.data, given, free, encoded.positions, dates)
    problem = replace(
        problem,
        data=found.data,
        notes=problem.notes + found.notes,
        has_found_groups=bool(found.notes) and "group" not in problem.roles,
    )
    if found.identifier is None:
        return problem
    position = int(encoded.positions[found.identifier])
    guess.kinds[position] = kinds.IDENTIFIER
    guess.set_aside[position] = (
        "the group column; to use it, declare it numeric or categorical (--numeric, --categorical)"
    )
    problem.warnings.append(
        f"Set aside {listed([raw.names[position]])}: {guess.set_aside[position]}."
    )
    others = np.flatnonzero(encoded.positions != position)
    encoded = replace(
        encoded,
        table=encoded.table.select(others),
        positions=encoded.positions[others],
        terms=encoded.terms[others],
    )
    roles = problem.roles | {"group": position}
    return replace(problem, data=found.data.select(others), encoded=encoded, roles=roles)


def _outside_keys(problem: Problem, X: Any) -> Iterator[Key]:
    """The levels of a frame's index, and the counters that were set aside."""
    if isinstance(X, pd.DataFrame) and (X.index.nlevels > 1 or X.index.has_duplicates):
        for level, name in enumerate(X.index.names):
            label = "the index" if name is None else f"the index {str(name)!r}"
            yield from keys_of(X.index.get_level_values(level).to_numpy(), label, None, True)
    for at in sorted(problem.guess.counters - set(problem.roles.values())):
        name = listed([problem.raw.names[at]])
        yield from keys_of(problem.raw.cells(at).to_numpy(), name, None, True)


def describe_table(
    X: Any, rows: Rows, declared: Declared, blocks: Mapping[Any, Any] | None = None
) -> Problem:
    """All that can be said without a target, which is left at zero."""
    raw = read_container(X)
    guess = guess_kinds(raw, declared)
    roles = role_positions(raw, rows, guess)
    given = {role: raw.cells(position) for role, position in roles.items()}
    for role, values in rows.by_role().items():
        if not (values is None or values is False or is_name(values)):
            given[role] = per_row(values, role, X)
    groups = counter_runs(raw, guess, roles["group"]) if "group" in roles else None
    if groups is None and "group" in given:
        groups = group_codes(given["group"])
    times = np.arange(raw.n_rows) if isinstance(rows.time, str) else None
    named = [at for role, at in roles.items() if is_name(rows.by_role()[role])]
    warnings = guess.set_aside_notes(raw, but=[*guess.stated, *named])
    guess.set_aside |= {position: f"the {role} column" for role, position in roles.items()}
    guess_odd_values(raw, guess)
    encoded = encode(raw, guess.kinds, _feature_positions(raw, guess), guess.readings)
    missing = missing_notes(raw, guess)
    guess.notes += missing + reading_notes(raw, guess, encoded.infinite)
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
        times=time_codes(given["time"]) if "time" in given else times,
    )
    return Problem(data, raw, encoded, guess, roles, guess.notes, warnings=warnings + missing)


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
