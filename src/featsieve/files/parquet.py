"""Parquet files, a batch of rows at a time."""

from collections.abc import Collection, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from featsieve.files.limits import check_shape
from featsieve.files.names import find_names
from featsieve.files.opening import File, damage_reported
from featsieve.files.raw import Raw, from_frame, text_column

BATCH_CELLS = 1 << 22
FEWEST_BATCH_ROWS = 256


def read_parquet(file: File, only: Collection[str] | None, notes: list[str]) -> Iterator[Raw]:
    """Read all columns, or those of `only` that the file has."""
    with file.open() as stream, damage_reported(file, "Parquet"):
        parquet = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)
        names = column_names(parquet)
        if only is None:
            check_shape(file.name, parquet.metadata.num_rows, len(names))
        else:
            names = list(find_names(only, names).values()) or names
        batch_rows = max(BATCH_CELLS // max(len(names), 1), FEWEST_BATCH_ROWS)
        first_row = 1
        for batch in parquet.iter_batches(batch_rows, columns=list(dict.fromkeys(names))):
            yield from_frame(as_frame(batch), notes if first_row == 1 else [], first_row)
            first_row += len(batch)


def column_names(parquet: pyarrow.parquet.ParquetFile) -> list[str]:
    return [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]


def as_frame(batch: pa.RecordBatch | pa.Table) -> pd.DataFrame:
    table = pa.table([_plain(column) for column in batch.columns], batch.schema.names)
    # Without the nullable type, one gap would round every 19-digit identifier in its column.
    exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=exact.get, date_as_object=False)
    return frame


def _plain(column: pa.Array) -> pa.Array | pa.ChunkedArray:
    """Leave numbers and dates as they are, and spell everything else as text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    is_kept = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date)
    if any(test(column.type) for test in is_kept):
        return column
    if pa.types.is_boolean(column.type) or pa.types.is_nested(column.type):
        return text_column(None if value is None else str(value) for value in column.to_pylist())
    return column.cast(pa.string())
