"""From a table of cells to a frame of numbers, dates and text."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.errors import unknown_column
from featsieve.files.columns import Column, ColumnReader
from featsieve.files.layout import Layout, Seen
from featsieve.files.names import matching
from featsieve.files.numbers import Mark, shown_mark
from featsieve.files.opening import Format
from featsieve.files.plain import EXACT_IN_A_FLOAT, fill_plain_numbers
from featsieve.files.raw import Raw

SAMPLED_COLUMNS = 200
SAMPLED_ROWS = 50
MOST_NOTES = 12


def column_reader(
    source: Format, raw: Raw, layout: Layout, target: str | None, notes: list[str]
) -> ColumnReader:
    """Settle a file's conventions. Other formats than text store numbers without any."""
    seen = layout.seen or Seen()
    mark = layout.decimal or (_sampled_mark(raw) if source is Format.DELIMITED else ".")
    mark = mark or seen.decimal
    if mark == "," and not layout.decimal:
        notes.append("Took the comma as the decimal mark; --decimal overrides that.")
    return ColumnReader(layout, target, notes, mark, seen.day_first)


def parse(raw: Raw, reader: ColumnReader) -> pd.DataFrame:
    """Read every column: as it was in training if the layout tells, and else as it looks."""
    first_note = len(reader.notes)
    raw = _with_text_where_needed(raw, reader)
    names = list(raw.text)
    values = np.empty((len(names), len(raw.rows)))
    is_numeric = fill_plain_numbers(
        list(raw.text.values()), values, reader.gaps, reader.decimal or "."
    )
    seen = reader.layout.seen or Seen()
    numeric = _declared(reader.layout.numeric, raw.names)
    categorical = _declared(reader.layout.categorical, raw.names)
    others = {}
    for j, name in enumerate(names):
        if is_numeric[j] and name not in seen.text and name not in seen.dates:
            continue
        column = Column.of(name, raw.text[name], raw.rows)
        parsed = _read(column, reader, numeric, categorical)
        is_numeric[j] = parsed.dtype == np.float64
        if is_numeric[j]:
            values[j] = parsed
        else:
            others[name] = parsed
    _shorten(reader.notes, first_note)
    if reader.gaps.codes:
        values[np.isin(values, reader.gaps.codes)] = np.nan
    parts = [*_number_frames(values, names, is_numeric), pd.DataFrame(others, copy=False)]
    parts.append(_plain_types(raw.typed, reader.gaps.codes))
    rows = pd.DataFrame(index=pd.RangeIndex(len(raw.rows)))
    frame = pd.concat([part for part in parts if part.shape[1]] or [rows], axis=1)
    return frame if list(frame.columns) == raw.names else frame[raw.names]


def _read(
    column: Column, reader: ColumnReader, numeric: Collection[str], categorical: Collection[str]
) -> Any:
    seen = reader.layout.seen
    if seen is None and column.name not in numeric:
        return reader.guess(column, strays_allowed=column.name not in categorical)
    if seen is not None and column.name in seen.text:
        return reader.text(column, seen.text[column.name])
    if seen is not None and column.name in seen.dates:
        return reader.dates(column)
    return reader.numbers(column)


def _sampled_mark(raw: Raw) -> Mark | None:
    columns = list(raw.text.values())[:: len(raw.text) // SAMPLED_COLUMNS + 1]
    rows = np.unique(np.linspace(0, len(raw.rows) - 1, SAMPLED_ROWS).astype(int))
    cells = [cell for column in columns for cell in column.take(rows).to_pylist() if cell]
    return shown_mark(cell for cell in cells if "," in cell or "." in cell)


def _declared(patterns: Sequence[str], names: Sequence[str]) -> set[str]:
    declared: set[str] = set()
    for pattern in patterns:
        if not (found := matching(pattern, names)):
            raise unknown_column(pattern, names)
        declared.update(found)
    return declared


def _with_text_where_needed(raw: Raw, reader: ColumnReader) -> Raw:
    """Spell out typed columns that were text in training, or hold codes too long for a float."""
    seen = reader.layout.seen or Seen()
    long = raw.typed.select_dtypes(["int64", "uint64"])
    names = [*seen.text, *long.columns[(long >= EXACT_IN_A_FLOAT).any()]]
    text: dict[str, pa.ChunkedArray] = {n: raw.cells(n) for n in names if n in raw.typed}
    if not text:
        return raw
    return Raw(raw.names, raw.rows, raw.text | text, raw.typed.drop(columns=list(text)))


def _number_frames(values: Any, names: Sequence[str], is_numeric: Any) -> list[pd.DataFrame]:
    """The numeric columns as a frame of floats and a frame of integers."""
    is_whole = is_numeric & _all_whole(values[:, :SAMPLED_ROWS])
    for j in np.array_split(np.flatnonzero(is_whole), values.size // 1_000_000 + 1):
        is_whole[j] = _all_whole(values[j])
    index = pd.Index(names)
    return [
        pd.DataFrame(
            (values if chosen.all() else values[chosen]).astype(dtype, copy=False).T,
            columns=index[chosen],
            copy=False,
        )
        for chosen, dtype in ((is_numeric & ~is_whole, np.float64), (is_whole, np.int64))
    ]


def _all_whole(values: Any) -> Any:
    with np.errstate(invalid="ignore"):  # Rows that were not numbers hold arbitrary bits.
        return ((np.rint(values) == values) & (np.abs(values) < EXACT_IN_A_FLOAT)).all(axis=1)


def _plain_types(typed: pd.DataFrame, gap_codes: list[float]) -> pd.DataFrame:
    """Typed columns with NaN for every gap and without time zones, like those read from text."""
    if gap_codes:
        typed = typed.mask(typed.isin(gap_codes))
    changed = {}
    for name, dtype in typed.dtypes.items():
        if isinstance(dtype, pd.Int64Dtype | pd.UInt64Dtype):
            changed[str(name)] = typed[name].astype(np.float64 if typed[name].hasnans else np.int64)
        elif isinstance(dtype, pd.DatetimeTZDtype):
            changed[str(name)] = typed[name].dt.tz_convert(None)
    if not changed:
        return typed
    return pd.concat([typed.drop(columns=list(changed)), pd.DataFrame(changed)], axis=1)


def _shorten(notes: list[str], first: int) -> None:
    if (more := len(notes) - first - MOST_NOTES) > 1:
        notes[first + MOST_NOTES :] = [f"There are {more:,} more such notes on single columns."]
