"""Fill a result folder whole or not at all. Cheap to import."""

from __future__ import annotations

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from featsieve.errors import InputError, listed
from featsieve.files.writing import (
    failures_reported,
    hidden_name,
    nearest_existing,
    refuse_inputs,
    require_writable,
)

FOLDER_NAME = "featsieve-results"
# What an earlier run may have left. With --overwrite these go, and no other file does.
RESULT_FILES = ("selection.json", "features.csv", "reduced.csv", "summary.json", "report.html")


@contextmanager
def result_folder(
    path: str | Path | None, *, inputs: Iterable[str | Path | None], overwrite: bool
) -> Iterator[Path]:
    """Check `path`, give a hidden folder to write in, and move its files there on success.

    A caller that needs the name of the folder passes `path or new_folder()`.
    """
    folder, inputs = Path(path or new_folder()), list(inputs)
    with failures_reported(folder):
        _check_folder(folder, RESULT_FILES, inputs, overwrite)
        final = folder.resolve()
        home = final if final.is_dir() else nearest_existing(final)
        staging = home / hidden_name(FOLDER_NAME)
        staging.mkdir()
    try:
        with failures_reported(folder):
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
    refuse_inputs([folder, *(folder / name for name in names)], inputs)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out the name of a folder.")
    earlier = [name for name in names if os.path.lexists(folder / name)]
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. Add --overwrite, or choose another folder."
        )
    if folders := [name for name in earlier if (folder / name).is_dir()]:
        raise InputError(f"{listed(folders)} in {folder} is a folder. Choose another --out.")
    require_writable(folder.resolve())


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
