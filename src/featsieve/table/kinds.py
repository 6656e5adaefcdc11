"""Decide each column's kind from its name and values, never from how well it predicts."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featsieve.arrays import Ints, Mask, Objects
from featsieve.errors import InputError, counted, listed
from featsieve.table.cells import count_words, distinct, is_dated
from featsieve.table.identifier_names import names_identifier, names_subject, words_of
from featsieve.table.patterns import match_columns
from featsieve.table.raw import RawTable

NUMERIC, CATEGORICAL, COUNT, TEXT = "numeric", "categorical", "count", "text"
DATETIME, IDENTIFIER, CONSTANT = "datetime", "identifier", "constant"
DECLARABLE = (NUMERIC, CATEGORICAL, COUNT, TEXT, IDENTIFIER)
# The parameters of a selector that list columns.
COLUMN_LISTS = (*DECLARABLE, "force")


MANY_LEVELS = 10
FEWEST_SUBJECTS = 5
SHORTEST_COUNTER = 20
# Hours, days, weeks and minutes count up and restart too, and are real measurements.
LONGEST_CALENDAR_CYCLE = 60
FEWEST_COUNT_COLUMNS = 50


@dataclass(frozen=True)
class Declared:
    """What the user says of columns, by name, pattern or position. It overrides every guess."""

    numeric: Any = None
    categorical: Any = None
    count: Any = None
    text: Any = None
    identifier: Any = None
    force: Any = None


@dataclass
class Guess:
    """Each input column's kind, and why some cannot serve as features.

    `subject_identifiers` are identifiers by name or declaration, likeliest subject first.
    """

    kinds: Objects
    set_aside: dict[int, str] = field(default_factory=dict)
    counters: set[int] = field(default_factory=set)
    subject_identifiers: list[int] = field(default_factory=list)
    repeating_identifiers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def guess_kinds(raw: RawTable, declared: Declared) -> Guess:
    guess = Guess(np.full(len(raw.names), NUMERIC, object))
    stated, forced = _stated_kinds(raw, declared), match_columns(declared.force, raw.names)
    for name in raw.identifiers:
        for position in np.setdiff1d(np.flatnonzero(raw.names == name), forced).tolist():
            stated.setdefault(position, IDENTIFIER)
    free = np.ones(len(raw.names), bool)
    free[[*stated, *forced]] = False
    _guess_counts(raw, guess)
    for position, cells in raw.others.items():
        guess.kinds[position] = _kind_of_cells(cells, may_set_aside=bool(free[position]))
    guess.kinds[list(stated)] = list(stated.values())
    _explain_unusable(raw, guess, stated)
    _guess_counters(raw, guess, free)
    if raw.named:
        _guess_named_identifiers(raw, guess, free)
    guess.subject_identifiers[:0] = [at for at, kind in stated.items() if kind == IDENTIFIER]
    guess.repeating_identifiers = [
        at for at in guess.subject_identifiers if raw.cells(at).dropna().duplicated().any()
    ]
    return guess


def _stated_kinds(raw: RawTable, declared: Declared) -> dict[int, str]:
    stated: dict[int, str] = {}
    for kind in DECLARABLE:
        for position in match_columns(getattr(declared, kind), raw.names):
            if stated.setdefault(position, kind) != kind:
                raise InputError(
                    f"Column {str(raw.names[position])!r} is declared both {stated[position]} and "
                    f"{kind}. Declare one kind."
                )
            if kind == COUNT and raw.profile.low[position] < 0:
                raise InputError(
                    f"Column {str(raw.names[position])!r} has negative values, so it is not a "
                    "count. Leave it numeric."
                )
    return stated


def _guess_counts(raw: RawTable, guess: Guess) -> None:
    profile = raw.profile
    counts = (profile.low == 0) & (profile.fractions == 0)
    counts[list(raw.others)] = False
    wide = counts.sum() >= max(FEWEST_COUNT_COLUMNS, len(counts) / 2)
    if wide and profile.zeros[counts].mean() >= 0.75 * raw.n_rows:
        guess.kinds[counts] = COUNT
        guess.notes.append(
            f"Took {counted(int(counts.sum()), 'mostly-zero whole-number column')} for counts. "
            "To override, declare them numeric (--numeric)."
        )


def _kind_of_cells(cells: pd.Series[Any], may_set_aside: bool) -> str:
    if is_dated(cells):
        return DATETIME if may_set_aside else NUMERIC
    if cells.dtype.kind in "iu":
        return NUMERIC
    codes, values = distinct(cells)
    nearly_unique = len(values) >= max(MANY_LEVELS, 0.9 * np.count_nonzero(codes >= 0))
    if not may_set_aside or len(values) < MANY_LEVELS:
        return CATEGORICAL
    words = np.mean([count_words(str(value)) for value in values[:200]])
    if words >= (3 if nearly_unique else 6) and len(values) > len(codes) / 10:
        return TEXT
    return IDENTIFIER if nearly_unique else CATEGORICAL


def _explain_unusable(raw: RawTable, guess: Guess, stated: dict[int, str]) -> None:
    reasons = {
        DATETIME: "a date; to use it, declare it numeric (--numeric)",
        TEXT: "free text; to use its words, declare it text (--text)",
        IDENTIFIER: "an identifier, with a different code in nearly every row; to use it, "
        "declare it categorical (--categorical)",
    }
    for position in raw.others:
        if position not in stated and guess.kinds[position] in reasons:
            guess.set_aside[position] = reasons[guess.kinds[position]]
    guess.set_aside |= {at: "an identifier" for at, kind in stated.items() if kind == IDENTIFIER}
    for position in np.flatnonzero(
        (raw.profile.high == np.inf) | (raw.profile.low == -np.inf)
    ).tolist():
        guess.set_aside[position] = "holds infinity; to use it, empty or cap those cells"


def _guess_counters(raw: RawTable, guess: Guess, free: Mask) -> None:
    profile = raw.profile
    whole = free & (profile.fractions + profile.gaps == 0) & (profile.zeros < raw.n_rows / 2)
    candidates = np.flatnonzero(whole & (profile.half_range >= (SHORTEST_COUNTER - 1) / 2))
    if raw.n_rows < SHORTEST_COUNTER or not len(candidates):
        return
    head = raw.numbers[:SHORTEST_COUNTER][:, candidates]
    head = head if isinstance(head, np.ndarray) else head.toarray()
    for position in candidates[(head[1:] == head[:-1] + 1).mean(axis=0) > 0.3].tolist():
        steps = np.diff(raw.cells(position).to_numpy())
        restarts = int(np.count_nonzero(steps <= 0))
        cyclic = restarts and profile.high[position] <= LONGEST_CALENDAR_CYCLE
        if np.mean(steps > 0) < 0.9 or np.mean(steps == 1) <= 0.5 or cyclic:  # it may skip
            continue
        guess.kinds[position] = IDENTIFIER
        guess.counters.add(position)
        guess.set_aside[position] = "a running counter; to use it, declare it numeric (--numeric)"
        if restarts:
            guess.notes.append(
                f"{listed([raw.names[position]])} counts up in {restarts + 1} runs. If each run "
                "is one source, such as an image or a batch, name it as the group (--group) to "
                "keep the runs whole."
            )


def counter_runs(raw: RawTable, guess: Guess, position: int) -> Ints | None:
    """The run that each row belongs to, if the column is a counter that restarts."""
    if position not in guess.counters or position in guess.subject_identifiers:
        return None
    runs = np.cumsum(np.diff(raw.cells(position).to_numpy(), prepend=np.inf) <= 0, dtype=np.intp)
    return runs if runs[-1] > 1 else None


def _guess_named_identifiers(raw: RawTable, guess: Guess, free: Mask) -> None:
    found = []
    for position, name in enumerate(raw.names):
        if not (free[position] and names_identifier(str(name)) and _holds_codes(raw, position)):
            continue
        words = words_of(str(name))
        about_subject = names_subject(str(name))
        n_levels = len(distinct(raw.cells(position))[1])
        fewest = FEWEST_SUBJECTS if about_subject or words == ["id"] else MANY_LEVELS
        if n_levels >= min(fewest, max(raw.n_rows, 3)):
            guess.kinds[position] = IDENTIFIER
            guess.set_aside.setdefault(
                position,
                "an identifier by its name; to use it, declare it numeric or categorical "
                "(--numeric, --categorical)",
            )
            found.append((not about_subject, n_levels, str(name), position))
    guess.subject_identifiers = [position for *_, position in sorted(found)]


def _holds_codes(raw: RawTable, position: int) -> bool:
    """Not measurements, and not the counts of a word such as "subject"."""
    profile = raw.profile
    whole = profile.fractions[position] == 0 and profile.zeros[position] < raw.n_rows / 2
    return position in raw.others or bool(whole)
