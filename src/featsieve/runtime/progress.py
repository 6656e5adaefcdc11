"""Report progress to whoever is listening, and draw it as bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

MOST_BARS = 3

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    """Send the progress of work started in this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def steps(label: str | None, total: int) -> AbstractContextManager[Advance]:
    """Open a bar of `total` steps and give the function that advances it by one."""
    display = _display.get()
    return display(label, total) if display and label else nullcontext(lambda: None)


def bars_on_a_terminal() -> AbstractContextManager[None]:
    """The default of whole jobs, unless the caller has chosen."""
    is_open = _display.get() is None and sys.stderr is not None and sys.stderr.isatty()
    return progress_bars() if is_open else nullcontext()


@contextmanager
def progress_bars(show: bool = True) -> Iterator[None]:
    """Show bars for the work in this block, on standard error or in a notebook.

    On a terminal, `evaluate`, `compare` and the `*_file` functions show them unasked. A notebook
    needs ipywidgets.

    Parameters
    ----------
    show : bool, default=True
        False hides them.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import Boruta, progress_bars
    >>> with progress_bars():
    ...     selector = Boruta().fit(*load_wine(return_X_y=True))
    """
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    show = show and (console.is_terminal or console.is_jupyter)
    progress = Progress(console=console, transient=True, redirect_stdout=False)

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

    with progress if show else nullcontext(), shown_on(bar):
        yield
