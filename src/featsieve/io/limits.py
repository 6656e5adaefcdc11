"""The sizes past which a file is refused. Each is far above real use."""

from featsieve.errors import InputError
from featsieve.runtime.memory import require_memory

MAX_FILE_BYTES = 10**12
MAX_COLUMNS = 5_000_000
MAX_LINE_CHARACTERS = 250_000_000
# Tables of one repeated value pack about 1,000 to 1; real ones stay under 50 to 1.
MAX_PACKING_RATIO = 500
ALWAYS_UNPACKED_BYTES = 500_000_000


def check_file_size(name: str, size: int) -> None:
    if size == 0:
        raise InputError(f"{name} is empty. Export or copy it again.")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is over the limit of 1 TB for a file. Split it by rows.")


def check_unpacked_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{name} unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit. "
            "If it really is a table, unpack it first."
        )


def check_shape(name: str, n_rows: int, n_columns: int, cell_bytes: float = 8) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {n_columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Filter the columns first."
        )
    check_memory(name, n_rows * n_columns * cell_bytes)


def check_memory(name: str, n_bytes: float) -> None:
    remedy = "Select on a sample of its rows; `featsieve apply` can then stream the whole file."
    require_memory(n_bytes, f"Reading {name}", remedy)
