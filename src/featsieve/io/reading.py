"""Read a table from a file, in whatever format and form it was saved."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from featsieve.data.raw import IDENTIFIERS, MISSING_CODES, NOT_MISSING, Uncopied
from featsieve.errors import InputError
from featsieve.io.arranging import LAST, Arranged, add_labels, arranged, whole
from featsieve.io.formats.dispatch import raw_batches
from featsieve.io.inference.coded_values import empty_missing_codes
from featsieve.io.inference.columns import ColumnReader
from featsieve.io.inference.identifiers import find_identifiers
from featsieve.io.inference.names import find_names
from featsieve.io.inference.parsing import column_reader, parse
from featsieve.io.layout import Layout, Seen
from featsieve.io.opening import opened
from featsieve.io.raw import WEIGHT, Raw
from featsieve.io.source import Source

LIST_OPTIONS = ("ignore", "missing", "not_missing", "numeric", "categorical")


def read_table(path: str | Path, *, target: str | None = None, **options: Any) -> pd.DataFrame:
    """Read a table as `featsieve select` does, with the target among its columns.

    The file may be delimited text, a workbook, Parquet, Feather, SPSS, Stata, SAS, ARFF, svmlight,
    .mat or a GEO series matrix; packed or not; or "-" for standard input. Its guesses are listed
    in the frame's `attrs["notes"]`, the blocks named above its header in `attrs["blocks"]`, and
    any weights of its rows in `attrs["sample_weight"]`. Selectors set its identifiers aside.

    Args:
        path: The file.
        target: The target's name, or "last". It helps to find the sheet and the header, keeps a
            class called "NA", and says which column to take from `labels`.
        **options: `sheet`, `header` (a row number from 1, or "none"), `transpose`, `names`,
            `labels`, `key`, `ignore`, `sep`, `encoding`, `decimal`, `day_first`, `missing`,
            `not_missing`, `exact_labels`, `numeric` and `categorical`: see `Layout`.
    """
    layout = _layout(options)
    source = read_source(path, layout, target=target, named=[WEIGHT])
    frame = source.frame
    weights = {"sample_weight": frame.pop(source.weight).tolist()} if source.weight else {}
    codes = empty_missing_codes(frame, layout.not_missing, source.identifiers, source.notes)
    frame.attrs |= weights | {
        "notes": source.notes,
        "blocks": Uncopied(source.blocks),
        IDENTIFIERS: source.identifiers,
        MISSING_CODES: Uncopied(codes),
        NOT_MISSING: list(layout.not_missing),
    }
    return frame


def read_source(
    path: str | Path,
    layout: Layout,
    *,
    target: str | None = None,
    part: Raw | None = None,
    named: Collection[str] = (),
) -> Source:
    """Read a whole table, or take a `part` that is already read, and guess what it holds.

    Of the columns that only describe rows, those are kept that the layout or `named` asks for.
    """
    notes: list[str] = []
    expected = [name for name in (target, layout.names) if name and name != LAST]
    with opened(path, layout) as file:
        raw = whole(file, [part] if part else raw_batches(file, layout, expected, notes), notes)
        with _guesses_named(notes):
            table = arranged(file, raw, layout, target, notes)
        if layout.labels is not None:
            add_labels(table, path, file, layout, target or LAST, notes)
        asked = [str(table.target), *named, *layout.numeric, *layout.categorical]
        if described := table.raw.on_request:
            table.raw = table.raw.without(
                described - {*find_names(asked, list(described)).values()}
            )
        reader = column_reader(file.format, table.raw, layout, table.target, notes)
        frame = parse(table.raw, reader)
    pa.default_memory_pool().release_unused()  # Arrow would keep several times the table's size.
    identifiers = find_identifiers(table, frame, notes)
    is_headerless = raw.unnamed.issuperset(raw.names) and not layout.transpose
    width = int(raw.names[-1].removeprefix("x")) + 1 if is_headerless else None
    return Source(
        frame=frame,
        raw=table.raw,
        notes=list(dict.fromkeys(notes)),
        target=table.target,
        layout=_to_save(table, frame, reader, width),
        blocks=_blocks(table),
        identifiers=identifiers,
        ignored=table.ignored,
        annotations=table.annotations,
        weight=WEIGHT
        if WEIGHT in described and WEIGHT in frame and table.target != WEIGHT
        else None,
    )


@contextmanager
def _guesses_named(notes: list[str]) -> Iterator[None]:
    """A column that cannot be found may be the sign of a wrong guess, so the error lists them."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None


def _layout(options: dict[str, Any]) -> Layout:
    if unknown := options.keys() - (set(Layout.__struct_fields__) - {"seen"}):
        raise TypeError(f"read_table() got an unexpected keyword argument {min(unknown)!r}")
    for name, value in options.items():
        if name in LIST_OPTIONS:
            options[name] = [str(v) for v in ([value] if pd.api.types.is_scalar(value) else value)]
        elif isinstance(value, os.PathLike):
            options[name] = os.fspath(value)
    if options.get("header", "") is None:
        options["header"] = "none"  # As in pandas.
    try:
        return msgspec.convert(options, Layout)
    except msgspec.ValidationError as error:
        raise InputError(
            f"A reading option is wrong: {error}. Rows and sheets are counted from 1."
        ) from None


def _blocks(table: Arranged) -> dict[str, list[str]]:
    blocks: dict[str, list[str]] = {}
    for name in table.raw.names:
        if name in table.raw.blocks and name != table.target:
            blocks.setdefault(table.raw.blocks[name], []).append(name)
    return blocks


def _to_save(
    table: Arranged, frame: pd.DataFrame, reader: ColumnReader, width: int | None
) -> Layout:
    """Keep what describes the data. How the file was saved is guessed again for the next one."""
    layout = reader.layout
    dtypes = dict(zip(table.raw.names, frame.dtypes, strict=True))
    seen = Seen(
        target=table.target,
        text={
            name: reader.spellings.get(name, ())
            for name, dtype in dtypes.items()
            if isinstance(dtype, pd.StringDtype)
        },
        dates=tuple(name for name, dtype in dtypes.items() if dtype.kind == "M"),
        words=reader.words,
        day_first=reader.day_first if layout.day_first is None else layout.day_first,
        decimal=reader.decimal,
        width=width,
    )
    return Layout(
        transpose=layout.transpose,
        names=layout.names,
        labels=layout.labels and Path(layout.labels).name,
        key=table.key,
        ignore=layout.ignore if layout.transpose else (),
        missing=layout.missing,
        not_missing=layout.not_missing,
        exact_labels=layout.exact_labels,
        seen=seen,
    )
