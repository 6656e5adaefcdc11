"""The quick way through text and dates that need no correction.

Whatever is doubtful is left to `ColumnReader`, which gives the same result on tidy columns.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.data.labels import PLACEHOLDERS
from featsieve.data.numbers import MissingSpellings, is_number, split_bound
from featsieve.io.inference.columns import MOST_LABELS
from featsieve.io.inference.dates import looks_like_date
from featsieve.io.inference.labels import label, label_key

PROBE_CELLS = 3 * MOST_LABELS
SAMPLED_CELLS = 100
TEXT = pd.StringDtype(na_value=float("nan"))
# Printable ASCII that neither starts nor ends with a space or a quote.
TIDY_CELL = r"^[!#-&(-~]([ -~]*[!#-&(-~])?$"


class Tidy(NamedTuple):
    values: Any
    spellings: tuple[str, ...] = ()


def starts_with_word(cells: pa.ChunkedArray, missing: MissingSpellings) -> bool:
    first = cells[0].as_py() or ""
    return first[:1].isalpha() and _is_word(first, missing)


def tidy_column(
    columns: Mapping[str, pa.ChunkedArray], missing: MissingSpellings, name: str
) -> Tidy | None:
    cells = columns[name]
    if len(cells) > PROBE_CELLS and len(cells[:PROBE_CELLS].unique()) > MOST_LABELS:
        return _iso_dates(cells) or _free_text(cells, missing)
    distinct = cells.unique()
    if len(distinct) > MOST_LABELS:
        return None
    spellings = tuple(sorted(filter(None, distinct.to_pylist())))
    return Tidy(_as_text(cells), spellings) if _are_tidy_labels(spellings, missing) else None


def _as_text(cells: pa.ChunkedArray) -> Any:
    """A copy, since a view would keep the text of all other columns in memory."""
    return pd.array(pa.concat_arrays(cells.cast(pa.large_string()).chunks), dtype=TEXT)


def _is_word(cell: str, missing: MissingSpellings) -> bool:
    is_missing = cell in missing.among_numbers or cell in PLACEHOLDERS
    return not (is_missing or is_number(split_bound(cell)[1]) or looks_like_date(cell))


@lru_cache(maxsize=1024)
def _are_tidy_labels(labels: tuple[str, ...], missing: MissingSpellings) -> bool:
    are_apart = len(set(map(label_key, labels))) == len(labels) > 0
    return are_apart and all(label(text) == text and _is_word(text, missing) for text in labels)


def _iso_dates(cells: pa.ChunkedArray) -> Tidy | None:
    with suppress(pa.ArrowInvalid):
        cells[:SAMPLED_CELLS].cast(pa.timestamp("us"))
        return Tidy(cells.cast(pa.timestamp("us")).to_numpy())
    return None


def _free_text(cells: pa.ChunkedArray, missing: MissingSpellings) -> Tidy | None:
    """Names, codes or sentences: so many that none is respelled."""
    sample = (cells[i].as_py() for i in range(0, len(cells), len(cells) // SAMPLED_CELLS))
    is_tidy = (
        all(_is_word(cell, missing) for cell in sample if cell)
        and pc.all(pc.match_substring_regex(cells, TIDY_CELL)).as_py()
        and not pc.any(pc.is_in(cells, pa.array(missing.in_text))).as_py()
    )
    return Tidy(_as_text(cells)) if is_tidy else None
