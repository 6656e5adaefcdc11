"""Report progress to whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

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
