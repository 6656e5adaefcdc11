"""Write a file whole or not at all, and never over an input. Cheap to import."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from featsieve.errors import InputError
from featsieve.runtime.interrupts import raise_if_interrupted

if TYPE_CHECKING:
    import pandas as pd

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
TYPED_SUFFIXES = (".xlsx", ".parquet", ".pq")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV, xlsx or Parquet, as the suffix says. Text files may end in .gz."""
    write_batches([frame], path)


def write_batches(frames: Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write frames with the same columns one below the other, holding one at a time."""
    from featsieve.io.writers.tables import write_frames

    with _staged_file(Path(path)) as staged:
        write_frames(frames, staged, table_suffix(path), is_packed=_is_packed(path))


def write_text(text: str, path: str | os.PathLike[str]) -> None:
    with _staged_file(Path(path)) as staged:
        staged.write_text(text, encoding="utf-8", newline="")


def table_suffix(path: str | Path) -> str:
    """The suffix that decides a table's format."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in TEXT_SUFFIXES and (_is_packed(path) or suffix not in TYPED_SUFFIXES):
        raise InputError(
            f"The name {Path(path).name!r} does not tell the format. End it in .csv, .csv.gz, "
            ".tsv, .xlsx or .parquet."
        )
    return suffix


def stores_types(path: str | Path) -> bool:
    return table_suffix(path) in TYPED_SUFFIXES


def check_output(path: str | Path, *, inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    """Refuse now what could not or should not be written when the work is done."""
    path = Path(path)
    with failures_reported(path):
        refuse_inputs([path], inputs)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give --out the name of a file.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Add --overwrite, or choose another name.")
        require_writable(path.resolve().parent)


@contextmanager
def _staged_file(path: Path) -> Iterator[Path]:
    with failures_reported(path):
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        staged = final.with_name(hidden_name("featsieve"))
        try:
            yield staged
            with staged.open("rb+") as stream:
                os.fsync(stream.fileno())
            if final.exists():
                shutil.copymode(final, staged)
            raise_if_interrupted()
            staged.replace(final)
        finally:
            staged.unlink(missing_ok=True)


@contextmanager
def failures_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Windows denies permission to replace a file that is open.
        is_denied = isinstance(error, PermissionError)
        remedy = "Close it in any program that has it open" if is_denied else "Free some space"
        raise InputError(
            f"{path.name or path} could not be written: {error.strerror or error}. "
            f"{remedy}, or choose another place."
        ) from error


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    existing = [Path(path) for path in inputs if path is not None and Path(path).exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, existing)):
            raise InputError(
                f"{output} is an input, and inputs are never overwritten. Choose another --out."
            )


def require_writable(folder: Path) -> None:
    nearest = nearest_existing(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another --out.")


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def hidden_name(stem: str, suffix: str = "partial") -> str:
    return f".{stem}-{secrets.token_hex(4)}.{suffix}"


def _is_packed(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".gz"
