"""Read the cells of delimited text, a block of rows at a time."""

import csv
import io
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from string import ascii_letters
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from featsieve.errors import InputError
from featsieve.io.formats.broken_rows import check_ending, check_quotes
from featsieve.io.formats.dialect import SEPARATORS, Dialect, find_dialect
from featsieve.io.formats.simple_lines import simple_columns
from featsieve.io.formulas import unescaped
from featsieve.io.inference.grid import as_columns, data_rows
from featsieve.io.inference.header import HEAD_ROWS, find_header
from featsieve.io.layout import Layout
from featsieve.io.limits import MAX_LINE_CHARACTERS, check_shape
from featsieve.io.opening import File
from featsieve.io.raw import Columns, Raw, Row, text_column
from featsieve.runtime.parallel import map_tasks, thread_count

HEAD_CHARACTERS = 1 << 20
FEWEST_HEAD_ROWS = 12
QUOTING_CHARACTERS = 1 << 16
BLOCK_CHARACTERS = 1 << 22
# Each block has a cost for every column, so wide tables get longer blocks.
BLOCK_CHARACTERS_A_COLUMN = 2_000
LONGEST_BLOCK = 1 << 28
# A shorter text does not repay the loading of a kernel.
FEWEST_KERNEL_BYTES = 1 << 21
MOST_BLOCKS_AT_ONCE = 8
MOST_LINES_IN_A_CELL = 10_000


def read_delimited(
    file: File, layout: Layout, expected: Collection[str], notes: list[str]
) -> Iterator[Raw]:
    try:
        with file.text() as stream:
            lines = _head_lines(stream, layout)
            dialect = find_dialect(lines, layout.sep)
            lines = [dialect.unwrapped(line) for line in lines]
            width = max((line.count(dialect.sep) + 1 for line in lines), default=0)
            check_shape(file.name, 1, width)
            _note_form(file, dialect, layout, notes)
            header = find_header(_head_rows(lines, dialect), layout, expected, notes)
        with file.text() as stream:
            above = dialect.rows(map(dialect.unwrapped, _lines(stream)))
            deque(islice(above, header.start), maxlen=0)
            texts, missing = _texts(stream, dialect, len(header.names)), frozenset[str]()
            if "NA" not in layout.not_missing and _quotes_all_text(lines, header.start, dialect):
                texts, missing = _with_bare_na_missing(texts, dialect)
            blocks = _blocks(texts, dialect, len(header.names), header.start + 1, notes)
            for raw in data_rows(blocks, header, notes):
                yield replace(raw, missing=missing)
    except csv.Error as error:
        raise InputError(
            f"{file.name} cannot be split into cells ({error}). Look for a quote that is never "
            "closed, or set --sep."
        ) from error


def _lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(
                f"A line is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Check that the file is a table."
            )
        yield line


def _head_lines(stream: IO[str], layout: Layout) -> list[str]:
    above = layout.header if isinstance(layout.header, int) else 0
    lines, size, full = [], 0, 0
    for line in islice(_lines(stream), above + HEAD_ROWS):
        lines.append(line)
        size += len(line)
        full += len(line) > size / HEAD_ROWS
        if size > HEAD_CHARACTERS and full >= above + FEWEST_HEAD_ROWS:
            break
    return lines


def _head_rows(lines: Sequence[str], dialect: Dialect) -> list[Row]:
    def plain(row: Row) -> Row:
        return [cell or "" for cell in unescaped(text_column(row)).to_pylist()]

    return [plain(row) if "'" in "".join(row) else row for row in dialect.rows(lines)]


def _note_form(file: File, dialect: Dialect, layout: Layout, notes: list[str]) -> None:
    if not layout.encoding and str(file.encoding).lower() not in ("ascii", "utf-8", "utf-8-sig"):
        notes.append(f"Read the text as {file.encoding}; --encoding overrides that.")
    if not layout.sep and dialect.sep != ",":
        notes.append(f"Took {SEPARATORS[dialect.sep]} as the separator; --sep overrides that.")
    if dialect.wrapped:
        notes.append("Whole lines are in quotes, so the cells are read from inside them.")


