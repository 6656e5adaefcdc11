"""Results go to standard output; notes and progress to standard error."""

import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from featsieve.errors import GuessWarning
from featsieve.runtime.progress import Advance, shown_on

MOST_BARS = 3
# Names come from files, and must not be able to drive the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines).translate(_CONTROLS))


def as_json(summary: Mapping[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False)


def note(text: str, label: str = "Note") -> None:
    click.echo(f"{label}: {text}".translate(_CONTROLS), file=sys.stderr)


def show_notes(summary: Mapping[str, Any]) -> None:
    for text in summary["notes"]:
        if text not in summary["warnings"]:
            note(text)
    for text in summary["warnings"]:
        note(text, "Warning")


@contextmanager
def working() -> Iterator[None]:
    """Show a bar for the outermost steps on a terminal, and say so when kernels are compiled."""
    from numba.core import event

    class FirstRun(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                note(
                    "Compiling for this machine. Each step takes some seconds, the first time only."
                )

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", FirstRun()), _bars(), warnings.catch_warnings():
        warnings.simplefilter("ignore", GuessWarning)  # The notes say the same.
        yield


@contextmanager
def _bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def bar(label: str, total: int) -> Iterator[Advance]:
        # No semaphore: Ctrl-C can leave its lock held, and closing an outer bar would then hang.
        if len(progress.tasks) >= MOST_BARS:
            yield lambda: None
            return
        task = progress.add_task(label, total=total)
        try:
            yield lambda: progress.advance(task)
        finally:
            progress.remove_task(task)

    with progress, shown_on(bar):
        yield
