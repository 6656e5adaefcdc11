"""Fill a result folder whole or not at all. Cheap to import."""

from __future__ import annotations

import os
import shutil
import signal
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from featsieve.errors import InputError, listed
from featsieve.io.writers.atomic import (
    failures_reported,
    hidden_name,
    nearest_existing,
    refuse_inputs,
    require_writable,
)
from featsieve.runtime.interrupts import interrupts_deferred, raise_if_interrupted

FOLDER_NAME = "featsieve-results"
FIGURES = "figures"
COMPARISON_FILES = ("summary.json", "report.html")
SELECTION_FILES = (
    "selection.json",
    "features.csv",
    "reduced.csv",
    "out_of_fold.csv",
    "methods.md",
    *COMPARISON_FILES,
)


@dataclass
class ResultFolder:
    """Write in `staging`. Once the block has ended, the files are in `path`."""

    staging: Path
    path: Path


@contextmanager
def result_folder(
    path: str | Path | None,
    names: Collection[str] = SELECTION_FILES,
    *,
    inputs: Iterable[str | Path | None],
    overwrite: bool,
) -> Iterator[ResultFolder]:
    """Check `path`, give a hidden folder to write in, and move its files there on success.

    `overwrite` replaces the files in `names` and those that were written, and removes earlier
    figures. It touches no other file. Without a `path`, the results get a new folder.
    """
    folder, inputs = Path(path or FOLDER_NAME), list(inputs)
    with failures_reported(folder), ExitStack() as cleanup:
        if path:
            _check_folder(folder, names, inputs, overwrite)
        home = nearest_existing(folder.resolve()) if path else Path.cwd()
        require_writable(home)
        results = ResultFolder(home / hidden_name(FOLDER_NAME), folder)
        cleanup.callback(shutil.rmtree, results.staging, ignore_errors=True)
        results.staging.mkdir()
        yield results
        raise_if_interrupted()
        with interrupts_deferred(signal.SIGTERM):
            if not path:
                results.path = _move_to_new_folder(results.staging, folder)
                return
            with _kept_on_failure(results):
                names = sorted({*names, *_files_in(results.staging), *_earlier_figures(folder)})
                _check_folder(folder, names, inputs, overwrite)
                _publish(results.staging, folder.resolve(), names)


def figure_mark(file_name: str) -> str:
    """Stands at the start of a figure's file, and tells it from the user's own and from a copy."""
    return f'data-featsieve="{file_name}"'


def _earlier_figures(folder: Path) -> Iterator[str]:
    for file in filter(Path.is_file, (folder / FIGURES).glob("*.svg")):
        opening = f"<svg {figure_mark(file.name)}".encode(errors="replace")
        with file.open("rb") as stream:
            if stream.read(len(opening)) == opening:
                yield f"{FIGURES}/{file.name}"


def _files_in(folder: Path) -> list[str]:
    return sorted(
        file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()
    )


def _check_folder(
    folder: Path, names: Collection[str], inputs: Iterable[str | Path | None], overwrite: bool
) -> None:
    refuse_inputs([folder, *(folder / name for name in names)], inputs)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out the name of a folder.")
    if (folder / FIGURES).is_file():
        raise InputError(
            f"{folder / FIGURES} is a file, and the charts go there. Choose another --out."
        )
    earlier = [name for name in names if os.path.lexists(folder / name)]
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. Add --overwrite, or choose another folder."
        )
    if folders := [name for name in earlier if (folder / name).is_dir()]:
        raise InputError(f"{listed(folders)} in {folder} is a folder. Choose another --out.")


def _move_to_new_folder(staging: Path, first: Path) -> Path:
    """Take the first free name of `first`, `first`-2, ... Only one run can rename to each."""
    for number in count(1):
        folder = Path(first if number == 1 else f"{first}-{number}")
        try:
            if not os.path.lexists(folder):
                staging.rename(folder)
                break
        except OSError:
            if not os.path.lexists(folder):
                raise
    return folder


@contextmanager
def _kept_on_failure(results: ResultFolder) -> Iterator[None]:
    """Finished results that cannot go where they should get a new folder beside that."""
    try:
        with failures_reported(results.path):
            yield
    except InputError as error:
        final = results.path.resolve()
        first = final / FOLDER_NAME if Path.cwd().is_relative_to(final) else final
        with suppress(OSError):
            kept = _move_to_new_folder(results.staging, first)
            raise InputError(f"{error} This run's results are in {kept}.") from error
        raise


def _publish(staging: Path, final: Path, names: Iterable[str]) -> None:
    """All old files step aside first, so that even a kill cannot leave a mixture of two runs."""
    if not final.exists():
        final.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(final)
        return
    old = final / hidden_name(FOLDER_NAME, "old")
    moves = [(final / name, old / name) for name in names if os.path.lexists(final / name)]
    moves += [(staging / name, final / name) for name in _files_in(staging)]
    with ExitStack() as undo:
        old.mkdir()
        undo.callback(old.rmdir)
        for source, destination in moves:
            if not destination.parent.exists():
                destination.parent.mkdir()
                undo.callback(destination.parent.rmdir)
            with failures_reported(source):
                source.rename(destination)
            undo.callback(destination.rename, source)
        undo.pop_all()
    shutil.rmtree(old, ignore_errors=True)
