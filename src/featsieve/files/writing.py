"""Write results whole or not at all, and never over an input. Cheap to import."""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from featsieve.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

FOLDER_NAME = "featsieve-results"
# What an earlier run may have left. With --overwrite these go, and no other file does.
RESULT_FILES = ("selection.json", "features.csv", "reduced.csv", "summary.json", "report.html")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
TYPED_SUFFIXES = (".xlsx", ".parquet", ".pq")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV, xlsx or Parquet, as the suffix says. Text files may end in .gz."""
    write_batches([frame], path)


def write_batches(frames: Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write frames with the same columns one below the other, holding one at a time."""
    from featsieve.files.writers import write_frames

    with _staged_file(Path(path)) as staged:
        write_frames(frames, staged, table_suffix(path), is_packed=_is_packed(path))


def write_text(text: str, path: str | Path) -> None:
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
    with _failures_reported(path):
        _refuse_inputs([path], inputs)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give --out the name of a file.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Add --overwrite, or choose another name.")
        _require_writable(path.resolve().parent)


@contextmanager
def result_folder(
    path: str | Path | None, *, inputs: Iterable[str | Path | None], overwrite: bool
) -> Iterator[Path]:
    """Check `path`, give a hidden folder to write in, and move its files there on success.

    A caller that needs the name of the folder passes `path or new_folder()`.
    """
    folder, inputs = Path(path or new_folder()), list(inputs)
    with _failures_reported(folder):
        _check_folder(folder, RESULT_FILES, inputs, overwrite)
        final = folder.resolve()
        home = final if final.is_dir() else _nearest_existing(final)
        staging = home / _hidden_name(FOLDER_NAME)
        staging.mkdir()
    try:
        with _failures_reported(folder):
            yield staging
            names = sorted({*RESULT_FILES, *(file.name for file in staging.iterdir())})
            _check_folder(folder, names, inputs, overwrite)
            with _interrupts_deferred():
                _publish(staging, final, names)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def new_folder() -> Path:
    """The first of featsieve-results, featsieve-results-2, ... that is free."""
    names = (Path(FOLDER_NAME if n == 1 else f"{FOLDER_NAME}-{n}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _check_folder(
    folder: Path, names: Iterable[str], inputs: Iterable[str | Path | None], overwrite: bool
) -> None:
    _refuse_inputs([folder, *(folder / name for name in names)], inputs)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out the name of a folder.")
    earlier = [name for name in names if os.path.lexists(folder / name)]
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. Add --overwrite, or choose another folder."
        )
    if folders := [name for name in earlier if (folder / name).is_dir()]:
        raise InputError(f"{listed(folders)} in {folder} is a folder. Choose another --out.")
    _require_writable(folder.resolve())


def _publish(staging: Path, final: Path, names: Iterable[str]) -> None:
    if not final.exists():
        final.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(final)
        return
    # The old files go first, so that even a kill cannot leave a mixture of two runs.
    for name in names:
        (final / name).unlink(missing_ok=True)
    for file in sorted(staging.iterdir()):
        file.replace(final / file.name)


@contextmanager
def _staged_file(path: Path) -> Iterator[Path]:
    with _failures_reported(path):
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        staged = final.with_name(_hidden_name("featsieve"))
        try:
            yield staged
            with staged.open("rb+") as stream:
                os.fsync(stream.fileno())
            if final.exists():
                shutil.copymode(final, staged)
            staged.replace(final)
        finally:
            staged.unlink(missing_ok=True)


@contextmanager
def _failures_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path.name or path} could not be written: {error.strerror or error}. "
            "Free some space, or choose another place."
        ) from error


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C and a polite kill back until the block has ended."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in ((signal.SIGINT, signal.SIGTERM) if is_main else ())
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    existing = [Path(path) for path in inputs if path is not None and Path(path).exists()]
    for output in outputs:
        if output.exists() and any(map(output.samefile, existing)):
            raise InputError(
                f"{output} is an input, and inputs are never overwritten. Choose another --out."
            )


def _require_writable(folder: Path) -> None:
    nearest = _nearest_existing(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another --out.")


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def _hidden_name(stem: str) -> str:
    return f".{stem}-{secrets.token_hex(4)}.partial"


def _is_packed(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".gz"
