"""Encode input as a typed table: first by learning each column's recipe, later by following it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.arrays import Floats, Ints, Mask, Objects
from featsieve.errors import InputError, listed
from featsieve.table import cells, kinds
from featsieve.table.patterns import match_columns
from featsieve.table.raw import RawTable, as_series, read_container
from featsieve.table.table import Kind, Table, side_by_side

# A term in a single row cannot generalise.
FEWEST_ROWS_PER_TERM = 2
_CODES = {kind.name.lower(): kind for kind in Kind}


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """How to compute one table column from the input column at `position`, and what was seen."""

    position: int
    kind: str
    levels: tuple[str, ...] = ()
    offset: int = 0
    term: str = ""
    low: float | None = None
    high: float | None = None
    gap_share: float = 0.0


@dataclass(frozen=True)
class Encoded:
    """A table, and for each of its columns the input position and term that it comes from."""

    table: Table
    positions: Ints
    terms: Objects
    levels: dict[int, tuple[str, ...]]
    offsets: dict[int, int]

    @cached_property
    def is_term(self) -> Mask:
        return self.terms.astype(bool)

    def describe(self, columns: Ints) -> tuple[Column, ...]:
        profile, described = self.table.profile, []
        for column, position in zip(columns, self.positions[columns].tolist(), strict=True):
            term, seen = self.terms[column], profile.gaps[column] < self.table.n_rows
            described.append(
                Column(
                    position,
                    kinds.TEXT if term else Kind(self.table.kinds[column]).name.lower(),
                    self.levels.get(position, ()),
                    self.offsets.get(position, 0),
                    term,
                    float(profile.low[column]) if seen else None,
                    float(profile.high[column]) if seen else None,
                    float(profile.gaps[column] / self.table.n_rows),
                )
            )
        return tuple(described)


def encode(raw: RawTable, input_kinds: Objects, positions: Ints) -> Encoded:
    """Encode the input columns at `positions`, in that order, with the terms of text last."""
    codes = np.zeros(len(positions), np.int8)
    special = np.flatnonzero((input_kinds != kinds.NUMERIC)[positions])
    codes[special] = [_CODES.get(kind, -1) for kind in input_kinds[positions[special]]]
    is_text = codes < 0
    plain, codes = positions[~is_text], codes[~is_text]
    levels = {
        position: tuple(cells.learn_levels(raw.cells(position)))
        for position in plain[codes == Kind.CATEGORICAL].tolist()
    }
    offsets = {
        position: cells.learn_offset(column)
        for position, column in raw.others.items()
        if input_kinds[position] == kinds.NUMERIC and column.dtype.kind in "iu"
    }
    values = _plain_values(raw, plain, levels, offsets)
    tables = [Table(values, codes, raw.names[plain])]
    if values is raw.numbers:
        tables[0].adopt_profile(raw.profile)
    sources, terms = [plain], [np.full(len(plain), "", object)]
    for position in positions[is_text].tolist():
        counts, vocabulary = cells.count_terms(raw.cells(position))
        common = np.flatnonzero(np.diff(counts.indptr) >= FEWEST_ROWS_PER_TERM)
        terms.append(np.array(vocabulary, object)[common])
        sources.append(np.full(len(common), position))
        tables.append(_term_table(counts[:, common], raw.names[position], terms[-1].tolist()))
    return Encoded(
        side_by_side(tables), np.concatenate(sources), np.concatenate(terms), levels, offsets
    )


def encode_as(raw: RawTable, columns: Sequence[Column]) -> Table:
    """Encode new input by saved recipes. Their positions refer to `raw`, and terms are last."""
    plain = [column for column in columns if not column.term]
    positions = np.array([column.position for column in plain], np.intp)
    levels = {c.position: c.levels for c in plain if c.kind == kinds.CATEGORICAL}
    values = _plain_values(
        raw, positions, levels, {c.position: c.offset for c in plain if c.offset}
    )
    codes = np.array([_CODES[column.kind] for column in plain], np.int8)
    tables = [Table(values, codes, raw.names[positions])]
    vocabularies: dict[int, list[str]] = {}
    for column in columns[len(plain) :]:
        vocabularies.setdefault(column.position, []).append(column.term)
    for position, vocabulary in vocabularies.items():
        counts, _ = cells.count_terms(raw.cells(position), vocabulary)
        tables.append(_term_table(counts, raw.names[position], vocabulary))
    return _without_infinity(side_by_side(tables))


def encode_table(X: Any, categorical: Any = None) -> Table:
    """Every column of any container, in order, with nothing set aside. A vector is one column."""
    if len(X.shape if hasattr(X, "shape") else np.shape(X)) == 1:
        X = as_series(X, "The vector").to_frame()
    raw = read_container(X)
    input_kinds = np.full(len(raw.names), kinds.NUMERIC, object)
    for position, column in raw.others.items():
        if not (column.dtype.kind in "iu" or cells.is_dated(column)):
            input_kinds[position] = kinds.CATEGORICAL
    input_kinds[match_columns(categorical, raw.names)] = kinds.CATEGORICAL
    return _without_infinity(encode(raw, input_kinds, np.arange(len(raw.names))).table)


def _without_infinity(table: Table) -> Table:
    infinite = (table.profile.high == np.inf) | (table.profile.low == -np.inf)
    if infinite.any():
        names = listed(table.names[infinite].tolist())
        raise InputError(f"There is infinity in {names}. Empty or cap those cells.")
    return table


def _term_table(counts: sparse.csc_array, source: object, terms: Sequence[str]) -> Table:
    names = np.array([f"{source}:{term}" for term in terms], object)
    return Table(counts, np.full(len(terms), Kind.COUNT, np.int8), names)


def _plain_values(
    raw: RawTable, positions: Ints, levels: dict[int, tuple[str, ...]], offsets: dict[int, int]
) -> Floats | sparse.csc_array:
    values = raw.numbers_at(positions)
    recoded = np.flatnonzero(np.isin(positions, [*levels, *offsets, *raw.others]))
    if not len(recoded):
        return values
    new = np.empty((len(recoded), raw.n_rows))
    for row, position in zip(new, positions[recoded].tolist(), strict=True):
        column: pd.Series[Any] = raw.cells(position)
        if position in levels:
            row[:] = cells.level_codes(column, levels[position])
        else:
            row[:] = cells.numbers_of(column, raw.names[position], offsets.get(position, 0))
    if isinstance(values, np.ndarray):
        values = values.copy() if values is raw.numbers else values
        values[:, recoded] = new.T
        return values
    source = np.arange(len(positions))
    source[recoded] = len(positions) + np.arange(len(recoded))
    return sparse.hstack([values, sparse.csc_array(new.T)], format="csc")[:, source]
