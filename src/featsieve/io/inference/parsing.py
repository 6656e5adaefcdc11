"""From a table of cells to a frame of numbers, dates and text."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from featsieve.arrays import LARGEST_EXACT_INTEGER
from featsieve.data.numbers import Mark, shown_mark
from featsieve.data.patterns import matching
from featsieve.data.raw import CATEGORIES, Uncopied
from featsieve.errors import InputError, unknown_column
from featsieve.io.formats.signatures import Format
from featsieve.io.inference.columns import Column, ColumnReader
from featsieve.io.inference.date_serials import with_serials_as_dates
from featsieve.io.inference.declared import declared_columns
from featsieve.io.inference.plain import number_frames, plain_numbers
from featsieve.io.inference.tidy import Tidy, starts_with_word, tidy_column
from featsieve.io.layout import Layout, Seen
from featsieve.io.raw import Raw
from featsieve.runtime.parallel import map_tasks

# A file has one decimal mark, so a sample of its cells shows it.
SAMPLED_COLUMNS = 100
SAMPLED_ROWS = 30
MOST_NOTES = 12


def column_reader(
    source: Format, raw: Raw, layout: Layout, target: str | None, notes: list[str]
) -> ColumnReader:
    """Settle a file's conventions."""
    seen = layout.seen or Seen()
    # A file that was saved as text may follow training's habit; other formats have their own.
    usual = seen.decimal if source is Format.DELIMITED else "."
    mark = layout.decimal or _sampled_mark(raw) or usual
    if mark == "," and not layout.decimal:
        notes.append("Took the comma as the decimal mark; --decimal overrides that.")
    if missing := raw.missing.difference(layout.missing, layout.not_missing):
        layout = msgspec.structs.replace(layout, missing=(*layout.missing, *sorted(missing)))
    return ColumnReader(layout, target, notes, mark, seen.day_first)


def parse(raw: Raw, reader: ColumnReader) -> pd.DataFrame:
    """Read every column: as it was in training if the layout tells, and else as it looks."""
    if raw.unreadable and (name := next((n for n in raw.names if n in raw.unreadable), None)):
        raise InputError(f"{name!r} {raw.unreadable[name]}")
    numeric = _declared(reader.layout.numeric, raw.names)
    categorical = _declared(reader.layout.categorical, raw.names)
    excepted = {*numeric, *categorical, *raw.categorical, str(reader.target)}
    raw = with_serials_as_dates(_with_text_where_needed(raw, reader), reader, excepted)
    declared = declared_columns(raw, reader, numeric)
    seen = reader.layout.seen or Seen()
    not_numbers = {*seen.text, *seen.dates, *declared}
    candidates = {
        name: cells
        for name, cells in raw.text.items()
        if name not in not_numbers and not starts_with_word(cells, reader.missing)
    }
    parts = [
        declared,
        *plain_numbers(candidates, len(raw.rows), reader.missing, reader.decimal or "."),
    ]
    done = {name for part in parts for name in part.columns.tolist()}
    others = [name for name in raw.text if name not in done]
    parts += _other_columns(raw, others, reader, numeric, categorical)
    parts.append(_plain_types(raw.typed, reader.missing.codes))
    no_columns = pd.DataFrame(index=pd.RangeIndex(len(raw.rows)))
    frame = pd.concat([part for part in parts if part.shape[1]] or [no_columns], axis=1)
    if levels := [name for name in raw.text if name in raw.categorical or name in categorical]:
        frame.attrs[CATEGORIES] = Uncopied.fromkeys(name for name in levels if name not in numeric)
    return frame if frame.columns.tolist() == raw.names else frame[raw.names]


def _other_columns(
    raw: Raw,
    names: Sequence[str],
    reader: ColumnReader,
    numeric: Collection[str],
    categorical: Collection[str],
) -> list[pd.DataFrame]:
    first_note = len(reader.notes)
    numbers: dict[str, Any] = {}
    others: dict[str, Any] = {}
    shortcuts = map_tasks(tidy_column, names, raw.text, reader.missing) if names else []
    for name, tidy in zip(names, shortcuts, strict=True):
        if tidy and name not in numeric and _fits_training(name, tidy, reader.layout.seen):
            others[name], reader.spellings[name] = tidy
            continue
        values = _read(Column.of(raw, name), reader, numeric, categorical)
        (numbers if values.dtype == np.float64 else others)[name] = values
    _shorten(reader.notes, first_note)
    stack = np.array(list(numbers.values())).reshape(len(numbers), len(raw.rows))
    return [*number_frames(stack, list(numbers), reader.missing), pd.DataFrame(others, copy=False)]


def _fits_training(name: str, tidy: Tidy, seen: Seen | None) -> bool:
    if seen is None:
        return True
    if tidy.values.dtype.kind == "M":
        return name in seen.dates
    return name in seen.text and set(seen.text[name] or tidy.spellings).issuperset(tidy.spellings)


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
    rows = np.unique(np.linspace(0, len(raw.rows) - 1, SAMPLED_ROWS).astype(int)).tolist()
    cells = [cell for column in columns for row in rows if (cell := column[row].as_py())]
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
    names = list(seen.text)
    if any(dtype.kind in "iu" for dtype in set(raw.typed.dtypes)):
        long = raw.typed.select_dtypes(["int64", "uint64"])
        names += long.columns[(long >= LARGEST_EXACT_INTEGER).any()].tolist()
    text: dict[str, pa.ChunkedArray] = {n: raw.cells(n) for n in names if n in raw.typed}
    if not text:
        return raw
    return replace(raw, text=raw.text | text, typed=raw.typed.drop(columns=list(text)))


def _plain_types(typed: pd.DataFrame, missing_codes: list[float]) -> pd.DataFrame:
    """Typed columns with NaN for missing values and no time zones, like those read from text."""
    if missing_codes:
        typed = typed.mask(typed.isin(missing_codes))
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