def _quotes_all_text(lines: Sequence[str], start: int, dialect: Dialect) -> bool:
    body = "".join(lines[start:])[:QUOTING_CHARACTERS]
    whole_quotes = body.rpartition('"')[0] if body.count('"') % 2 else body
    return dialect.quotes_all_text("".join(lines[:start][-1:]), whole_quotes.rstrip(ascii_letters))


def _with_bare_na_missing(
    texts: Iterator[str], dialect: Dialect
) -> tuple[Iterator[str], frozenset[str]]:
    """Every NA is missing, unless some are quoted: then the others are emptied."""
    first = list(islice(texts, 1))
    texts = chain(first, texts)
    if any('"NA"' in text for text in first):
        return map(dialect.without_bare_na, texts), frozenset()
    return texts, frozenset(["NA"])


def _texts(stream: IO[str], dialect: Dialect, width: int) -> Iterator[str]:
    size = min(max(BLOCK_CHARACTERS, BLOCK_CHARACTERS_A_COLUMN * width), LONGEST_BLOCK)
    while text := _whole_rows(stream, size):
        yield dialect.unwrapped(text)


def _blocks(
    texts: Iterator[str], dialect: Dialect, width: int, first_row: int, notes: list[str]
) -> Iterator[Columns]:
    for text, regular in _with_regular_columns(filter(None, texts), dialect, width):
        columns = regular or as_columns(_rows(text, dialect, first_row), width, first_row, notes)
        first_row += len(columns[0])
        check_ending(text, columns, dialect, first_row - 1, notes)
        yield [unescaped(cells) for cells in columns] if "'" in text else columns


def _with_regular_columns(
    texts: Iterator[str], dialect: Dialect, width: int
) -> Iterator[tuple[str, Columns | None]]:
    """Split a block on each thread, unless blocks are long."""
    is_long = BLOCK_CHARACTERS_A_COLUMN * width > BLOCK_CHARACTERS
    while batch := list(islice(texts, 1 if is_long else min(thread_count(), MOST_BLOCKS_AT_ONCE))):
        yield from zip(batch, map_tasks(_regular_columns, batch, dialect, width), strict=True)


def _count(text: str, character: str) -> int:
    """Several times faster than `str.count` on a long text."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord(character)))


def _whole_rows(stream: IO[str], size: int) -> str:
    """About `size` characters, up to a line end that is outside quotes."""
    parts = [stream.read(size)]
    in_quotes = _count(parts[0], '"') % 2 if '"' in parts[0] else 0
    for line in islice(_lines(stream), MOST_LINES_IN_A_CELL):
        parts.append(line)
        in_quotes ^= line.count('"') % 2
        if not in_quotes:
            break
    return "".join(parts)


def _regular_columns(dialect: Dialect, width: int, text: str) -> Columns | None:
    """Split in a way that is several times faster, but needs rows of one length."""
    if dialect.sep == " " or (dialect.spaced and '"' in text):
        return None
    if dialect.spaced:
        text = text.replace(f"{dialect.sep} ", dialect.sep)
    data, has_quotes = text.encode(), '"' in text
    if len(data) >= FEWEST_KERNEL_BYTES and (columns := simple_columns(data, dialect.sep, width)):
        return columns
    names = [str(j) for j in range(width)]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names,
                block_size=min(max(1 << 20, 4 * BLOCK_CHARACTERS_A_COLUMN * width), len(data)),
                use_threads=thread_count() > 1,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.sep, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        # Cells that span lines may come from a stray quote, which Arrow would let pass.
        end = "\n" if "\n" in text else "\r"
        if not has_quotes or table.num_rows >= _count(text, end) + (text[-1] != end):
            return list(table.columns)
    return None


def _rows(text: str, dialect: Dialect, first_row: int) -> list[Row]:
    lines = io.StringIO(text, newline="").readlines()
    rows: list[Row] = []
    with suppress(csv.Error):
        if len(rows := list(dialect.rows(lines))) == len(lines):
            return rows
    rows = []
    try:
        rows.extend(dialect.rows(lines, strict=True))
    except csv.Error as error:
        raise InputError(
            f"Row {first_row + len(rows)} opens a quote that is not properly closed ({error}). "
            "Close it, or double a quote that is part of the text."
        ) from error
    check_quotes(lines, rows, dialect, first_row)
    return rows
