"""Decide each column's kind from its name and values, never from how well it predicts."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsieve.arrays import Ints, Mask, Objects
from featsieve.data.cells import count_words, distinct, is_dated
from featsieve.data.identifier_names import names_identifier, names_subject, words_of
from featsieve.data.patterns import match_columns
from featsieve.data.raw import CATEGORIES, IDENTIFIERS, NOT_MISSING, RawTable
from featsieve.data.readings import AS_GIVEN, Reading, as_labels, as_numbers, is_text
from featsieve.errors import InputError, counted, listed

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
EARLIEST_YEAR, LATEST_YEAR = 1600, 2100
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
    not_missing: Any = None


@dataclass
class Guess:
    """Each input column's kind, and why some cannot serve as features.

    `subject_identifiers` are identifiers by name or declaration, likeliest subject first.
    `stated` are the columns whose kind the user declared.
    """

    kinds: Objects
    set_aside: dict[int, str] = field(default_factory=dict)
    counters: set[int] = field(default_factory=set)
    subject_identifiers: list[int] = field(default_factory=list)
    repeating_identifiers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stated: dict[int, str] = field(default_factory=dict)
    not_missing: list[str] = field(default_factory=list)
    readings: dict[int, Reading] = field(default_factory=dict)
    target_reading: Reading = AS_GIVEN

    def set_aside_notes(self, raw: RawTable, but: Collection[int] = ()) -> list[str]:
        by_reason: dict[str, list[object]] = {}
        for position in sorted(self.set_aside.keys() - set(but)):
            by_reason.setdefault(self.set_aside[position], []).append(raw.names[position])
        return [f"Set aside {listed(names)}: {why}." for why, names in by_reason.items()]


def guess_kinds(raw: RawTable, declared: Declared) -> Guess:
    guess = Guess(np.full(len(raw.names), NUMERIC, object))
    stated, forced = _stated_kinds(raw, declared), match_columns(declared.force, raw.names)
    guess.stated = dict(stated)
    given = [] if declared.not_missing is None else np.ravel(declared.not_missing).tolist()
    guess.not_missing = [*map(str, given), *raw.attrs.get(NOT_MISSING, ())]
    for name in raw.attrs.get(IDENTIFIERS, ()):
        for position in np.setdiff1d(np.flatnonzero(raw.names == name), forced).tolist():
            stated.setdefault(position, IDENTIFIER)
    free = np.ones(len(raw.names), bool)
    free[[*stated, *forced]] = False
    _guess_counts(raw, guess)
    for position in raw.others:
        kind, reading = _guess_cells(raw, guess, position, stated.get(position), free[position])
        guess.kinds[position] = kind
        if reading is not None:
            guess.readings[position] = reading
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


def _guess_cells(
    raw: RawTable, guess: Guess, position: int, stated: str | None, may_set_aside: bool
) -> tuple[str, Reading | None]:
    cells = raw.others[position]
    if is_dated(cells):
        return DATETIME if may_set_aside else NUMERIC, None
    if cells.dtype.kind in "iu":
        return NUMERIC, None
    codes, values = distinct(cells)
    is_free_form = is_text(cells) and raw.names[position] not in raw.attrs.get(CATEGORIES, ())
    may_be_numbers = (stated in (NUMERIC, COUNT) and is_text(cells)) or (
        stated is None and is_free_form
    )
    if may_be_numbers and (
        reading := as_numbers(raw.names[position], codes, values, stated=bool(stated))
    ):
        return NUMERIC, reading
    kind = stated or _kind_of_labels(codes, values, may_set_aside)
    if kind != CATEGORICAL:
        return kind, None
    reading = as_labels(codes, values, guess.not_missing)
    return kind, reading if reading.tick or (reading.missing_words and is_free_form) else None


def _kind_of_labels(codes: Ints, values: Objects, may_set_aside: bool) -> str:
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


def _guess_counters(raw: RawTable, guess: Guess, free: Mask) -> None:
    profile = raw.profile
    whole = free & (profile.fractions + profile.n_missing == 0) & (profile.zeros < raw.n_rows / 2)
    whole &= (profile.low < EARLIEST_YEAR) | (profile.high > LATEST_YEAR)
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
        if guess.kinds[position] == NUMERIC and _has_fractions(raw, guess, position):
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


def _has_fractions(raw: RawTable, guess: Guess, position: int) -> bool:
    if position not in guess.readings:
        return False
    numbers = guess.readings[position].numbers(raw.cells(position), raw.names[position])
    return bool((np.floor(numbers) < numbers).any())


def _holds_codes(raw: RawTable, position: int) -> bool:
    """Not measurements, and not the counts of a word such as "subject"."""
    profile = raw.profile
    whole = profile.fractions[position] == 0 and profile.zeros[position] < raw.n_rows / 2
    return position in raw.others or bool(whole)
