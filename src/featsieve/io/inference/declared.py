"""Text columns whose format declares their levels, or stores missing values in its own way."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import listed
from featsieve.io.inference.columns import Column, ColumnReader
from featsieve.io.raw import Raw
from featsieve.io.source import LOSSLESS_NUMBER


def declared_columns(raw: Raw, reader: ColumnReader, numeric: Collection[str]) -> pd.DataFrame:
    """The columns that would lose a level if they were read like plain text."""
    layout = reader.layout
    if layout.seen is not None:
        return pd.DataFrame()
    words = sorted(reader.missing.in_text.difference([*layout.missing, ""]))
    literal = msgspec.structs.replace(layout, not_missing=(*layout.not_missing, *words))
    for_strings = replace(reader, layout=literal)
    for_levels = replace(reader, layout=msgspec.structs.replace(literal, exact_labels=True))
    columns, value_set = {}, pa.array(words, pa.string())
    for name, cells in raw.text.items():
        if name in numeric or not (name in raw.categorical or name in raw.strings):
            continue
        kept = cells.filter(pc.is_in(cells, value_set)).unique().to_pylist()
        if name in raw.categorical:
            columns[name] = _levels(Column.of(raw, name), for_levels)
        elif kept and _holds_text(column := Column.of(raw, name), reader):
            columns[name] = for_strings.text(column)
        if kept and name in columns:
            reader.notes.append(
                f"{listed(kept)} in {name!r} is read as a value, since the file stores missing "
                "values in another way; --missing overrides that."
            )
    return pd.DataFrame(columns, copy=False)


def _holds_text(column: Column, reader: ColumnReader) -> bool:
    trial = replace(reader, notes=[], spellings={})
    return isinstance(trial.guess(column, strays_allowed=True).dtype, pd.StringDtype)


def _levels(column: Column, reader: ColumnReader) -> Any:
    """Levels that are numbers become a categorical, so as not to be taken for quantities."""
    text = reader.text(column)
    codes, levels = text.factorize()
    if not len(levels) or not pd.Series(levels).str.fullmatch(LOSSLESS_NUMBER).all():
        return text
    numbers = pd.Index(pd.to_numeric(levels.tolist()))
    if numbers.has_duplicates:
        return text
    return pd.Categorical.from_codes(codes, numbers).reorder_categories(numbers.sort_values())
